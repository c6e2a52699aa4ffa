package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/internal/fleet"
)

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
			lines = append(lines, h.Forgetting(ctx, s.api, keepNode)...)
		}
		if agreed, err := yes.given(command, lines, true); !agreed {
			return err
		}
		for _, h := range hosts {
			err = errors.Join(err, forget(ctx, s.api, h, keepNode))
		}
		return err
	})
	yes.addFlags(command)
	command.Flags().BoolVar(&keepNode, "keep-node", false, "leave the host's cluster alone")
	return command
}

// forget stops at a host's first failure, since each step relies on the one before.
func forget(ctx context.Context, c client.Client, h *fleet.Host, keepNode bool) error {
	remove := func(options ...client.DeleteOption) (err error) {
		if h.Machine != nil {
			err = client.IgnoreNotFound(c.Delete(ctx, h.Machine, options...))
		}
		if h.Agent != nil && err == nil {
			err = client.IgnoreNotFound(c.Delete(ctx, h.Agent, options...))
		}
		return err
	}
	if !keepNode {
		return remove()
	}
	// On a host that stays, the annotations would skip a later drain.
	if err := remove(client.DryRunAll); err != nil {
		return err
	}
	if h.Agent != nil {
		if err := annotate(ctx, c, h.Agent, map[string]*string{v1beta1.SkipSpokeCleanupAnnotation: new("true")}); err != nil {
			return err
		}
	}
	// With that annotation the machine would be cut off, and its Node not drained.
	if h.Machine != nil && metav1.HasAnnotation(h.Machine.ObjectMeta, metal3.RemoveOnDeleteAnnotation) {
		if err := annotate(ctx, c, h.Machine, map[string]*string{metal3.RemoveOnDeleteAnnotation: nil}); err != nil {
			return err
		}
	}
	return remove()
}
