package cli

import (
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/rackwake/rackwake/internal/kube"
)

func crdsCommand() *cobra.Command {
	return &cobra.Command{Use: "crds", Short: "Print the CRDs as YAML", Args: cobra.NoArgs, RunE: func(command *cobra.Command, _ []string) error {
		crds, err := kube.CRDs()
		if err != nil {
			return err
		}
		for _, crd := range crds {
			object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(crd)
			if err != nil {
				return err
			}
			delete(object, "status")
			text, err := yaml.Marshal(object)
			if err != nil {
				return err
			}
			if _, err := fmt.Fprintf(command.OutOrStdout(), "---\n%s", text); err != nil {
				return err
			}
		}
		return nil
	}}
}
