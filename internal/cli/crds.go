package cli

import (
	"github.com/spf13/cobra"

	"github.com/rackwake/rackwake/internal/kube"
)

func crdsCommand() *cobra.Command {
	return &cobra.Command{Use: "crds", Short: "Print the CRDs as YAML", Example: "  rackwake crds | kubectl apply --server-side -f -", Args: cobra.NoArgs, RunE: func(command *cobra.Command, _ []string) error {
		crds, err := kube.CRDs()
		if err != nil {
			return err
		}
		for _, crd := range crds {
			if err := printObjects(command.OutOrStdout(), crd); err != nil {
				return err
			}
		}
		return nil
	}}
}
