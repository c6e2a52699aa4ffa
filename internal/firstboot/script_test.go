package firstboot

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/testenv"
)

// fakes stand in for kubeadm, whose first join does what the case says and whose second succeeds.
const fakes = `sleep() { :; }
kubeadm() {
  printf '%s ' "$1"
  if [ "$1" = reset ]; then rm -f "$CERTIFICATE"; elif [ -z "$tried" ]; then tried=1; eval "$FIRST_JOIN"; fi
}
`

func TestAJoinNeverResetsANodeThatHasJoined(t *testing.T) {
	const path = "/var/lib/kubelet/pki/kubelet-client-current.pem"
	script := (&Input{Kubeadm: &Kubeadm{Endpoint: "api:6443"}}).script(Secrets{})
	for name, c := range map[string]struct {
		argument, firstJoin, want string
		hasCertificate            bool
	}{
		"a join that fails once":         {firstJoin: "false", want: "join reset join "},
		"an image of another node":       {firstJoin: "true", hasCertificate: true, want: "reset join "},
		"joined by hand during a try":    {firstJoin: `touch "$CERTIFICATE"; false`, want: "join "},
		"joined before a later boot":     {argument: resumed, hasCertificate: true},
		"not joined before a later boot": {argument: resumed, firstJoin: "true", want: "join "},
	} {
		certificate := filepath.Join(t.TempDir(), "certificate")
		if c.hasCertificate {
			must.Succeed(t, os.WriteFile(certificate, nil, 0o600))
		}
		shell := exec.CommandContext(t.Context(), testenv.Tool(t, "sh"), "-c", fakes+strings.Replace(script, path, certificate, 1), "script", c.argument)
		shell.Env = []string{"PATH=/usr/bin:/bin", "CERTIFICATE=" + certificate, "FIRST_JOIN=" + c.firstJoin}
		if got, err := shell.CombinedOutput(); err != nil || string(got) != c.want {
			t.Errorf("%s: kubeadm ran %q, and the script ended with %v", name, got, err)
		}
	}
}
