package hub_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	hivev1 "github.com/rackwake/rackwake/api/hive/v1"
	hiveext "github.com/rackwake/rackwake/api/hiveextensions/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/agent/sim"
	"github.com/rackwake/rackwake/internal/bmc/bmctest"
	"github.com/rackwake/rackwake/internal/ignition"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/netconfig"
	"github.com/rackwake/rackwake/internal/wire"
	"github.com/rackwake/rackwake/test/rig"
)

func TestSecondSiteImportKeepsEveryDecisionAndDropsNothing(t *testing.T) {
	s := newSite(t)
	s.profile("os", "None", "")
	keys := filepath.Join(t.TempDir(), "keys")
	must.Succeed(t, os.WriteFile(keys, []byte(sshKey), 0o600))
	bound, undecided := s.server(0, bmctest.Quirks{}), s.server(1, bmctest.Quirks{})
	s.importSite([]*server{bound, undecided}, "--ssh-key", keys, "--discover-macs")
	m, mac := bound.run(), bound.says().Spec.BootMACAddress
	m.await(func(a *v1beta1.Agent) bool { return a.Spec.Approved })
	s.prints(0, "bind "+bound.name+" --profile os --yes")
	again := "site import " + s.sheet(bmctest.Password, bound, undecided) + " --insecure-bmc --apply"
	s.prints(0, again+" --cluster edge", "binding of 1 host", bound.name)
	kept, fresh := bound.says(), undecided.says()
	if _, moved := kept.Annotations[metal3.ClusterAnnotation]; moved || fresh.Annotations[metal3.ClusterAnnotation] == "" {
		t.Errorf("the bound host has %v, and the other %v", kept.Annotations, fresh.Annotations)
	}
	s.prints(0, again+" --cluster core --profile os", "binding of 2 hosts")
	if now := undecided.says().Annotations; now[v1alpha1.InstallProfileAnnotation] != "" || now[metal3.ClusterAnnotation] != fresh.Annotations[metal3.ClusterAnnotation] {
		t.Errorf("a host that has not appeared now has %v", now)
	}
	running, added := s.boot(s.infraEnv("lab", ""), 2), s.server(2, bmctest.Quirks{})
	running.install("os")
	running.bootFiles()
	s.prints(0, "site import "+s.sheet(bmctest.Password, added)+" --insecure-bmc --apply --discover-macs --cluster edge", "binding of 1 host", added.name)
	s.add(rig.ClusterManifests("fixed", nil))
	nameless, named := s.boot(s.infraEnv("fixed", "clusterRef: {name: fixed}"), 3), s.server(3, bmctest.Quirks{})
	s.importSite([]*server{named}, "--discover-macs", "--name", "fixed")
	nameless.await(func(a *v1beta1.Agent) bool { return a.Spec.Hostname == named.name })
	storedKey := func() string {
		return await(s, "site", func(*v1beta1.InfraEnv) bool { return true }).Spec.SSHAuthorizedKey
	}
	if storedKey() != sshKey || mac == "" || kept.Spec.BootMACAddress != mac {
		t.Errorf("the key is %q, and the MAC %q is now %q", storedKey(), mac, kept.Spec.BootMACAddress)
	}
	must.Succeed(t, os.WriteFile(keys, nil, 0o600))
	if s.prints(0, again+" --ssh-key "+keys); storedKey() != "" {
		t.Error("an empty file revoked no key")
	}
}

func TestARowThatNamesNoMachineDoesNotRebindAnInstalledOne(t *testing.T) {
	s := newSite(t)
	s.profile("os", "None", "")
	running := s.boot(s.infraEnv("lab", ""), 0)
	running.install("os")
	running.bootFiles()
	running.edit("metadata: {labels: {" + v1beta1.BareMetalHostLabel + ": gone}}")
	installed, fresh, silent := s.server(0, bmctest.Quirks{}), s.server(1, bmctest.Quirks{}), s.server(2, bmctest.Quirks{})
	silent.Close()
	s.prints(0, "site import "+s.sheet(bmctest.Password, installed, fresh, silent)+" --insecure-bmc --apply --cluster edge",
		"binding of 1 host, such as "+installed.name, "does not bind or name 1 host, such as "+silent.name)
	for row, want := range map[*server]bool{installed: false, fresh: true, silent: false} {
		if notes := row.says().Annotations; (notes[metal3.ClusterAnnotation] != "") != want || (notes[metal3.HostnameAnnotation] != "") != want {
			t.Errorf("%s has %v", row.name, notes)
		}
	}
}

func TestSiteImportKeepsAnInfraEnvsHostsAndSelector(t *testing.T) {
	s := newSite(t)
	s.infraEnv("rack-1", "nmStateConfigLabelSelector: {matchLabels: {rack: one}}")
	v := s.server(0, bmctest.Quirks{})
	importing := "site import " + s.sheet(bmctest.Password, v) + " --insecure-bmc --apply --discover-macs --vlan 7"
	s.prints(0, importing+" --name rack-1")
	env, network := await(s, "rack-1", func(*v1beta1.InfraEnv) bool { return true }), await(s, v.name, func(*v1beta1.NMStateConfig) bool { return true })
	if selector := env.Spec.NMStateConfigLabelSelector.MatchLabels; fmt.Sprint(selector) != "map[rack:one]" || network.Labels["rack"] != "one" {
		t.Errorf("the selector is %v, and the network has %v", selector, network.Labels)
	}
	s.prints(1, importing, "is in the InfraEnv rack-1", "--name")
	if out := s.prints(0, importing+" --name rack-1"); strings.Contains(out, "Warning") {
		t.Errorf("an equal import says %s", out)
	}
	s.prints(0, importing+" --name rack-1 --vlan 8", "replaces the network of 1 host")
}

// addNetwork gives a card a static address. The card is known by its identifier alone, in a spelling of its own.
func (s *site) addNetwork(name, label, mac, address string, filler int) {
	s.t.Helper()
	s.add(fmt.Sprintf(`{apiVersion: agent-install.openshift.io/v1beta1, kind: NMStateConfig, metadata: {name: %s, labels: {%s: %s}},
		spec: {interfaces: [{name: filler, macAddress: "02:00:00:00:00:%02d"}], config: {interfaces: [
		  {name: %[1]s, type: ethernet, identifier: mac-address, mac-address: %[5]s, ipv4: {address: [{ip: %s, prefix-length: 24}]}}]}}}`,
		name, v1beta1.InfraEnvLabel, label, filler, strings.ToUpper(strings.ReplaceAll(mac, ":", "-")), address))
}

func TestEveryNetworkOfAHostReachesItsImageItsInstallAndItsSpare(t *testing.T) {
	s := newSite(t)
	s.profile("os", "None", "")
	dead, spare := s.server(0, bmctest.Quirks{}), s.server(1, bmctest.Quirks{})
	cards := func(number int) []string {
		nics := sim.Inventory(s.namespace, number).Interfaces
		return []string{nics[0].MACAddress, nics[1].MACAddress}
	}
	macs, sparesMACs := cards(0), cards(1)
	s.addNetwork("front", "site", macs[0], "10.4.0.7", 1)
	s.addNetwork("storage", "site", macs[1], "10.9.0.7", 2)
	s.addNetwork("unselected", "other", macs[0], "10.5.0.7", 3)
	s.addNetwork("spare-z", "site", sparesMACs[0], "10.4.0.8", 4)
	s.addNetwork("spare-b", "site", sparesMACs[1], "10.9.0.8", 5)
	s.importSite([]*server{dead, spare}, "--discover-macs")
	old, fresh := dead.run(), spare.run()
	carried := must.Get(ignition.FileIn(s.fetch(ignitionURL(dead.Seen().Image)).Body, wire.NetworkPath))(t)
	if networks := must.Get(netconfig.Decode(carried))(t); len(networks) != 2 {
		t.Errorf("the host's image has %d networks", len(networks))
	}
	fresh.await(func(a *v1beta1.Agent) bool {
		return a.Spec.Approved && a.Status.DebugInfo.State == v1beta1.StateKnownUnbound
	})
	old.install("os")
	must.Contain(t, string(old.bootFiles()["network-config"]), "10.4.0.7/24", "10.9.0.7/24")

	s.prints(0, "replace "+dead.name+" "+spare.name+" --yes", "front, storage", "eth0 to eth0 ("+sparesMACs[0], "eth1 to eth1 ("+sparesMACs[1])
	moved := string(fresh.bootFiles()["network-config"])
	if must.Contain(t, moved, "10.4.0.7/24", "10.9.0.7/24", sparesMACs[0], sparesMACs[1]); strings.Contains(moved, ".0.8/") || strings.Contains(moved, "10.5.") {
		t.Errorf("the spare gets %s", moved)
	}
}

func TestClusterImportTakesTheRightContextAndRenewsInPlace(t *testing.T) {
	s, path := newSite(t), filepath.Join(t.TempDir(), "kubeconfig")
	must.Succeed(t, os.WriteFile(path, []byte(`{kind: Config, apiVersion: v1, current-context: hub,
  contexts: [{name: hub, context: {cluster: hub}}, {name: edge, context: {cluster: edge}}],
  clusters: [{name: hub, cluster: {server: "https://127.0.0.1:1"}}, {name: edge, cluster: {server: "https://127.0.0.1:2"}}]}`), 0o600))
	importing := "cluster import edge --from-kubeconfig " + path
	s.prints(1, importing, `current context is "hub"`, "--from-context")
	s.prints(1, importing+" --from-context core", `no context "core"`)
	s.prints(0, importing+" --from-context hub --base-domain example.test --profile node", "https://127.0.0.1:1")
	deployment := func() *hivev1.ClusterDeployment {
		return await(s, "edge", func(*hivev1.ClusterDeployment) bool { return true })
	}
	s.edit(deployment(), "spec: {clusterName: real, clusterMetadata: {clusterID: a, infraID: b, adminKubeconfigSecretRef: {name: access}}}")
	install := func() *hiveext.AgentClusterInstall {
		return await(s, "edge", func(*hiveext.AgentClusterInstall) bool { return true })
	}
	s.edit(install(), "spec: {provisionRequirements: {controlPlaneAgents: 1}}")
	s.prints(0, importing+" --from-context edge", "https://127.0.0.1:2")
	var secret corev1.Secret
	must.Succeed(t, s.Get(t.Context(), client.ObjectKey{Namespace: s.namespace, Name: "access"}, &secret))
	must.Contain(t, string(secret.Data["kubeconfig"]), "https://127.0.0.1:2")
	if spec := deployment().Spec; spec.BaseDomain != "example.test" || spec.ClusterName != "real" || install().Spec.ProvisionRequirements.ControlPlaneAgents != 1 {
		t.Errorf("the cluster is now %s.%s, with %+v", spec.ClusterName, spec.BaseDomain, install().Spec.ProvisionRequirements)
	}
	kept := deployment().Annotations[v1alpha1.InstallProfileAnnotation]
	if s.prints(0, importing+" --from-context edge --profile="); kept != "node" || deployment().Annotations[v1alpha1.InstallProfileAnnotation] != "" {
		t.Errorf("a renewal left the profile %q, and an empty flag %v", kept, deployment().Annotations)
	}
}

func TestImportedBondKeepsTheMACOfItsLease(t *testing.T) {
	s := newSite(t)
	s.profile("os", "None", "")
	v := s.server(0, bmctest.Quirks{})
	s.importSite([]*server{v}, "--discover-macs", "--bond", "active-backup", "--profile", "os")
	v.says(metal3.ReasonMediaMounted)
	m := s.boot(bootable(v.Seen().Image), 0, func(i *wire.Inventory) {
		i.Interfaces = append(i.Interfaces, wire.Interface{Name: "bond0", Kind: "bond", MACAddress: i.Interfaces[1].MACAddress})
	})
	var network struct {
		Bonds map[string]struct{ MACAddress string }
	}
	if must.Succeed(t, json.Unmarshal(m.bootFiles()["network-config"], &network)); network.Bonds["bond0"].MACAddress != m.inventory.Interfaces[1].MACAddress {
		t.Errorf("the bonds are %v", network.Bonds)
	}
}
