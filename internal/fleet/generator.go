package fleet

import (
	"context"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
)

func whyGenerator(ctx context.Context, c client.Reader, key client.ObjectKey, _ []*Host) (Explanation, error) {
	g := &ospv1.OpenStackConfigGenerator{}
	if err := c.Get(ctx, key, g); err != nil {
		return Explanation{}, err
	}
	now, in := g.Status.Conditions.Current(), " -n "+g.Namespace
	evidence := []string{now.Type + " (" + now.Reason + "): " + now.Message}
	switch {
	case now.Type == "":
		return blocked("No controller has looked at it.", nil, "rackwake doctor"), nil
	case now.Type == ospv1.StateFinished:
		return Explanation{Summary: "Nothing blocks it. " + now.Message}, nil
	case now.Reason == ospv1.ReasonWaitingNodesProvisioned || strings.HasPrefix(now.Message, "OpenStackControlPlane/"):
		return blocked("It waits for the overcloud's machines.", evidence,
			"kubectl get openstackcontrolplanes,openstackvmsets,openstackbaremetalsets"+in,
			kubectl(g, "patch", "osconfiggenerator", `--type merge -p '{"spec":{"debug":{"skipWaiting":true}}}'`)+"    # to generate without them"), nil
	case now.Reason == ospv1.ReasonEphemeralHeatLaunch && strings.HasPrefix(now.Message, "Waiting for a turn"):
		return Explanation{Summary: "It waits for its turn.", Evidence: evidence}, nil
	case now.Reason == ospv1.ReasonEphemeralHeatLaunch:
		return blocked("Its Job cannot start.", evidence, "kubectl get events"+in+" --field-selector type=Warning"), nil
	case now.Reason == ospv1.ReasonSecretMissing:
		return blocked("A Secret is missing or incomplete.", evidence, "kubectl get secret "+g.Spec.GitSecret+" "+ospv1.PasswordsSecret+in), nil
	case now.Reason == ospv1.ReasonConfigMapHashError || strings.Contains(now.Message, "there is no Heat"):
		return blocked("The hub lacks the templates or Heat.", evidence, "rackwake up --openstack-templates DIRECTORY --openstack-python PYTHON …"), nil
	case now.Type == ospv1.StateGenerating || now.Type == ospv1.StateInitializing:
		return Explanation{Summary: "A run is under way.", Evidence: evidence}, nil
	case now.Reason == ospv1.ReasonGitSyncError:
		return blocked("It cannot use the git repository.", evidence, "kubectl edit secret "+g.Spec.GitSecret+in), nil
	case now.Reason == ospv1.ReasonJobFailed || now.Reason == ospv1.ReasonCtlplaneExportFailed:
		return blocked("Its last run failed. It is tried again later, and at once when an input changes.", evidence, "kubectl edit configmap "+g.Spec.HeatEnvConfigMap+in), nil
	}
	return blocked("An input is missing or wrong.", evidence, kubectl(g, "edit", "osconfiggenerator", "")), nil
}
