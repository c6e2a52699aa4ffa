package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/internal/fleet"
	"github.com/rackwake/rackwake/internal/usertext"
)

func setPower(ctx context.Context, c client.Client, machine *metal3.BareMetalHost, action string) error {
	changed := machine.DeepCopy()
	if changed.Spec.Online = action != "off"; action == "cycle" {
		metav1.SetMetaDataAnnotation(&changed.ObjectMeta, metal3.RebootAnnotation, `{"mode":"hard"}`)
	} else if action == "off" || !machine.Spec.Online {
		// A reset that still waits would turn the shutdown into a cut, or hit a host that never went off.
		delete(changed.Annotations, metal3.RebootAnnotation)
	}
	return c.Patch(ctx, changed, client.MergeFrom(machine))
}

type powerPlan struct {
	hosts        []*fleet.Host
	lines        []string
	stopsASystem bool
	// refusals are for the hosts that are left out, which hold up no other.
	refusals error
}

func (s *scope) planPower(ctx context.Context, hosts []*fleet.Host, action string) (plan powerPlan, err error) {
	for _, h := range hosts {
		if refusal := h.PowerRefusal(action); refusal != nil {
			if refusal = fmt.Errorf("cannot power %s %s: %w", action, h.Title(), refusal); !h.HasBMC() {
				return plan, refusal
			}
			if action == "on" && h.Machine.Spec.Online && h.Machine.Status.PoweredOn {
				plan.lines = append(plan.lines, h.Title()+" is left alone, and was on when its BMC was last asked.")
			} else {
				plan.refusals = errors.Join(plan.refusals, refusal)
			}
			continue
		}
		line := fmt.Sprintf("Power %s %s.", action, h.Title())
		if action != "on" && h.RunsASystem() {
			line, plan.stopsASystem = line+" It is installed, or is being, and is not drained first.", true
		}
		plan.hosts, plan.lines = append(plan.hosts, h), append(plan.lines, line)
		if failure := h.Machine.Status.ErrorMessage; failure != "" {
			plan.lines = append(plan.lines, "  The request may wait until this is put right: "+usertext.Printable(failure, 1000))
		}
	}
	if slices.ContainsFunc(plan.hosts, func(h *fleet.Host) bool { return !h.UnderMetal3() }) {
		if notice := s.pauseNotice(ctx); notice != "" {
			plan.lines = append(plan.lines, notice+" The request waits until then, except for a host that is Metal3's.")
		}
	}
	return plan, nil
}

func powerCommand() *cobra.Command {
	var commands []*cobra.Command
	for action, summary := range map[string]string{"on": "Power a host on", "off": "Power a host off; an installed system is asked to shut down first", "cycle": "Reset a host"} {
		var (
			s   scope
			yes consent
		)
		command := s.onMany(action+" HOST…", summary, "  rackwake power "+action+" node-1", func(command *cobra.Command, names []string) error {
			hosts, err := s.pick(command.Context(), names)
			if err != nil {
				return err
			}
			plan, err := s.planPower(command.Context(), hosts, action)
			if err != nil {
				return err
			}
			if agreed, err := yes.given(command, plan.lines, plan.stopsASystem); !agreed {
				return errors.Join(err, plan.refusals)
			}
			for _, h := range plan.hosts {
				err = errors.Join(err, setPower(command.Context(), s.api, h.Machine, action))
			}
			return errors.Join(err, plan.refusals)
		})
		yes.addFlags(command)
		commands = append(commands, command)
	}
	slices.SortFunc(commands, func(a, b *cobra.Command) int { return strings.Compare(b.Use, a.Use) })
	return group("power", "Control hosts' power through their BMCs", commands...)
}
