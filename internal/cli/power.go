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
	"github.com/rackwake/rackwake/internal/usertext"
)

func setPower(ctx context.Context, c client.Client, machine *metal3.BareMetalHost, action string) error {
	changed := machine.DeepCopy()
	if changed.Spec.Online = action != "off"; action == "cycle" {
		metav1.SetMetaDataAnnotation(&changed.ObjectMeta, metal3.RebootAnnotation, `{"mode":"hard"}`)
	} else if action == "off" {
		// A reset that still waits would turn the shutdown into a cut.
		delete(changed.Annotations, metal3.RebootAnnotation)
	}
	return c.Patch(ctx, changed, client.MergeFrom(machine))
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
			var lines []string
			running := false
			for _, h := range hosts {
				if err := h.PowerRefusal(action); err != nil {
					return fmt.Errorf("cannot power %s %s: %w", action, h.Title(), err)
				}
				line := fmt.Sprintf("Power %s %s.", action, h.Title())
				if action != "on" && h.RunsASystem() {
					line, running = line+" It is installed, or is being, and is not drained first.", true
				}
				if lines = append(lines, line); h.Machine.Status.ErrorMessage != "" {
					lines = append(lines, "  The request may wait until this is put right: "+usertext.Printable(h.Machine.Status.ErrorMessage, 1000))
				}
			}
			if notice := s.pauseNotice(command.Context()); notice != "" {
				lines = append(lines, notice+" The request waits until then.")
			}
			if agreed, err := yes.given(command, lines, running); !agreed {
				return err
			}
			for _, h := range hosts {
				err = errors.Join(err, setPower(command.Context(), s.api, h.Machine, action))
			}
			return err
		})
		yes.addFlags(command)
		commands = append(commands, command)
	}
	slices.SortFunc(commands, func(a, b *cobra.Command) int { return strings.Compare(b.Use, a.Use) })
	return group("power", "Control hosts' power through their BMCs", commands...)
}
