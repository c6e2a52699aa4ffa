//go:build linux

// Command rackwake-agent runs on a host that is being discovered: as process 1
// of the built-in image, or as a service of another live system.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/rackwake/rackwake/internal/agent"
	"github.com/rackwake/rackwake/internal/agent/bootfiles"
	"github.com/rackwake/rackwake/internal/agent/live"
	"github.com/rackwake/rackwake/internal/agent/logfile"
	"github.com/rackwake/rackwake/internal/agent/machine"
	"github.com/rackwake/rackwake/internal/agent/reclaim"
	"github.com/rackwake/rackwake/internal/version"
	"github.com/rackwake/rackwake/internal/wire"
)

const usage = `Usage: rackwake-agent [command] [flags]

  run [--config FILE]   Register with the hub, and install when it says so (the default).
                        An install overwrites a disk and reboots this machine.
  inventory             Print what this machine would report. Changes nothing.
  reclaim               Replace the running system with the discovery system that
                        $RACKWAKE_RECLAIM names. The hub runs this in a Pod.
  version               Print the version.
`

// usageError is a mistake on the command line.
type usageError struct{ error }

func main() {
	if live.IsInit() {
		live.Init()
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := dispatch(ctx, os.Args[1:], os.Stdout)
	stop()
	if _, misused := errors.AsType[usageError](err); misused {
		fmt.Fprintf(os.Stderr, "rackwake-agent: %v\n\n%s", err, usage)
		os.Exit(2)
	} else if err != nil && !errors.Is(err, context.Canceled) {
		fmt.Fprintln(os.Stderr, "rackwake-agent:", err)
		os.Exit(1)
	}
}

func dispatch(ctx context.Context, args []string, out io.Writer) error {
	if live.IsModprobe() {
		return live.Modprobe()
	}
	command := "run"
	if len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		command, args = args[0], args[1:]
	}
	flags := flag.NewFlagSet(command, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	var action func() error
	switch command {
	case "run":
		config := flags.String("config", wire.BootConfigPath, "")
		action = func() error { return serve(ctx, *config) }
	case "inventory":
		action = func() error { return printInventory(ctx, out) }
	case "reclaim":
		action = func() error { return reclaim.Run(ctx, os.Getenv(wire.ReclaimVariable), out) }
	case "version":
		action = func() error { return printText(out, version.Version+"\n") }
	case "help":
		action = func() error { return printText(out, usage) }
	case live.Command:
		action = func() error { return live.Discover(ctx) }
	default:
		return usageError{fmt.Errorf("unknown command %q", command)}
	}
	if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
		return printText(out, usage)
	} else if err != nil {
		return usageError{err}
	} else if flags.NArg() > 0 {
		return usageError{fmt.Errorf("unexpected argument %q", flags.Arg(0))}
	}
	return action()
}

func printText(out io.Writer, text string) error {
	_, err := io.WriteString(out, text)
	return err
}

// serve runs on a system that looks after its own drivers and network.
func serve(ctx context.Context, configPath string) error {
	config, err := bootfiles.ReadBootConfig(configPath)
	if err != nil {
		return err
	}
	file, err := logfile.Open(live.LogPath, wire.MaxLogBytes)
	if err != nil {
		return fmt.Errorf("cannot keep a log: %w; run the agent as root", err)
	}
	defer file.Close()
	log := slog.New(slog.NewTextHandler(io.MultiWriter(file, os.Stderr), nil))
	return agent.Run(ctx, agent.Options{Config: config, Machine: machine.New(log), Logger: log, Log: file.Bytes})
}

func printInventory(ctx context.Context, out io.Writer) error {
	inventory, err := machine.New(slog.Default()).Inventory(ctx)
	if err != nil {
		return err
	}
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(inventory)
}
