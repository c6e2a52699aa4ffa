package cli

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/agent"
	"github.com/rackwake/rackwake/internal/agent/sim"
	"github.com/rackwake/rackwake/internal/usertext"
	"github.com/rackwake/rackwake/internal/wire"
)

const maxSimulatedHosts = 20000

type simulation struct {
	connection
	infraEnv, inventory, seed, diskDir string
	hosts                              int
}

func simulateCommand() *cobra.Command {
	var s simulation
	command := &cobra.Command{Use: "simulate --infraenv NAMESPACE/NAME", Short: "Run the real agent on fake hardware, until interrupted", Example: "  rackwake simulate --infraenv default/default --hosts 20", Args: cobra.NoArgs, RunE: s.run}
	flags := command.Flags()
	s.addFlags(flags)
	flags.StringVar(&s.infraEnv, "infraenv", "", "the InfraEnv whose image the hosts boot, as `namespace/name`")
	flags.IntVar(&s.hosts, "hosts", 1, "`number` of hosts, at most 20000")
	flags.StringVar(&s.inventory, "inventory", "", "`file` with an Agent, or only its status.inventory; one host takes it as it is")
	flags.StringVar(&s.seed, "seed", "", "`text` from which the hosts' identities follow (default: the InfraEnv's name)")
	flags.StringVar(&s.diskDir, "disk-dir", "", "`directory` that keeps the fake disks between runs (default: a temporary one)")
	_ = command.MarkFlagRequired("infraenv") // The flag exists.
	return command
}

func (s *simulation) run(command *cobra.Command, _ []string) error {
	if s.hosts < 1 || s.hosts > maxSimulatedHosts {
		return usageError{fmt.Errorf("--hosts is %d; give a number from 1 to %d", s.hosts, maxSimulatedHosts)}
	}
	inventoryOf, err := s.hardware(command)
	if err != nil {
		return err
	}
	config, err := s.bootConfig(command.Context())
	if err != nil {
		return err
	}
	if s.diskDir == "" {
		if s.diskDir, err = os.MkdirTemp("", "rackwake-simulate-"); err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(s.diskDir) }()
	}
	say(command, "Starting %s, with no real machine. Each Agent has the label %s. Interrupt to stop.", usertext.Count(s.hosts, "simulated host"), v1alpha1.SimulatedLabel)
	var printing sync.Mutex
	hosts, ctx := errgroup.WithContext(command.Context())
	for i := range s.hosts {
		hosts.Go(func() error {
			inventory := inventoryOf(i)
			machine, err := sim.NewMachine(inventory, filepath.Join(s.diskDir, strconv.Itoa(i)))
			if err != nil {
				return err
			}
			var shown string
			log := &logTail{}
			err = agent.Run(ctx, agent.Options{Config: config, Machine: machine, Simulated: true, Logger: slog.New(slog.NewTextHandler(log, nil)), Log: log.bytes, Observe: func(status agent.Status) {
				if line := strings.Join(strings.Fields(status.State+" "+string(status.Stage)+" "+status.LastError), " "); line != shown && line != "" {
					printing.Lock()
					defer printing.Unlock()
					say(command, "%s: %s", usertext.Printable(inventory.Hostname, 64), usertext.Printable(line, 400))
					shown = line
				}
			}})
			if err == nil && ctx.Err() == nil {
				err = callHome(ctx, config, machine)
			}
			return err
		})
	}
	if err := hosts.Wait(); err != nil {
		return unlessInterrupted(command, err)
	}
	<-command.Context().Done()
	return nil
}

func (s *simulation) hardware(command *cobra.Command) (func(int) wire.Inventory, error) {
	if s.seed == "" {
		s.seed = s.infraEnv
	}
	if s.inventory == "" {
		return func(i int) wire.Inventory { return sim.Inventory(s.seed, i) }, nil
	}
	template, err := readInventory(command, s.inventory)
	if err != nil {
		return nil, fmt.Errorf("cannot use the inventory %s: %w", s.inventory, err)
	}
	if s.hosts == 1 {
		return func(int) wire.Inventory { return template }, nil
	}
	return func(i int) wire.Inventory { return sim.Vary(template, s.seed, i) }, nil
}

func readInventory(command *cobra.Command, path string) (wire.Inventory, error) {
	file, err := os.Open(path)
	if err != nil {
		return wire.Inventory{}, err
	}
	defer file.Close()
	inventory, warnings, err := sim.ReadInventory(file)
	for _, warning := range warnings {
		command.PrintErrf("Warning: %s: %s, and is left out.\n", path, warning)
	}
	return inventory, err
}
