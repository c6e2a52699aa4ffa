package hub_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	hivev1 "github.com/rackwake/rackwake/api/hive/v1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/agent/sim"
	"github.com/rackwake/rackwake/internal/bmc/bmctest"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/ignition"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/netconfig"
	"github.com/rackwake/rackwake/internal/wire"
)

func TestSecondSiteImportBindsOnlyNewRowsAndDropsNothing(t *testing.T) {
	s := newSite(t)
	const key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f"
	keys := filepath.Join(t.TempDir(), "keys")
	must.Succeed(t, os.WriteFile(keys, []byte(key), 0o600))
	spare, added := s.server(0, bmctest.Quirks{}), s.server(1, bmctest.Quirks{})
	s.importSite([]*server{spare}, "--ssh-key", keys, "--discover-macs")
	mac := spare.says().Spec.BootMACAddress
	s.prints(0, "site import "+s.sheet(bmctest.Password, spare, added)+" --insecure-bmc --apply --profile os --cluster edge", "binding of 1 host", spare.name)
	kept, fresh := spare.says(), added.says()
	for _, name := range []string{metal3.ClusterAnnotation, v1alpha1.InstallProfileAnnotation} {
		if _, bound := kept.Annotations[name]; bound || fresh.Annotations[name] == "" {
			t.Errorf("the old row has %v, and the new one %v", kept.Annotations, fresh.Annotations)
		}
	}
	if env := await(s, "site", func(*v1beta1.InfraEnv) bool { return true }); env.Spec.SSHAuthorizedKey != key || mac == "" || kept.Spec.BootMACAddress != mac {
		t.Errorf("the key is %q, and the MAC %q is now %q", env.Spec.SSHAuthorizedKey, mac, kept.Spec.BootMACAddress)
	}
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
	macs, sparesMACs := host.MACs(new(sim.Inventory(s.namespace, 0))), host.MACs(new(sim.Inventory(s.namespace, 1)))
	s.addNetwork("front", "site", macs[0], "10.4.0.7", 1)
	s.addNetwork("storage", "site", macs[1], "10.9.0.7", 2)
	s.addNetwork("unselected", "other", macs[0], "10.5.0.7", 3)
	s.addNetwork("spare-a", "site", sparesMACs[0], "10.4.0.8", 4)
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

	s.prints(0, "replace "+dead.name+" "+spare.name+" --yes", "front, storage to the cards "+sparesMACs[0]+", "+sparesMACs[1])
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
	s.prints(0, importing+" --from-context hub --base-domain example.test", "https://127.0.0.1:1")
	deployment := func() *hivev1.ClusterDeployment {
		return await(s, "edge", func(*hivev1.ClusterDeployment) bool { return true })
	}
	s.edit(deployment(), "spec: {clusterName: real, clusterMetadata: {clusterID: a, infraID: b, adminKubeconfigSecretRef: {name: access}}}")
	s.prints(0, importing+" --from-context edge", "https://127.0.0.1:2")
	var secret corev1.Secret
	must.Succeed(t, s.Get(t.Context(), client.ObjectKey{Namespace: s.namespace, Name: "access"}, &secret))
	must.Contain(t, string(secret.Data["kubeconfig"]), "https://127.0.0.1:2")
	if spec := deployment().Spec; spec.BaseDomain != "example.test" || spec.ClusterName != "real" {
		t.Errorf("the cluster is now %s.%s", spec.ClusterName, spec.BaseDomain)
	}
}
