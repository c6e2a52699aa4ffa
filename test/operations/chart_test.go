package operations_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/lab/cluster"
	"github.com/rackwake/rackwake/internal/lab/proc"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/testenv"
	"github.com/rackwake/rackwake/internal/version"
	"github.com/rackwake/rackwake/test/rig"
)

// podSettings returns the variables that the Deployment gives the hub in plain text.
func podSettings(t *testing.T, c *cluster.Cluster) (env []string) {
	t.Helper()
	deployment := must.Get(c.Client().AppsV1().Deployments(rig.HubNamespace).Get(t.Context(), "rackwake", metav1.GetOptions{}))(t)
	for _, variable := range deployment.Spec.Template.Spec.Containers[0].Env {
		if variable.ValueFrom == nil {
			env = append(env, variable.Name+"="+variable.Value)
		}
	}
	return env
}

// chartHub runs the hub as its pod would, but on free ports of loopback.
func chartHub(t *testing.T, c *cluster.Cluster, args []string, helmArgs ...string) *site {
	t.Helper()
	account := must.Get(rig.InstallChart(t.Context(), c, t.TempDir(), helmArgs...))(t)
	s := startHub(t, rig.Options{Kubeconfig: c.KubeconfigPath(), Account: account, Env: podSettings(t, c), Args: append(args, "--advertise", "127.0.0.1")})
	t.Cleanup(func() {
		for line := range strings.Lines(s.log()) {
			if strings.Contains(line, "forbidden") {
				t.Errorf("the chart's role lacks a right: %s", line)
			}
		}
	})
	return s
}

// as returns the site as a user with one of the chart's roles.
func (s *site) as(c *cluster.Cluster, role string) *site {
	s.t.Helper()
	rig.Kubectl(s.t, c.KubeconfigPath(), "", "create", "serviceaccount", role)
	user := *s.Hub
	user.Kubeconfig = must.Get(rig.AccountKubeconfig(s.t.Context(), c, s.t.TempDir(), "default", role))(s.t)
	return &site{&user, s.t}
}

func usersOf(roles ...string) (helmArgs []string) {
	for _, role := range roles {
		helmArgs = append(helmArgs, "--set-json", fmt.Sprintf(`users.%[1]s=[{"kind":"ServiceAccount","namespace":"default","name":%[1]q}]`, role))
	}
	return helmArgs
}

func TestChart(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	rig.Kubectl(t, c.KubeconfigPath(), "", "create", "namespace", rig.HubNamespace)
	rig.Kubectl(t, c.KubeconfigPath(), "", "label", "namespace", rig.HubNamespace, "pod-security.kubernetes.io/warn=restricted")
	must.Contain(t, rig.Kubectl(t, c.KubeconfigPath(), "", "apply", "--dry-run=server", "--warnings-as-errors", "-f", rig.Checkout("deploy/manifests.yaml")), "deployment.apps/rackwake")
	options := must.Get(rig.Helm(t.Context(), t.TempDir(), "template", rig.Checkout("deploy/chart"), "--namespace", rig.HubNamespace, "--set", "advertise=hub",
		"--set", "service.annotations.internal=true,nodeSelector.rack=7,service.ipFamilyPolicy=PreferDualStack,service.ipFamilies={IPv4}",
		"--set-json", `extraVolumes=[{"name":"ca","configMap":{"name":"site-ca"}}],extraVolumeMounts=[{"name":"ca","mountPath":"/ca"}]`))(t)
	must.Contain(t, rig.Kubectl(t, c.KubeconfigPath(), options, "apply", "--dry-run=server", "-oyaml", "-f-"), `internal: "true"`, `rack: "7"`, "ipFamilyPolicy: PreferDualStack", "name: site-ca", "mountPath: /ca")
	s := chartHub(t, c, nil, usersOf("admin", "approver", "viewer")...)
	if gone := rig.Kubectl(t, c.KubeconfigPath(), "", "delete", "--dry-run=client", "-oname", "-f", rig.Checkout("deploy/manifests.yaml"), "-l", "app.kubernetes.io/name=rackwake"); strings.Contains(gone, "namespace/") || !strings.Contains(gone, "deployment") {
		t.Errorf("the manual's way to uninstall deletes %s", gone)
	}
	installAsUsers(s, c)
	checkRights(t, c)
	revokeAHostsImage(s, c)
	runEveryController(s, c)

	// A release with other CRDs updates them under the same account.
	crd := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: "installprofiles.rackwake.dev"}}
	must.Succeed(t, s.Edit(t.Context(), crd, "metadata: {annotations: {rackwake.dev/crd-digest: older}}"))
	must.Succeed(t, s.Stop())
	must.Succeed(t, s.Resume(t.Context()))
	if must.Succeed(t, s.Get(t.Context(), client.ObjectKeyFromObject(crd), crd)); crd.Annotations["rackwake.dev/crd-digest"] == "older" {
		t.Error("the CRD was not updated")
	}

	// The API server takes the objects with every option on, and each setting is a flag.
	must.Get(rig.InstallChart(t.Context(), c, t.TempDir(), "--values", "testdata/values.yaml", "--set", "advertise=2001:db8::1"))(t)
	settings := strings.Join(podSettings(t, c), "\n")
	must.Contain(t, settings, "ADVERTISE=[2001:db8::1]:443", "MAX_INSTALLS=1000000", "MAX_RECLAIMS=0", "MAX_REMOVALS=3", "RECORD_STORE=s3://logs/hub", "TLS_CA=/etc/rackwake/tls/ca.crt", "HTTP_LISTEN=:8080")
	help := s.run("serve", "--help")
	for _, setting := range append(podSettings(t, c), "RACKWAKE_PEER_ADDRESS") {
		if name, ours := strings.CutPrefix(strings.Split(setting, "=")[0], "RACKWAKE_"); ours {
			must.Contain(t, help, "--"+strings.ReplaceAll(strings.ToLower(name), "_", "-")+" ")
		}
	}
}

func installAsUsers(s *site, c *cluster.Cluster) {
	t := s.t
	admin, approver, viewer := s.as(c, "admin"), s.as(c, "approver"), s.as(c, "viewer")
	s.furnish()
	fleet := must.Get(proc.StartLogged(admin.Command(t.Context(), "simulate", "--infraenv", namespace+"/lab", "--hosts", "3", "--disk-dir", t.TempDir()), filepath.Join(t.TempDir(), "log")))(t)
	t.Cleanup(fleet.Kill)
	var agents v1beta1.AgentList
	eventually(t, "three hosts have registered", func() bool { return s.List(t.Context(), &agents) == nil && len(agents.Items) == 3 })
	for i, agent := range agents.Items {
		await(s, agent.Name, func(a *v1beta1.Agent) bool { return a.Status.DebugInfo.State == v1beta1.StateKnownUnbound })
		install := []string{"install", agent.Name, "-n", namespace, "--profile", "os", "--yes"}
		viewer.refuses("forbidden", install...)
		[]*site{admin, approver}[i%2].run(install...)
		viewer.run("wait", agent.Name, "-n", namespace)
		await(s, agent.Name, func(a *v1beta1.Agent) bool { return a.Status.DebugInfo.State == v1beta1.StateInstalled })
	}
	must.Contain(t, viewer.run("events", agents.Items[0].Name, "-n", namespace), "Writing")
	must.Contain(t, rig.Kubectl(t, c.KubeconfigPath(), "", "get", "events", "-n", namespace), "WritingDisk")
	must.Contain(t, string(s.fetch(s.imageOtherThan("").Status.ISODownloadURL).Body), "CD001")
	restoreAs(admin, s, c)
}

func checkRights(t *testing.T, c *cluster.Cluster) {
	const hub, osp = rig.HubNamespace + ":rackwake", "osp-director.openstack.org/"
	for line, want := range map[string]bool{
		hub + " delete coordination.k8s.io/leases rackwake-system":            true,
		hub + " update coordination.k8s.io/leases kube-system":                false,
		hub + " create /pods rackwake-system":                                 false,
		hub + " patch /nodes":                                                 false,
		hub + " create rbac.authorization.k8s.io/clusterrolebindings":         false,
		hub + " update apiextensions.k8s.io/customresourcedefinitions":        false,
		hub + " create agent-install.openshift.io/infraenvs site":             false,
		"default:admin update /configmaps rackwake-system":                    true,
		"default:admin delete metal3.io/baremetalhosts site":                  true,
		"default:approver get /secrets site":                                  false,
		"default:approver update /configmaps rackwake-system":                 false,
		"default:approver delete agent-install.openshift.io/agents site":      false,
		"default:approver patch rackwake.dev/installprofiles site":            false,
		"default:viewer list /secrets rackwake-system":                        false,
		"default:viewer watch hco.kubevirt.io/hyperconvergeds site":           true,
		"default:viewer patch agent-install.openshift.io/infraenvs site":      false,
		"default:viewer list " + osp + "openstackconfiggenerators site":       true,
		"default:viewer list " + osp + "openstackconfigversions site":         false,
		"default:approver get " + osp + "openstackconfigversions site":        false,
		"default:admin list " + osp + "openstackconfigversions site":          true,
		"default:stranger list agent-install.openshift.io/agents site":        false,
		"default:approver patch agent-install.openshift.io/agents everywhere": true,
	} {
		fields := append(strings.Fields(line), "")
		group, resource, _ := strings.Cut(fields[2], "/")
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User: "system:serviceaccount:" + fields[0], Groups: []string{"system:authenticated"},
			ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: fields[1], Group: group, Resource: resource, Namespace: fields[3]},
		}}
		if got := must.Get(c.Client().AuthorizationV1().SubjectAccessReviews().Create(t.Context(), review, metav1.CreateOptions{}))(t).Status.Allowed; got != want {
			t.Errorf("%s: allowed is %v", line, got)
		}
	}
}

func revokeAHostsImage(s *site, c *cluster.Cluster) {
	s.add(`
apiVersion: metal3.io/v1alpha1
kind: PreprovisioningImage
metadata: {name: own, labels: {infraenvs.agent-install.openshift.io: lab}}
spec: {architecture: x86_64, acceptFormats: [iso]}`)
	url := func() string {
		return rig.Kubectl(s.t, c.KubeconfigPath(), "", "get", "ppimg/own", "-n", namespace, "-o", "jsonpath={.status.imageUrl}")
	}
	var leaked string
	eventually(s.t, "the host's image is ready", func() bool { leaked = url(); return leaked != "" })
	rig.Kubectl(s.t, c.KubeconfigPath(), "", "annotate", "--overwrite", "infraenv/lab", "-n", namespace, "rackwake.dev/id=after-the-leak")
	eventually(s.t, "the host's image is replaced", func() bool { return url() != leaked })
}

// restoreAs brings back an owner reference as Metal3 makes them.
func restoreAs(admin, s *site, c *cluster.Cluster) {
	file := filepath.Join(s.t.TempDir(), "hub.backup")
	s.add(`{apiVersion: v1, kind: ConfigMap, metadata: {name: owned, ownerReferences: [
		{apiVersion: agent-install.openshift.io/v1beta1, kind: InfraEnv, name: lab, uid: "` + string(s.imageOtherThan("").UID) + `", blockOwnerDeletion: true}]}}`)
	admin.run("backup", file)
	rig.Kubectl(s.t, c.KubeconfigPath(), "", "delete", "configmap/owned", "-n", namespace)
	admin.run("restore", file)
	must.Contain(s.t, rig.Kubectl(s.t, c.KubeconfigPath(), "", "get", "configmap/owned", "-n", namespace, "-oyaml"), "blockOwnerDeletion: true")
}

// runEveryController takes an object of each kind from its first status to its deletion.
func runEveryController(s *site, c *cluster.Cluster) {
	t := s.t
	s.add(rig.ClusterManifests("edge", c.Kubeconfig()), `
apiVersion: agent-install.openshift.io/v1beta1
kind: AgentClassification
metadata: {name: any}
spec: {labelKey: size, labelValue: any, query: "true"}
---
apiVersion: rackwake.dev/v1alpha1
kind: BaseImage
metadata: {name: absent}
spec: {architecture: x86_64, version: "1", iso: {url: "http://127.0.0.1:1/a.iso", sha256: `+strings.Repeat("a", 64)+`}}
---
apiVersion: metal3.io/v1alpha1
kind: BareMetalHost
metadata: {name: machine, labels: {infraenvs.agent-install.openshift.io: lab}}
spec: {online: false, bootMACAddress: "52:54:00:00:00:01"}
---
apiVersion: hco.kubevirt.io/v1
kind: HyperConverged
metadata: {name: kubevirt-hyperconverged}
spec: {}`)
	const kinds = "hyperconvergeds,baremetalhosts,preprovisioningimages,baseimages,agentclassifications,agentclusterinstalls,clusterdeployments,agents,infraenvs"
	eventually(t, "every object has a status", func() bool {
		return !strings.Contains(rig.Kubectl(t, c.KubeconfigPath(), "", "get", kinds, "-n", namespace, "-o", `jsonpath={range .items[*]}<{.status}>{end}`), "<>")
	})
	if all := rig.Kubectl(t, c.KubeconfigPath(), "", "get", kinds, "-n", namespace, "-o", "yaml"); strings.Contains(all, "forbidden") {
		t.Errorf("a status tells of a right that is lacking:\n%s", all)
	}
	rig.Kubectl(t, c.KubeconfigPath(), "", "delete", kinds, "--all", "-n", namespace, "--timeout", patience.String())
}

func TestChartNamesBadValues(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "helm")
	render := func(values string) (string, error) {
		return rig.Helm(t.Context(), t.TempDir(), "template", rig.Checkout("deploy/chart"), "--set", values)
	}
	for values, says := range map[string]string{
		"replicas=1":                         "set advertise",
		"advertise=https://hub":              "no scheme",
		"advertise=hub:8443":                 "the port is service.port",
		"advertise=hub,replica=3":            "replica",
		"advertise=hub,service.httpPort=80":  "from 1024 up",
		"advertise=hub,records.store=bucket": "records/store",
		"advertise=hub,records.store=s3://a": "needs records.s3Endpoint",
	} {
		if out, err := render(values); err == nil || !strings.Contains(out, says) {
			t.Errorf("%s: %v\n%s", values, err, out)
		}
	}
	must.Contain(t, must.Get(render("advertise=hub,serviceMonitor.enabled=true"))(t), "kind: ServiceMonitor", `"localhost/rackwake:`+version.Version+`"`)
}
