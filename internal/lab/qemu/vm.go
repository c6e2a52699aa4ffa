package qemu

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/rackwake/rackwake/internal/lab/netns"
	"github.com/rackwake/rackwake/internal/lab/proc"
	"github.com/rackwake/rackwake/internal/lab/tools"
)

// VM is a running machine. It dies with this process.
type VM struct {
	process     *proc.Process
	monitor     *monitor
	consolePath string
	logPath     string
}

// Start powers a machine on. The context covers only the start. A machine with
// a network card must be started inside netns, since guests look for outside services.
func Start(ctx context.Context, config Config) (*VM, error) {
	if config.Dir == "" {
		return nil, errors.New("a virtual machine needs a Dir")
	}
	if len(config.NICs) > 0 && !netns.Inside() {
		return nil, errors.New("a virtual machine with a network card could reach real hosts from here; call netns.Enter first")
	}
	args, err := config.arguments()
	if err != nil {
		return nil, err
	}
	if err := Available(config.Firmware); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(config.Dir, 0o700); err != nil {
		return nil, err
	}
	if err := config.createVariables(); err != nil {
		return nil, err
	}
	vm := &VM{consolePath: config.consolePath(), logPath: filepath.Join(config.Dir, "qemu.log")}
	if err := vm.launch(config.Firmware.board().program, args); err != nil {
		return nil, err
	}
	if err := vm.Command(ctx, "qmp_capabilities", nil, nil); err != nil {
		vm.Stop()
		return nil, fmt.Errorf("start QEMU: %w%s", err, vm.complaints())
	}
	return vm, nil
}

func (vm *VM) launch(program string, args []string) error {
	path, err := tools.Find(program)
	if err != nil {
		return err
	}
	log, err := os.Create(vm.logPath)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(path, args...)
	cmd.Stderr = log
	if vm.monitor, err = attachMonitor(cmd); err != nil {
		return err
	}
	vm.process, err = proc.Start(cmd)
	return err
}

// complaints returns what QEMU itself printed, ready to end an error message.
func (vm *VM) complaints() string {
	text, _ := os.ReadFile(vm.logPath)
	if len(text) == 0 {
		return ""
	}
	return "\n" + proc.Tail(string(text), 10)
}

// Stop cuts the power and waits until QEMU has gone. It may be called again.
// Start with the same Config powers the machine back on.
func (vm *VM) Stop() { vm.process.Kill() }

// Done is closed when the machine is off.
func (vm *VM) Done() <-chan struct{} { return vm.process.Done() }

// Reset presses the reset button.
func (vm *VM) Reset(ctx context.Context) error { return vm.Command(ctx, "system_reset", nil, nil) }

// Command runs a QMP command, and decodes its answer into result unless that is nil.
// The CD drive's id is "cd", and those of the networks are "net0", "net1" and so on.
func (vm *VM) Command(ctx context.Context, name string, arguments, result any) error {
	if err := vm.monitor.execute(ctx, name, arguments, result); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}
