package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/internal/fleet"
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
		var (
			plans     []*fleet.Plan
			lines     []string
			dangerous bool
		)
		for _, h := range hosts {
			plan, err := h.Plan(ctx, s.api, *change)
			if err != nil {
				return err
			}
			if command.Name() == "install" && !plan.Dangerous {
				return fmt.Errorf("nothing is left to start for %s; give --profile or --cluster, or see \"rackwake why %s\"", h.Title(), h.ID())
			}
			plans, lines, dangerous = append(plans, plan), append(lines, plan.Lines...), dangerous || plan.Dangerous
		}
		if agreed, err := yes.given(command, lines, dangerous); !agreed {
			return err
		}
		for _, plan := range plans {
			err = errors.Join(err, plan.Apply(ctx, s.api))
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

func forgetCommand() *cobra.Command {
	var (
		s        scope
		yes      consent
		keepNode bool
	)
	command := s.onMany("forget HOST…", "Delete a host's Agent and BareMetalHost, and remove its Node", "  rackwake forget node-1\n  rackwake forget -l rackwake.dev/simulated --yes", func(command *cobra.Command, names []string) error {
		ctx := command.Context()
		hosts, err := s.pick(ctx, names)
		if err != nil {
			return err
		}
		var lines []string
		for _, h := range hosts {
			lines = append(lines, "Forget "+h.Title()+". Its disks stay as they are; if it runs discovery, it registers again.")
			if h.Machine != nil && metav1.HasAnnotation(h.Machine.ObjectMeta, metal3.RemoveOnDeleteAnnotation) {
				lines = append(lines, "  Its BareMetalHost has it drained and POWERED OFF first.")
			}
			if h.Record.Committed() && h.Record.Binding.Cluster != "" && !keepNode {
				lines = append(lines, "  Its Node is REMOVED from "+h.Record.Binding.Cluster+".")
			}
		}
		if agreed, err := yes.given(command, lines, true); !agreed {
			return err
		}
		for _, h := range hosts {
			if h.Agent != nil && keepNode {
				if err := annotate(ctx, s.api, h.Agent, map[string]*string{v1beta1.SkipSpokeCleanupAnnotation: new("true")}); err != nil {
					return err
				}
			}
			if h.Machine != nil {
				err = errors.Join(err, client.IgnoreNotFound(s.api.Delete(ctx, h.Machine)))
			}
			if h.Agent != nil {
				err = errors.Join(err, client.IgnoreNotFound(s.api.Delete(ctx, h.Agent)))
			}
		}
		return err
	})
	yes.addFlags(command)
	command.Flags().BoolVar(&keepNode, "keep-node", false, "leave the host's cluster alone")
	return command
}

// annotate sets annotations, and removes those whose value is nil.
func annotate(ctx context.Context, c client.Client, object client.Object, annotations map[string]*string) error {
	patch, err := json.Marshal(map[string]map[string]map[string]*string{"metadata": {"annotations": annotations}})
	if err != nil {
		return err
	}
	return c.Patch(ctx, object, client.RawPatch(client.Merge.Type(), patch))
}
