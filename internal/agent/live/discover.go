//go:build linux

package live

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"

	"golang.org/x/sys/unix"

	"github.com/rackwake/rackwake/internal/agent"
	"github.com/rackwake/rackwake/internal/agent/bootfiles"
	"github.com/rackwake/rackwake/internal/agent/console"
	"github.com/rackwake/rackwake/internal/agent/drivers"
	"github.com/rackwake/rackwake/internal/agent/efiboot"
	"github.com/rackwake/rackwake/internal/agent/logfile"
	"github.com/rackwake/rackwake/internal/agent/machine"
	"github.com/rackwake/rackwake/internal/wire"
)

// LogPath is the agent's log, on the built-in image and on any other system.
const LogPath = "/run/rackwake/agent.log"

// Discover brings up the drivers and the network, and runs the agent. What no
// restart could mend stays on the console.
func Discover(ctx context.Context) error {
	if os.Getppid() != 1 || !runsFromInit() {
		return errors.New("this command takes over the machine's network, and only the built-in image may run it")
	}
	file, err := logfile.Open(LogPath, wire.MaxLogBytes)
	if err != nil {
		return err
	}
	defer file.Close()
	log := slog.New(slog.NewTextHandler(file, nil))
	screen := &console.Console{}
	screen.Update(func(v *console.View) { v.Waiting = "loading drivers" })
	showOnTerminals(ctx, screen)
	if err := discover(ctx, file, log, screen); err != nil {
		log.Error("discovery has stopped", "error", err)
		screen.Update(func(v *console.View) { v.Waiting, v.Trouble = "stopped", err.Error() })
	}
	<-ctx.Done()
	return nil
}

func runsFromInit() bool {
	program, err := os.Executable()
	return err == nil && program == initPath
}

func discover(ctx context.Context, file *logfile.File, log *slog.Logger, screen *console.Console) error {
	overlay, overlayErr := bootfiles.Read(bootfiles.ConfigPath)
	config, configErr := bootfiles.ReadBootConfig(wire.BootConfigPath)
	// Without a hub the network still comes up, so that the console shows the cards and SSH works.
	configErr = cmp.Or(overlayErr, configErr)
	screen.Update(func(v *console.View) {
		v.HubURL, v.InfraEnv = config.HubURL, config.InfraEnv
		if configErr != nil {
			v.Trouble = configErr.Error()
		}
	})
	if err := loadDrivers(ctx, log); err != nil {
		return err
	}
	// Only a blocking read makes the kernel gather entropy, and DHCP would wait for that in vain.
	if _, err := unix.Getrandom(make([]byte, 1), 0); err != nil {
		return err
	}
	if overlay != nil && len(overlay.SSHKeys()) > 0 {
		line, err := serveSSH(ctx, overlay.SSHKeys(), log)
		if err != nil {
			line = "not available: " + err.Error()
		}
		screen.Update(func(v *console.View) { v.SSH = line })
	}
	screen.Update(func(v *console.View) { v.Waiting = "waiting for a network address" })
	if err := cmp.Or(bringUpNetwork(ctx, config.NTPSources, log, screen), configErr); err != nil {
		return err
	}
	screen.Update(func(v *console.View) { v.Waiting = "" })
	computer := machine.New(log)
	computer.TimeSources = timeSources
	return agent.Run(ctx, agent.Options{
		Config: config, Machine: computer, Logger: log, Log: file.Bytes,
		Observe: func(status agent.Status) { screen.Update(func(v *console.View) { v.Agent = status }) },
	})
}

func loadDrivers(ctx context.Context, log *slog.Logger) error {
	loader, err := drivers.NewLoader(log)
	if err != nil {
		return err
	}
	loader.Settle()
	if _, err := os.Stat(efiboot.Dir); err == nil {
		loader.Load("efivarfs")
		if err := unix.Mount("efivarfs", efiboot.Dir, "efivarfs", unix.MS_NOSUID, ""); err != nil && !errors.Is(err, unix.EBUSY) {
			log.Warn("the firmware's variables are out of reach", "error", err)
		}
	}
	if _, err := os.Stat("/sys/module/ipmi_si"); err == nil {
		loader.Load("ipmi_devintf")
	}
	go func() {
		if err := loader.Follow(ctx); err != nil {
			log.Warn("devices that appear later will get no driver", "error", err)
		}
	}()
	return nil
}
