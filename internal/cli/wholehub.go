package cli

import (
	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// wholeHub holds the flags of a command that works on a hub in all its namespaces.
type wholeHub struct {
	connection
	namespace string
	api       client.Client
}

func (w *wholeHub) command(use, summary, example string, args cobra.PositionalArgs, run func(*cobra.Command, []string) error) *cobra.Command {
	command := &cobra.Command{Use: use, Short: summary, Example: example, Args: args, RunE: func(command *cobra.Command, args []string) (err error) {
		if w.api, _, err = w.client(); err != nil {
			return err
		}
		return run(command, args)
	}}
	w.addFlags(command.Flags())
	command.Flags().StringVar(&w.namespace, "hub-namespace", hubNamespace(), "`namespace` of the hub's keys")
	return command
}
