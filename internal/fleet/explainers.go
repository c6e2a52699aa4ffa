package fleet

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	hcov1 "github.com/rackwake/rackwake/api/hco/v1"
)

// Explainer explains one kind that is not a host.
type Explainer struct {
	// Names are what people may call the kind. The first is shown.
	Names   []string
	Explain func(context.Context, client.Reader, client.ObjectKey, []*Host) (Explanation, error)
}

// Explainers lists them.
var Explainers = []Explainer{
	{[]string{"infraenv", "infraenvs"}, func(ctx context.Context, c client.Reader, key client.ObjectKey, hosts []*Host) (Explanation, error) {
		env := &v1beta1.InfraEnv{}
		err := c.Get(ctx, key, env)
		own := slices.DeleteFunc(slices.Clone(hosts), func(h *Host) bool {
			return h.Agent == nil || h.Agent.Namespace != env.Namespace || h.Record.InfraEnv != key.Name
		})
		return WhyInfraEnv(env, len(own)), err
	}},
	{[]string{"generator", "osconfiggenerator", "openstackconfiggenerator", "openstackconfiggenerators"}, explainGenerator},
	{[]string{"hco", "hyperconverged"}, func(ctx context.Context, c client.Reader, key client.ObjectKey, _ []*Host) (Explanation, error) {
		stack := &hcov1.HyperConverged{}
		err := c.Get(ctx, key, stack)
		return whyHyperConverged(stack), err
	}},
	{[]string{"osbmset", "osbmsets", "osbms", "openstackbaremetalset", "openstackbaremetalsets"}, explainBaremetalSet},
}
