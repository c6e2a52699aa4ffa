package firstboot

import (
	"cmp"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rackwake/rackwake/internal/agent/agenttest"
	"github.com/rackwake/rackwake/internal/ignition"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/testenv"
	"github.com/rackwake/rackwake/internal/wire"
)

// fakes stand in for kubeadm, whose first join does what the case says and whose second succeeds.
const fakes = `sleep() { :; }
kubeadm() {
  printf '%s ' "$1"
  if [ "$1" = reset ]; then rm -f "$CERTIFICATE"; elif [ -z "$tried" ]; then tried=1; eval "$FIRST_JOIN"; fi
}
`

func TestAJoinResetsOnlyWhatIsNotThisNode(t *testing.T) {
	in := &Input{Kubeadm: &Kubeadm{Endpoint: "api:6443"}}
	script := in.script(Secrets{})
	const another, own = `echo another >"$CERTIFICATE"`, `echo own >"$CERTIFICATE"`
	_, early, _ := strings.Cut(string(must.Get(in.CloudInit(Secrets{}))(t)[1].Content), "00-rackwake\"\n")
	early, _, _ = strings.Cut(early, "--")
	cloudInit := strings.TrimSuffix(string(must.Get(base64.StdEncoding.DecodeString(early))(t)), beginResuming)
	ignited := "printf %s " + string(must.Get(ignition.FileIn(must.Get(in.Ignition(Secrets{}))(t)[0].Content, imageChecksum))(t)) + ` >"$CHECKSUM"`
	// Since is what happens before the script: the user's scripts, and earlier boots.
	for name, c := range map[string]struct{ image, note, since, firstJoin, want string }{
		"a join that fails once":            {firstJoin: "false", want: "join reset join "},
		"an image of another node":          {image: another, want: "reset join "},
		"joined by hand during a try":       {firstJoin: own + "; false", want: "join "},
		"joined before the script":          {since: own},
		"joined anew over another's":        {image: another, since: own},
		"an image that this hub had joined": {image: another + `; : >"$CHECKSUM"`, want: "reset join "},
		"another's under Ignition":          {image: another, note: ignited, want: "reset join "},
		"cut short under Ignition":          {note: ignited, since: "(" + script + `) >/dev/null`, firstJoin: own},
	} {
		certificate, checksum := filepath.Join(t.TempDir(), "certificate"), filepath.Join(t.TempDir(), "checksum")
		whole := strings.Join([]string{fakes, c.image, cmp.Or(c.note, cloudInit), c.since, script}, "\n")
		shell := exec.CommandContext(t.Context(), testenv.Tool(t, "sh"), "-c", strings.NewReplacer(nodeCertificate, certificate, imageChecksum, checksum).Replace(whole))
		shell.Env = []string{"PATH=/usr/bin:/bin", "CERTIFICATE=" + certificate, "CHECKSUM=" + checksum, "FIRST_JOIN=" + c.firstJoin}
		if got, err := shell.CombinedOutput(); err != nil || string(got) != c.want {
			t.Errorf("%s: kubeadm ran %q, and the script ended with %v", name, got, err)
		}
	}
}

func TestIgnitionsUnitStartsAgainWhileKubeadmIsMissing(t *testing.T) {
	// With no PATH of its own the script finds no program at all.
	_, script, _ := strings.Cut((&Input{Kubeadm: &Kubeadm{}}).script(Secrets{}), "/opt/bin\n")
	shell := exec.CommandContext(t.Context(), testenv.Tool(t, "sh"), "-c", script)
	shell.Env = []string{"PATH=" + t.TempDir()}
	_ = shell.Run()
	must.Contain(t, scriptUnit, fmt.Sprintf("\nRestartForceExitStatus=%d\n", shell.ProcessState.ExitCode()))
}

func TestTheCallHomeTakesTheAgentsRoute(t *testing.T) {
	certificate, authority := agenttest.Certificate(t, agenttest.ProxiedAddress)
	hub := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer once" {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	hub.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	hub.StartTLS()
	defer hub.Close()
	for _, client := range []string{"curl", "python3"} {
		programs := t.TempDir()
		for _, name := range []string{client, "mktemp", "cut", "rm"} {
			path, err := exec.LookPath("/usr/bin/" + name)
			if err != nil {
				testenv.Missing(t, err)
			}
			must.Succeed(t, os.Symlink(path, filepath.Join(programs, name)))
		}
		for noProxy, tunnels := range map[string]int32{"198.51.100.0/24": 1, "0.0.0.0/8": 0} {
			proxy, inherited := agenttest.NewProxy(t), agenttest.NewProxy(t)
			in := &Input{CallHome: &CallHome{URL: strings.Replace(hub.URL, "127.0.0.1", agenttest.ProxiedAddress, 1), CA: authority, Proxy: wire.Proxy{HTTPS: proxy.URL, NoProxy: noProxy}}}
			_, script, _ := strings.Cut(in.script(Secrets{Token: "once"}), "/opt/bin\n")
			shell := exec.CommandContext(t.Context(), testenv.Tool(t, "sh"), "-c", "sleep() { exit 1; }\n"+script)
			shell.Env = []string{"PATH=" + programs, "https_proxy=" + inherited.URL}
			if out, err := shell.CombinedOutput(); err != nil || string(out) != "rackwake: the hub answered 200\n" || proxy.Tunnels.Load() != tunnels {
				t.Errorf("%s with %s excepted took %d tunnels, said %q, and ended with %v", client, noProxy, proxy.Tunnels.Load(), out, err)
			}
			if inherited.Tunnels.Load() > 0 {
				t.Errorf("%s with %s excepted took the image's own proxy", client, noProxy)
			}
		}
	}
}
