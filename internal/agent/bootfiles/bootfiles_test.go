package bootfiles

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/rackwake/rackwake/internal/must"
)

func TestInlineFilesAreWrittenAndOthersNamed(t *testing.T) {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err := packer.Write([]byte("unpacked"))
	root := t.TempDir()
	must.Succeed(t, errors.Join(err, packer.Close(), os.WriteFile(root+"/hosts", []byte("old\n"), 0o644), os.WriteFile(root+"/replaced", []byte("old\n"), 0o644)))
	must.Succeed(t, os.WriteFile(root+"/config.ign", []byte(`{"ignition":{"version":"3.2.0"},
"passwd":{"users":[{"name":"other","sshAuthorizedKeys":["no"]},{"name":"core","sshAuthorizedKeys":["yes"]}]},
"storage":{"files":[
  {"path":"/remote","contents":{"source":"https://files.example.test/a"}},
  {"path":"/hosts","append":[{"source":"data:,new%20line%0A"}]},
  {"path":"/replaced","mode":384,"contents":{"source":"data:,"}},
  {"path":"/a/b/packed","contents":{"compression":"gzip","source":"data:;base64,`+base64.StdEncoding.EncodeToString(packed.Bytes())+`"}}]}}`), 0o644))

	config, err := Read(root + "/config.ign")
	must.Succeed(t, err)
	if err := config.WriteFiles(root); err == nil || err.Error() != "/remote was not written: only data: URLs are read" {
		t.Errorf("got %v", err)
	}
	for path, want := range map[string]string{"/hosts": "old\nnew line\n", "/replaced": "", "/a/b/packed": "unpacked"} {
		if got, err := os.ReadFile(root + path); err != nil || string(got) != want {
			t.Errorf("%s holds %q (%v), want %q", path, got, err, want)
		}
	}
	if info, err := os.Stat(root + "/replaced"); err != nil || info.Mode() != 0o600 {
		t.Errorf("the private file is %v (%v)", info, err)
	}
	if keys := strings.Join(config.SSHKeys(), " "); keys != "yes" {
		t.Errorf("the keys are %q", keys)
	}
}
