package cli

import (
	"context"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/rackwake/rackwake/internal/brakes"
	"github.com/rackwake/rackwake/internal/fleet"
	"github.com/rackwake/rackwake/internal/keyring"
)

const findTheHub = "check the kubeconfig, and --hub-namespace"

// pauseNotice is empty too for someone who may not read the switch.
func (s *scope) pauseNotice(ctx context.Context) string {
	notice, _ := (&brakes.Pause{Live: s.api, Namespace: hubNamespace()}).Read(ctx)
	return notice
}

func pauseCommands() []*cobra.Command {
	var reason string
	command := func(use, short, example string, paused bool, done string) *cobra.Command {
		var w wholeHub
		made := w.command(use, short, example, cobra.NoArgs, func(command *cobra.Command, _ []string) error {
			settings := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: w.namespace, Name: brakes.ConfigMap}}
			_, err := controllerutil.CreateOrPatch(command.Context(), w.api, settings, func() error {
				settings.Data = map[string]string{brakes.PausedKey: strconv.FormatBool(paused), brakes.ReasonKey: reason}
				return nil
			})
			switch {
			case apierrors.IsNotFound(err):
				return fmt.Errorf("nothing was changed: %w; %s", err, findTheHub)
			case err != nil:
				return fmt.Errorf("cannot write the ConfigMap %s/%s: %w", settings.Namespace, settings.Name, err)
			case w.isAbsent(command.Context()):
				// No failure, since this is how a hub is paused from its first start.
				say(command, "No hub has run in the namespace %s, so this holds only for one that starts there. If you meant another, %s.", w.namespace, findTheHub)
			default:
				say(command, "%s", done)
			}
			return nil
		})
		made.Flags().StringP("namespace", "n", "", "`namespace`, which has no effect: a pause holds for the whole hub")
		return made
	}
	pause := command("pause", "Stop the hub from starting installs, erasures, reclaims, removals and changes of power", `  rackwake pause --reason "wrong selector"`, true,
		"The hub is paused. What has begun goes on, and nothing else starts.")
	pause.Flags().StringVar(&reason, "reason", "", "`text` that waiting hosts show")
	return []*cobra.Command{pause, command("resume", "End a pause", "  rackwake resume", false, "The hub is not paused.")}
}

// isAbsent goes by what a hub leaves in its namespace, so a stopped one counts, as does one whose description the user may not read.
func (w *wholeHub) isAbsent(ctx context.Context) bool {
	if !apierrors.IsNotFound(w.api.Get(ctx, client.ObjectKey{Namespace: w.namespace, Name: fleet.HubConfigMap}, &corev1.ConfigMap{})) {
		return false
	}
	_, err := keyring.List(ctx, w.api, w.namespace)
	return err != nil
}
