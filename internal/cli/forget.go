package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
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
			// Half of it, on a host that stays, would skip a later drain.
			failure := forget(ctx, client.NewDryRunClient(s.api), h.Agent, h.Machine, keepNode)
			if failure == nil {
				failure = forget(ctx, s.api, h.Agent, h.Machine, keepNode)
			}
			err = errors.Join(err, failure)
		}
		return err
	})
	yes.addFlags(command)
	command.Flags().BoolVar(&keepNode, "keep-node", false, "leave the host's cluster alone")
	return command
}

// forget stops at its first failure, since each step relies on the one before.
func forget(ctx context.Context, c client.Client, agent *v1beta1.Agent, machine *metal3.BareMetalHost, keepNode bool) (err error) {
	// Objects that are in deletion already may go after any step.
	if agent != nil && keepNode {
		err = client.IgnoreNotFound(annotate(ctx, c, agent.DeepCopy(), map[string]*string{v1beta1.SkipSpokeCleanupAnnotation: new("true")}))
	}
	// With that annotation the machine would be cut off, and its Node not drained.
	if err == nil && machine != nil && keepNode && metav1.HasAnnotation(machine.ObjectMeta, metal3.RemoveOnDeleteAnnotation) {
		err = client.IgnoreNotFound(annotate(ctx, c, machine.DeepCopy(), map[string]*string{metal3.RemoveOnDeleteAnnotation: nil}))
	}
	if err == nil && machine != nil {
		err = client.IgnoreNotFound(c.Delete(ctx, machine))
	}
	if err == nil && agent != nil {
		err = client.IgnoreNotFound(c.Delete(ctx, agent))
	}
	return err
}
