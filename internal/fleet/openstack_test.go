package fleet

import (
	"strings"
	"testing"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
)

func TestAGeneratorsFixFitsItsCause(t *testing.T) {
	const plane = "OpenStackControlPlane/a is not provisioned: "
	for _, c := range [][4]string{
		{"Waiting", "ConfigMapNotFound", plane + "OpenStackVMSet/b: the role B has its addresses, but Rackwake starts no virtual machines", "skipWaiting"},
		{"Waiting", "ConfigMapNotFound", plane + "there is no OpenStackNetConfig in this namespace", "apply -f NETCONFIG.yaml"},
		{"Error", "RenderEnvFilesError", plane + "OpenStackNetConfig/n: a subnet is wrong", "edit osnetconfig"},
		{"Error", "RenderEnvFilesError", plane + "both OpenStackNetConfig/n and OpenStackNetConfig/m exist", "delete osnetconfig"},
		{"Waiting", "ConfigMapNotFound", plane + "Secret/tripleo-passwords no longer has A", "from a backup"},
		{"Error", "RenderEnvFilesError", plane + "the release is not known", "edit openstackcontrolplane"},
		{"Error", ospv1.ReasonCtlPlaneNotFound, "there is none", "CONTROLPLANE.yaml"},
		{"Waiting", ospv1.ReasonSecretMissing, "it does not exist (gitSecret)", "git_url=URL"},
		{"Waiting", ospv1.ReasonCAConfigMapMissing, "it does not exist", "create configmap"},
		{"Waiting", ospv1.ReasonEphemeralHeatLaunch, "the pod cannot be scheduled", "get events"},
		{"Error", ospv1.ReasonJobFailed, "cannot make the Job a: exceeded quota", "resourcequota"},
		{"Error", ospv1.ReasonJobFailed, "Parameter 'Delay' is invalid", "edit configmap"},
	} {
		g := &ospv1.OpenStackConfigGenerator{}
		g.Status.Conditions = ospv1.Conditions{{Type: c[0], Status: "True", Reason: c[1], Message: c[2]}}
		if fixes := strings.Join(whyGenerator(g).Fixes, "\n"); !strings.Contains(fixes, c[3]) || c[3] != "skipWaiting" && strings.Contains(fixes, "skipWaiting") {
			t.Errorf("%q gives:\n%s", c[2], fixes)
		}
	}
}

func TestASetsFixFitsItsCauseAndTellsWhatItErases(t *testing.T) {
	for _, c := range [][3]string{
		{"InvalidSpec", "the annotation " + ospv1.ImageDigestAnnotation + " does not hold the image's digest", "ERASES"},
		{ospv1.ReasonBaremetalHostNotFound, "compute-1 is gone", "ERASED"},
		{"InvalidSpec", "OpenStackNetConfig/n: a subnet is wrong", "edit osnetconfig"},
		{"InvalidSpec", "the Secret keys has no key named authorized_keys", "create secret"},
		{"InvalidSpec", "baseImageUrl is not a URL", "edit osbmset"},
	} {
		if fixes := baremetalSetFixes(&ospv1.OpenStackBaremetalSet{}, c[0], c[1]); !strings.Contains(fixes[0], c[2]) {
			t.Errorf("%q gives %q", c[1], fixes)
		}
	}
}
