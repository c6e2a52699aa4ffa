package openstack_test

import (
	"crypto/ed25519"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/agent/agenttest"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/wire"
	"github.com/rackwake/rackwake/test/rig"
)

const (
	approvedCompute = "{metadata: {labels: {overcloud: compute}}, spec: {approved: true}}"
	markForDeletion = "metadata: {annotations: {" + ospv1.DeleteHostAnnotation + ": 'true'}}"
)

// addHostSet makes a set that installs a small image. More is further fields of its spec.
func (s *site) addHostSet(role string, count int, more string) {
	s.t.Helper()
	image := agenttest.Serve(s.t, agenttest.Image(s.t, 512))
	s.add(fmt.Sprintf(`{apiVersion: %s, kind: OpenStackBaremetalSet, metadata: {name: %s, annotations: {%s: "%s  disk.raw\n"}}, spec: {roleName: %s, count: %d, baseImageUrl: "%s",
		networks: [ctlplane, tenant], ctlplaneInterface: eth0, deploymentSSHSecret: ssh, bmhLabelSelector: {overcloud: compute}, %s}}`,
		ospv1.GroupVersion, strings.ToLower(role), ospv1.ImageDigestAnnotation, image.SHA256, role, count, image.URL, more))
}

func (s *site) addDeploymentKey() string {
	s.t.Helper()
	public := must.Get(ssh.NewPublicKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)).Public()))(s.t)
	key := strings.TrimSpace(string(ssh.MarshalAuthorizedKey(public)))
	s.add(fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: ssh}, stringData: {authorized_keys: "%s\r\n"}}`, key))
	return key
}

func (s *site) hostSetSays(name, reason string, parts ...string) *ospv1.OpenStackBaremetalSet {
	s.t.Helper()
	return await(s, name, func(set *ospv1.OpenStackBaremetalSet) bool {
		current := set.Status.Conditions.Current()
		for _, part := range parts {
			if !strings.Contains(current.Message, part) {
				return false
			}
		}
		return current.Reason == reason
	})
}

func (s *site) whyHostSet(name string) string {
	s.t.Helper()
	return must.Get(s.run("why", "osbmset/"+name, "-n", s.namespace, "--kubeconfig", s.KubeconfigPath()))(s.t)
}

func TestABaremetalSetInstallsTheHostsThatFit(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	lab := s.bootableInfraEnv()
	fit, late := s.simulate(lab, 0, approvedCompute), s.simulate(lab, 1, "metadata: {labels: {overcloud: compute}}")
	unfit := []*simulatedHost{
		s.simulate(lab, 2, "spec: {approved: true}"),
		s.simulate(lab, 3, approvedCompute, func(hardware *wire.Inventory) {
			hardware.Memory = wire.Memory{PhysicalBytes: 32 << 30, UsableBytes: 31 << 30}
		}),
		s.simulate(lab, 4, approvedCompute, func(hardware *wire.Inventory) { hardware.Disks = hardware.Disks[:1] }),
	}
	s.add(example(t, "netconfig.yaml"), `{apiVersion: v1, kind: Secret, metadata: {name: root}, stringData: {NodeRootPassword: "a: \"b\" #c\n"}}`)
	s.addHostSet("Compute", 2, "passwordSecret: root, hardwareReqs: {memReqs: {gbReq: {gb: 64}}, diskReqs: {gbReq: {gb: 1000}, ssdReq: {ssd: true}}}")
	s.hostSetSays("compute", ospv1.ReasonSecretMissing, "ssh does not exist")
	fit.staysUntouched(t)
	key := s.addDeploymentKey()
	set := s.hostSetSays("compute", ospv1.ReasonInsufficientHosts, "1 of its 2 hosts", "1 not approved", "1 with no disk that fits", "1 with the wrong amount of memory", "1 without the labels")
	if state := set.Status.ProvisioningStatus.State; state != "Insufficient availability" {
		t.Errorf("the state is %q", state)
	}
	must.Contain(t, s.whyHostSet("compute"), "0 of its 2 hosts", "1 not approved", "rackwake approve HOST")

	if told := s.operate("approve", "--dry-run", unfit[0].name, "-n", s.namespace); strings.Contains(told, "ERASES") {
		t.Errorf("for a host that the set does not select:\n%s", told)
	}
	must.Contain(t, s.operate("approve", late.name, "-n", s.namespace), "compute lacks hosts", "ERASES")
	for i, h := range []*simulatedHost{fit, late} {
		files, hardware := h.written(), must.Get(h.Inventory(t.Context()))(t)
		must.Contain(t, string(files["meta-data"]), fmt.Sprintf(`"local-hostname":"compute-%d"`, i))
		must.Contain(t, string(files["network-config"]), fmt.Sprintf(`"192.168.25.%d/24"`, 10+i), hardware.Interfaces[0].MACAddress, `"via": "192.168.25.1"`, `"dhcp4": false`)
		if hardware.Disks[0].Receipt != nil || hardware.Disks[1].Receipt == nil {
			t.Error("the image is not on the one disk that is large enough")
		}
	}
	var userData struct {
		Users []map[string]json.RawMessage `json:"users"`
	}
	must.Succeed(t, yaml.Unmarshal(await(s, "osbmset-compute", func(*corev1.Secret) bool { return true }).Data["userData"], &userData))
	must.Contain(t, fmt.Sprintf("%s", userData.Users), `name:"cloud-admin"`, `["`+key+`"]`, `plain_text_passwd:"a: \"b\" #c"`)

	fit.callHome()
	s.hostSetSays("compute", ospv1.ReasonInstalling, "waiting for compute-1 to")
	late.callHome()
	status := s.hostSetSays("compute", ospv1.ReasonProvisioned).Status
	if host := status.BaremetalHosts["compute-1"]; status.ProvisioningStatus.ReadyCount != 2 || host.HostRef != late.name || host.IPAddresses["tenant"] != "172.20.0.11/24" {
		t.Errorf("the status is %+v", status)
	}
	must.Contain(t, s.whyHostSet("compute"), "Nothing blocks it")
	for _, h := range unfit {
		h.staysUntouched(t)
	}
}

// provisionedSet returns the hosts compute-0 and up.
func (s *site) provisionedSet(lab wire.BootConfig, count int) (hosts []*simulatedHost) {
	s.t.Helper()
	s.add(example(s.t, "netconfig.yaml"))
	s.addDeploymentKey()
	s.addHostSet("Compute", count, "")
	for i := range count {
		hosts = append(hosts, s.simulate(lab, i, approvedCompute))
		hosts[i].callHome()
	}
	s.hostSetSays("compute", ospv1.ReasonProvisioned)
	return hosts
}

func (h *simulatedHost) isReleased() {
	h.site.t.Helper()
	await(h.site, h.name, func(a *v1beta1.Agent) bool {
		return a.Labels[ospv1.HostnameLabel]+a.Annotations[v1alpha1.InstallProfileAnnotation]+a.Annotations[ospv1.DeleteHostAnnotation]+a.Spec.Hostname == "" &&
			a.Status.DebugInfo.State == v1beta1.StateUnbindingPendingUserAction
	})
}

func (h *simulatedHost) staysInstalledAs(name string) {
	h.site.t.Helper()
	if a := h.agent(); a.Status.DebugInfo.State != v1beta1.StateInstalled || a.Labels[ospv1.HostnameLabel] != name || a.Annotations[v1alpha1.InstallProfileAnnotation] == "" {
		h.site.t.Errorf("%s is %s, with the labels %v", name, a.Status.DebugInfo.State, a.Labels)
	}
}

func TestScalingDownReleasesOnlyMarkedHosts(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	hosts := s.provisionedSet(s.bootableInfraEnv(), 3)
	s.edit(hosts[0].agent(), markForDeletion)
	set := await(s, "compute", func(set *ospv1.OpenStackBaremetalSet) bool {
		return set.Status.BaremetalHosts["compute-0"].AnnotatedForDeletion
	})
	hosts[0].staysInstalledAs("compute-0")

	s.edit(set, "spec: {count: 1}")
	hosts[0].isReleased()
	s.hostSetSays("compute", ospv1.ReasonHostsNotMarked, "has 2 hosts", "1 more")
	must.Contain(t, s.whyHostSet("compute"), "kubectl annotate agent", ospv1.DeleteHostAnnotation)
	hosts[1].staysInstalledAs("compute-1")
	hosts[2].staysInstalledAs("compute-2")
	s.edit(set, "spec: {count: 2}")
	s.hostSetSays("compute", ospv1.ReasonProvisioned)
	await(s, "ctlplane", func(net *ospv1.OpenStackNet) bool {
		return net.Status.Reservations["compute-0"] == ospv1.HostReservation{IP: "192.168.25.10", Deleted: true}
	})

	s.edit(set, "spec: {count: 3}")
	s.hostSetSays("compute", ospv1.ReasonInsufficientHosts, "1 not ready in discovery")
	hosts[0].bootDiscovery()
	hosts[0].callHome()
	if back := s.hostSetSays("compute", ospv1.ReasonProvisioned).Status.BaremetalHosts["compute-0"]; back.IPAddresses["ctlplane"] != "192.168.25.10/24" {
		t.Errorf("the host came back as %+v", back)
	}

	must.Succeed(t, s.Delete(t.Context(), set))
	for _, h := range hosts {
		h.isReleased()
	}
	for name, object := range map[string]client.Object{"compute": set, "osbmset-compute": &v1alpha1.InstallProfile{}} {
		eventually(t, name+" is gone", func() bool { return apierrors.IsNotFound(s.Get(t.Context(), s.key(name), object)) })
	}
	if objects := s.overcloudObjects(); len(objects.IPSets)+len(objects.Hosts("Compute")) > 0 {
		t.Errorf("%v are still reserved", objects.Hosts("Compute"))
	}
}

func TestAHostIsReplacedOnlyWhenAPersonSaysSo(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	lab := s.bootableInfraEnv()
	hosts := s.provisionedSet(lab, 2)
	spare := s.simulate(lab, 2, approvedCompute)

	// The Agents' labels are enough to rebuild the claims.
	set := s.hostSetSays("compute", ospv1.ReasonProvisioned)
	claims := set.Annotations[ospv1.ClaimsAnnotation]
	s.edit(set, "metadata: {annotations: {"+ospv1.ClaimsAnnotation+": null}}")
	await(s, "compute", func(set *ospv1.OpenStackBaremetalSet) bool {
		return claims != "" && set.Annotations[ospv1.ClaimsAnnotation] == claims
	})

	must.Succeed(t, s.Delete(t.Context(), hosts[0].agent()))
	s.hostSetSays("compute", ospv1.ReasonBaremetalHostNotFound, hosts[0].name, "listing compute-0")
	spare.staysUntouched(t)
	s.edit(set, "metadata: {annotations: {"+ospv1.DeleteHostsAnnotation+": compute-0}}")
	must.Contain(t, string(spare.written()["network-config"]), "192.168.25.10/24")
	spare.callHome()
	s.hostSetSays("compute", ospv1.ReasonProvisioned)

	s.edit(hosts[1].agent(), "metadata: {annotations: {"+v1alpha1.InstallProfileAnnotation+": null}}")
	s.hostSetSays("compute", ospv1.ReasonInstallFailed, "compute-1", "was unbound")
	if profile := hosts[1].agent().Annotations[v1alpha1.InstallProfileAnnotation]; profile != "" {
		t.Errorf("the host was bound to %s again", profile)
	}
	hosts[1].bootDiscovery()
	await(s, hosts[1].name, func(a *v1beta1.Agent) bool { return a.Status.DebugInfo.State == v1beta1.StateKnownUnbound })
	s.add(rig.ProfileManifest("web", "http://127.0.0.1:1/os", strings.Repeat("0", 64), "CloudInit", "None", ""))
	must.Contain(t, s.operate("bind", "compute-1", "--profile", "web", "--dry-run", "-n", s.namespace), "still compute-1 of", "that host's address", "ERASES a spare")
	if told := s.operate("bind", "compute-1", "--profile", "osbmset-compute", "--yes", "-n", s.namespace); strings.Contains(told, "address") {
		t.Error(told)
	}
	must.Contain(t, string(hosts[1].written()["network-config"]), "192.168.25.11/24")
	hosts[1].callHome()
	s.hostSetSays("compute", ospv1.ReasonProvisioned)

	s.edit(hosts[1].agent(), markForDeletion)
	must.Contain(t, s.operate("unbind", "compute-1", "--dry-run", "-n", s.namespace), "ERASES a spare")

	next := s.simulate(lab, 3, "{metadata: {annotations: {"+ospv1.DeleteHostAnnotation+": 'true'}}, spec: {approved: false}}")
	s.operate("replace", "compute-0", next.name, "--assume-off", "--yes", "-n", s.namespace)
	must.Contain(t, string(next.written()["network-config"]), "192.168.25.10/24")
	await(s, "compute", func(set *ospv1.OpenStackBaremetalSet) bool {
		return set.Status.BaremetalHosts["compute-0"].HostRef == next.name
	})
}

func TestTwoSetsNeverShareAHost(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	lab := s.bootableInfraEnv()
	hosts := []*simulatedHost{s.simulate(lab, 0, approvedCompute), s.simulate(lab, 1, approvedCompute)}
	s.add(example(t, "netconfig.yaml"))
	s.addHostSet("Compute", 1, "")
	s.addHostSet("Storage", 1, "")
	s.addDeploymentKey()
	for _, h := range hosts {
		h.callHome()
	}
	compute := s.hostSetSays("compute", ospv1.ReasonProvisioned).Status.BaremetalHosts["compute-0"]
	storage := s.hostSetSays("storage", ospv1.ReasonProvisioned).Status.BaremetalHosts["storage-0"]
	if compute.HostRef == storage.HostRef || compute.IPAddresses["ctlplane"] == storage.IPAddresses["ctlplane"] {
		t.Errorf("the hosts are %+v and %+v", compute, storage)
	}
}

func TestABaremetalSetNamesItsMistakes(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.addDeploymentKey()
	s.addHostSet("Compute", 0, "")
	s.hostSetSays("compute", ospv1.ReasonNetConfigNotFound)
	s.add(example(t, "netconfig.yaml"))
	set := s.hostSetSays("compute", ospv1.ReasonNoHostsRequested)
	digest := func(text string) string {
		return fmt.Sprintf("metadata: {annotations: {%s: '%s'}}", ospv1.ImageDigestAnnotation, text)
	}
	for _, step := range []struct{ edit, reason, says string }{
		{"spec: {count: 1}", ospv1.ReasonInsufficientHosts, "no other Agent"},
		{"spec: {networks: [tenant]}", ospv1.ReasonInvalidSpec, "add ctlplane"},
		{"spec: {networks: [ctlplane, tennant]}", ospv1.ReasonNetNotFound, `"tennant"`},
		{"spec: {networks: [ctlplane], count: 300}", ospv1.ReasonPoolExhausted, "subnet ctlplane"},
		{"spec: {count: 1, passwordSecret: ssh}", ospv1.ReasonInvalidSpec, "no key named NodeRootPassword"},
		{"spec: {passwordSecret: null, bootstrapDns: [ns1]}", ospv1.ReasonInvalidSpec, `"ns1" is not an IP address`},
		{digest("abc"), ospv1.ReasonInvalidSpec, "64 hex digits"},
		{"spec: {baseImageUrl: /srv/disk.qcow2}", ospv1.ReasonInvalidSpec, "baseImageUrl"},
	} {
		s.edit(set, step.edit)
		s.hostSetSays("compute", step.reason, step.says)
	}

	h := s.simulate(s.bootableInfraEnv(), 0, approvedCompute)
	image := agenttest.Serve(t, agenttest.Image(t, 512))
	s.edit(set, fmt.Sprintf("{%s, spec: {bootstrapDns: null, baseImageUrl: '%s'}}", digest(strings.Repeat("0", 64)), image.URL))
	s.hostSetSays("compute", ospv1.ReasonInstallFailed, "compute-0", image.SHA256)
	must.Contain(t, s.whyHostSet("compute"), "rackwake why "+h.name)
	s.edit(set, digest("sha256:"+strings.ToUpper(image.SHA256)))
	h.callHome()
	s.hostSetSays("compute", ospv1.ReasonProvisioned)
}

func TestASetThatWantsNoHostStillNamesABadDNSServer(t *testing.T) {
	t.Parallel()
	s, noImage := newSite(t), httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(noImage.Close)
	s.add(example(t, "netconfig.yaml"))
	s.addDeploymentKey()
	s.addHostSet("Compute", 1, "")
	set := s.hostSetSays("compute", ospv1.ReasonInsufficientHosts)
	// The host's disk stays unwritten, so the set goes on working out its network.
	s.edit(set, "spec: {baseImageUrl: '"+noImage.URL+"'}")
	await(s, "osbmset-compute", func(profile *v1alpha1.InstallProfile) bool { return profile.Spec.Image.URL == noImage.URL })
	h := s.simulate(s.bootableInfraEnv(), 0, approvedCompute)
	await(s, h.name, func(a *v1beta1.Agent) bool { return a.Annotations[v1alpha1.InstallProfileAnnotation] != "" })
	s.edit(set, "spec: {count: 0, bootstrapDns: [ns1]}")
	s.hostSetSays("compute", ospv1.ReasonInvalidSpec, `"ns1" is not an IP address`)
}

func TestAHostThatIsGivenUpIsNotTakenBack(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	lab := s.bootableInfraEnv()
	old := s.provisionedSet(lab, 1)[0]
	s.edit(old.agent(), "metadata: {annotations: {"+v1alpha1.InstallProfileAnnotation+": null}}")
	s.hostSetSays("compute", ospv1.ReasonInstallFailed, "to give it up")
	old.bootDiscovery()
	s.edit(await(s, old.name, func(a *v1beta1.Agent) bool { return a.Status.DebugInfo.State == v1beta1.StateKnownUnbound }), markForDeletion)
	s.hostSetSays("compute", ospv1.ReasonInsufficientHosts, "1 marked for deletion")

	spare := s.simulate(lab, 1, approvedCompute)
	spare.callHome()
	if got := s.hostSetSays("compute", ospv1.ReasonProvisioned).Status.BaremetalHosts["compute-0"].HostRef; got != spare.name {
		t.Errorf("compute-0 is %s", got)
	}
}
