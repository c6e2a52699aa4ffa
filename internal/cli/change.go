package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/rackwake/rackwake/internal/fleet"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/usertext"
)

// changeCommand returns a command that plans one change for all of its hosts, shows it, and asks once.
func changeCommand(use, summary, example string, change *fleet.Change) *cobra.Command {
	var (
		s   scope
		yes consent
	)
	command := s.onMany(use, summary, example, func(command *cobra.Command, names []string) error {
		ctx := command.Context()
		if *change == (fleet.Change{}) {
			return usageError{errors.New("give --cluster or --profile")}
		}
		hosts, err := s.pick(ctx, names)
		if err != nil {
			return err
		}
		if len(hosts) > 1 && change.Hostname != "" {
			return usageError{errors.New("--hostname is for one host")}
		}
		if command.Flags().Changed("disk") && change.Disk == "" {
			command.PrintErrln("Warning: --disk is empty, so the hub chooses the disk.")
		}
		// A command that stopped halfway can be run again.
		if rest := slices.DeleteFunc(slices.Clone(hosts), func(h *fleet.Host) bool { return h.HasBegun(*change) }); len(rest) > 0 && len(rest) < len(hosts) {
			say(command, "Leave alone %s whose install has begun with this binding.", usertext.Count(len(hosts)-len(rest), "host"))
			hosts = rest
		}
		var (
			plans     []*fleet.Plan
			lines     []string
			dangerous bool
			shared    = kube.ReadOnce(s.api)
		)
		for _, h := range hosts {
			plan, err := h.Plan(ctx, shared, *change)
			if err != nil {
				return err
			}
			if command.Name() == "install" && !plan.Dangerous {
				return fmt.Errorf("nothing is left to start for %s; give --profile or --cluster, or see \"rackwake why %s\"", h.Title(), h.ID())
			}
			plans, lines, dangerous = append(plans, plan), append(lines, plan.Lines...), dangerous || plan.Dangerous || len(plan.Cautions) > 0 && attended(command)
		}
		if agreed, err := yes.given(command, lines, dangerous); !agreed {
			return err
		}
		for i, plan := range plans {
			if failure := plan.Apply(ctx, s.api); failure != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", hosts[i].Title(), failure))
			}
		}
		if err == nil {
			say(command, "Done.")
		}
		return err
	})
	yes.addFlags(command)
	return command
}

func changeCommands() []*cobra.Command {
	binding, installing := &fleet.Change{}, &fleet.Change{Approve: true}
	bind := changeCommand("bind HOST…", "Say which cluster a host joins, or which profile it gets", "  rackwake bind node-1 --cluster edge\n  rackwake bind -l rack=r7 --profile debian --dry-run", binding)
	install := changeCommand("install HOST…", "Bind and approve a host, which overwrites its disk", "  rackwake install 7K2M9Q1 --profile debian --hostname node-1 --disk nvme0n1\n  rackwake install -l rack=r7 --cluster edge --yes", installing)
	for command, change := range map[*cobra.Command]*fleet.Change{bind: binding, install: installing} {
		flags := command.Flags()
		flags.StringVar(&change.Cluster, "cluster", "", "the ClusterDeployment, as `name` or namespace/name")
		flags.StringVar(&change.Profile, "profile", "", "`name` of the InstallProfile (default: the cluster's)")
		flags.StringVar(&change.Hostname, "hostname", "", "`name` for the host")
		flags.StringVar(&change.Disk, "disk", "", "`disk` to install to, by ID, name or serial number")
	}
	return []*cobra.Command{
		changeCommand("approve HOST…", "Approve a host; if it is bound, its install starts", "  rackwake approve node-1\n  rackwake approve -l rack=r7", &fleet.Change{Approve: true}),
		bind, install,
		changeCommand("unbind HOST…", "Take a host out of its cluster and back to discovery, erasing nothing", "  rackwake unbind node-1", &fleet.Change{Unbind: true}),
	}
}
