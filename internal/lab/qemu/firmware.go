package qemu

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/rackwake/rackwake/internal/lab/tools"
)

const ovmfDir = "/usr/share/OVMF"

// ovmfFiles are the firmware's code and the template of its variables.
var ovmfFiles = map[Firmware]struct{ code, variables string }{
	UEFI:       {ovmfDir + "/OVMF_CODE_4M.fd", ovmfDir + "/OVMF_VARS_4M.fd"},
	SecureBoot: {ovmfDir + "/OVMF_CODE_4M.ms.fd", ovmfDir + "/OVMF_VARS_4M.ms.fd"},
	ARM64:      {"/usr/share/AAVMF/AAVMF_CODE.fd", "/usr/share/AAVMF/AAVMF_VARS.fd"},
}

// board is what differs between processors.
type board struct{ program, machine, cpu string }

func (f Firmware) board() board {
	if f == ARM64 {
		return board{"qemu-system-aarch64", "virt", "cortex-a57"}
	}
	return board{"qemu-system-x86_64", "q35", "qemu64"}
}

// Available returns nil when QEMU and that firmware are installed.
func Available(firmware Firmware) error {
	if _, err := tools.Find(firmware.board().program); err != nil {
		return err
	}
	if cmp.Or(firmware, BIOS) == BIOS {
		return nil
	}
	files, known := ovmfFiles[firmware]
	if !known {
		return fmt.Errorf("unknown firmware %q; use %s, %s or %s", firmware, BIOS, UEFI, SecureBoot)
	}
	for _, path := range []string{files.code, files.variables} {
		if _, err := os.Stat(path); err != nil {
			return fmt.Errorf("UEFI firmware is not installed; run \"make tools\": %w", err)
		}
	}
	return nil
}

func (c Config) variablesPath() string {
	return filepath.Join(c.Dir, string(c.Firmware)+"-variables.fd")
}

// createVariables gives a UEFI machine its own variables, unless it has them from an earlier start.
func (c Config) createVariables() error {
	files, isUEFI := ovmfFiles[c.Firmware]
	if _, err := os.Stat(c.variablesPath()); !isUEFI || err == nil {
		return nil
	}
	template, err := os.ReadFile(files.variables)
	if err != nil {
		return err
	}
	return os.WriteFile(c.variablesPath(), template, 0o600)
}

func (a *arguments) addFirmware(c Config) {
	if c.Firmware == SecureBoot {
		a.add("-machine", "smm=on")
		a.add("-global", "driver=cfi.pflash01,property=secure,value=on")
	}
	if files, isUEFI := ovmfFiles[c.Firmware]; isUEFI {
		a.add("-drive", "if=pflash,format=raw,readonly=on", option("file", files.code))
		a.add("-drive", "if=pflash,format=raw", option("file", c.variablesPath()))
	}
}
