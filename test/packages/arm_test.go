//go:build vm

package packages_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/rackwake/rackwake/internal/lab/qemu"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/testenv"
	"github.com/rackwake/rackwake/internal/usertext"
)

// The hub runs under QEMU's emulator for single programs.
func TestARM64Tarball(t *testing.T) {
	if !testenv.Soak() {
		t.Skip(`building for arm64 is slow; "make test-arm64" runs this`)
	}
	dir := t.TempDir()
	testenv.RunIn(t, dir, "tar", "--strip-components=1", "-xf", built(t, "rackwake-*-linux-arm64.tar.gz"))
	emulated := filepath.Join(dir, "emulated")
	script := "#!/bin/sh\nexec " + usertext.ShellQuote(testenv.Tool(t, "qemu-aarch64")) + " " + usertext.ShellQuote(filepath.Join(dir, "bin", "rackwake")) + ` "$@"`
	must.Succeed(t, os.WriteFile(emulated, []byte(script), 0o700))
	inventory := discovers(t, qemu.ARM64, emulated, withInfraEnv).Status.Inventory
	if inventory.CPU.Architecture != "aarch64" || inventory.Boot.CurrentBootMode != "uefi" || len(inventory.Disks) != 1 {
		t.Errorf("the guest reports %+v", inventory)
	}
	must.Contain(t, fmt.Sprint(inventory.Disks), "it holds a discovery image")
}
