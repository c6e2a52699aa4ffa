package fleet

import (
	"context"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
)

func explainGenerator(ctx context.Context, c client.Reader, key client.ObjectKey, _ []*Host) (Explanation, error) {
	g := &ospv1.OpenStackConfigGenerator{}
	err := c.Get(ctx, key, g)
	return whyGenerator(g), err
}

func whyGenerator(g *ospv1.OpenStackConfigGenerator) Explanation {
	now, in := g.Status.Conditions.Current(), " -n "+g.Namespace
	evidence := []string{now.Type + " (" + now.Reason + "): " + now.Message}
	says := func(text string) bool { return strings.Contains(now.Message, text) }
	ofPlane := strings.HasPrefix(now.Message, "OpenStackControlPlane/")
	warnings := "kubectl get events" + in + " --field-selector type=Warning"
	switch {
	case now.Type == "":
		return blocked("No controller has looked at it.", nil, "rackwake doctor")
	case now.Type == ospv1.StateFinished:
		return Explanation{Summary: "Nothing blocks it. " + now.Message}
	case now.Reason == ospv1.ReasonWaitingNodesProvisioned || ofPlane && says("starts no virtual machines"):
		return blocked("It waits for the overcloud's machines.", evidence,
			"kubectl get openstackcontrolplanes,openstackvmsets,openstackbaremetalsets"+in,
			kubectl(g, "patch", "osconfiggenerator", `--type merge -p '{"spec":{"debug":{"skipWaiting":true}}}'`)+"    # to generate without them")
	case now.Reason == ospv1.ReasonSecretMissing && says("gitSecret"):
		return blocked("A Secret is missing or incomplete.", evidence, "kubectl create secret generic "+g.Spec.GitSecret+" --from-literal git_url=URL --from-file git_ssh_identity=FILE"+in)
	case now.Reason == ospv1.ReasonSecretMissing || ofPlane && says(ospv1.PasswordsSecret):
		return blocked("A Secret is missing or incomplete.", evidence, "kubectl apply -f "+ospv1.PasswordsSecret+".yaml"+in+"    # from a backup; a control plane makes the first")
	case ofPlane && says("OpenStackNetConfig"):
		return blocked("Its networks are missing or wrong.", evidence, netConfigFix(now.Message)+in)
	case ofPlane:
		return blocked("Its control plane is not ready.", evidence, "kubectl edit openstackcontrolplane"+in)
	case now.Reason == ospv1.ReasonCtlPlaneNotFound:
		return blocked("Its namespace needs exactly one control plane.", evidence, "kubectl get openstackcontrolplanes"+in, "kubectl apply -f CONTROLPLANE.yaml"+in+"    # if there is none")
	case now.Reason == ospv1.ReasonEphemeralHeatLaunch && strings.HasPrefix(now.Message, "Waiting for a turn"):
		return Explanation{Summary: "It waits for its turn.", Evidence: evidence}
	case now.Reason == ospv1.ReasonEphemeralHeatLaunch:
		return blocked("Its Job cannot start.", evidence, warnings)
	case now.Reason == ospv1.ReasonJobFailed && (says("cannot make the Job") || says("cannot make the Secret") || says("(OOMKilled)")):
		return blocked("Its cluster refuses or ends its Job.", evidence, "kubectl describe resourcequota,limitrange"+in, warnings)
	case now.Reason == ospv1.ReasonConfigMapHashError || says("there is no Heat"):
		return blocked("The hub lacks the templates or Heat.", evidence, "rackwake up --openstack-templates DIRECTORY --openstack-python PYTHON …",
			kubectl(g, "patch", "osconfiggenerator", `--type merge -p '{"spec":{"imageURL":"IMAGE"}}'`)+"    # instead, for a hub on a cluster")
	case now.Type == ospv1.StateGenerating || now.Type == ospv1.StateInitializing:
		return Explanation{Summary: "A run is under way.", Evidence: evidence}
	case now.Reason == ospv1.ReasonGitSyncError:
		return blocked("It cannot use the git repository.", evidence, "kubectl edit secret "+g.Spec.GitSecret+in)
	case now.Reason == ospv1.ReasonJobFailed || now.Reason == ospv1.ReasonCtlplaneExportFailed:
		return blocked("Its last run failed. It is tried again later, and at once when an input changes.", evidence, "kubectl edit configmap "+g.Spec.HeatEnvConfigMap+in)
	case now.Type == ospv1.StateWaiting && (now.Reason == ospv1.ReasonConfigMapNotFound || now.Reason == ospv1.ReasonCAConfigMapMissing):
		return blocked("A ConfigMap is missing.", evidence, "kubectl create configmap NAME --from-file FILES"+in)
	}
	return blocked("An input is missing or wrong.", evidence, kubectl(g, "edit", "osconfiggenerator", ""))
}
