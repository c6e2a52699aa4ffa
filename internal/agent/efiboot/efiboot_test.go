package efiboot

import (
	"bytes"
	"os"
	"testing"

	"github.com/rackwake/rackwake/internal/agent/agenttest"
	"github.com/rackwake/rackwake/internal/agent/disk"
	"github.com/rackwake/rackwake/internal/must"
)

func TestEntryGoesFirstAndIsReused(t *testing.T) {
	image, vars := agenttest.Image(t, 512), variables(t.TempDir())
	table, err := disk.ReadTable(bytes.NewReader(image), int64(len(image)), 512)
	must.Succeed(t, err)
	for name, value := range map[string]string{"Boot0000": "firmware setup", "Boot0002": "virtual CD", "BootOrder": "\x02\x00\x00\x00"} {
		must.Succeed(t, vars.write(name, []byte(value)))
	}
	for range 2 {
		must.Succeed(t, Prefer(string(vars), table, 512))
	}
	for name, want := range map[string]string{"BootOrder": "\x01\x00\x02\x00\x00\x00", "BootNext": "\x01\x00", "Boot0002": "virtual CD"} {
		if got, err := vars.read(name); string(got) != want {
			t.Errorf("%s is %q (%v), want %q", name, got, err, want)
		}
	}
	if entries, err := os.ReadDir(string(vars)); len(entries) != 5 {
		t.Errorf("the variables are %v (%v)", entries, err)
	}
	if err := Prefer(string(vars), &disk.Table{}, 512); err == nil {
		t.Error("a disk with no EFI partition was put first")
	}
}
