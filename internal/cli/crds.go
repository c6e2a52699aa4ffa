package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/rackwake/rackwake/internal/kube"
)

func crdsCommand() *cobra.Command {
	return &cobra.Command{
		Use: "crds [GROUP]", Short: "Print the CRDs as YAML, or those of one API group",
		Example: "  rackwake crds | kubectl apply --server-side -f -", Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, groups []string) error {
			crds, err := kube.CRDs()
			if err != nil {
				return err
			}
			crds = slices.DeleteFunc(crds, func(crd *apiextensionsv1.CustomResourceDefinition) bool {
				return len(groups) > 0 && crd.Spec.Group != groups[0]
			})
			if len(crds) == 0 {
				return fmt.Errorf("no CRD is of the group %.80q; name one such as metal3.io, or none for all", groups[0])
			}
			for _, crd := range crds {
				if err := printObjects(command.OutOrStdout(), crd); err != nil {
					return err
				}
			}
			return nil
		},
	}
}
