package cli

import (
	"fmt"
	"strconv"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/rackwake/rackwake/internal/brakes"
)

func pauseCommands() []*cobra.Command {
	var reason string
	command := func(use, short, example string, paused bool, done string) *cobra.Command {
		var s scope
		return s.command(use, short, example, cobra.NoArgs, func(command *cobra.Command, _ []string) error {
			settings := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: hubNamespace(), Name: brakes.ConfigMap}}
			_, err := controllerutil.CreateOrPatch(command.Context(), s.api, settings, func() error {
				settings.Data = map[string]string{brakes.PausedKey: strconv.FormatBool(paused), brakes.ReasonKey: reason}
				return nil
			})
			if err != nil {
				return fmt.Errorf("cannot write the ConfigMap %s/%s: %w", settings.Namespace, settings.Name, err)
			}
			say(command, "%s", done)
			return nil
		})
	}
	pause := command("pause", "Stop the hub from starting installs, erasures, reclaims, removals and changes of power", `  rackwake pause --reason "wrong selector"`, true,
		"The hub is paused. What has begun goes on, and nothing else starts.")
	pause.Flags().StringVar(&reason, "reason", "", "`text` that waiting hosts show")
	return []*cobra.Command{pause, command("resume", "End a pause", "  rackwake resume", false, "The hub is not paused.")}
}
