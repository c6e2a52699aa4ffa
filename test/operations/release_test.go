package operations_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/internal/agent/sim"
	"github.com/rackwake/rackwake/internal/bmc/bmctest"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/rack"
	"github.com/rackwake/rackwake/test/rig"
)

// recordRelease stores a hub with one installed host, one whose Agent is lost, and the objects of stored.yaml.
func recordRelease(t *testing.T, dir string) {
	s := startHub(t, rig.Options{})
	env := s.furnish()
	config, image := s.bootConfig(env), s.mount(env)
	m := s.newMachine(config, 0).boot()
	m.install()
	objects := must.Get(rig.Objects(namespace, string(must.Get(os.ReadFile("testdata/stored.yaml"))(t))))(t)
	for _, object := range objects {
		must.Succeed(t, s.Create(t.Context(), object))
	}
	objects = append(objects, s.givenToTheOvercloud()...)
	stored := facts{
		CA: config.HubCA, ImagePath: must.Get(url.Parse(image.url))(t).Path, ImageDigest: fmt.Sprintf("%x", sha256.Sum256(image.content)),
		Installed: map[string]string{m.name: m.record().Attempt.ID}, Objects: objects, Racked: s.rackAndLose(s.newMachine(config, 2)),
	}
	s.run("backup", filepath.Join(dir, "hub.backup"))
	must.Succeed(t, s.Stop())
	must.Succeed(t, os.WriteFile(filepath.Join(s.Dir, "discovery.iso"), must.Get(os.ReadFile(builtInISO))(t), 0o600))
	runTar(t, "-C", s.Dir, "--sparse", "--owner=0", "--group=0", "--exclude=data/kubeconfig", "--exclude=data/api/port", "-czf", filepath.Join(dir, "files.tar.gz"), "data", "discovery.iso")
	must.Succeed(t, s.Resume(t.Context()))
	stored.Conversation = s.recordConversation(config, 1)
	must.Succeed(t, os.WriteFile(filepath.Join(dir, "facts.json"), must.Get(json.MarshalIndent(stored, "", " "))(t), 0o600))
}

// rackAndLose leaves an installed machine of which only its BareMetalHost knows. That is detached, so that no later hub calls its BMC's port.
func (s *site) rackAndLose(m *machine) map[string]rack.Record {
	m.boot().install()
	inventory := sim.Inventory(namespace, 2)
	server := bmctest.Start(s.t, bmctest.Hardware{Serial: inventory.SystemVendor.SerialNumber, UUID: inventory.SystemVendor.UUID, MACs: host.MACs(&inventory)}, bmctest.Quirks{})
	s.add(fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: racked}, stringData: {username: %q, password: %q}}`, bmctest.Username, bmctest.Password),
		fmt.Sprintf(`{apiVersion: metal3.io/v1alpha1, kind: BareMetalHost, metadata: {name: racked, labels: {%s: lab}},
		spec: {online: true, bmc: {address: %q, credentialsName: racked, disableCertificateVerification: true}}}`, v1beta1.InfraEnvLabel, server.Address("redfish-virtualmedia")))
	racked := await(s, "racked", func(b *metal3.BareMetalHost) bool { return b.Status.Provisioning.State == "provisioned" })
	must.Succeed(s.t, s.Edit(s.t.Context(), racked, "metadata: {annotations: {"+metal3.DetachedAnnotation+": ''}}"))
	must.Succeed(s.t, s.Delete(s.t.Context(), m.agent()))
	racked = await(s, "racked", func(b *metal3.BareMetalHost) bool { return b.Status.Provisioning.ID == "" })
	return map[string]rack.Record{"racked": must.Get(rack.RecordOf(racked))(s.t)}
}

// givenToTheOvercloud returns the objects in which the hub keeps addresses, MACs and passwords.
func (s *site) givenToTheOvercloud() []*unstructured.Unstructured {
	await(s, "networks", func(c *ospv1.OpenStackNetConfig) bool {
		return len(c.Status.Hosts["compute-1"].OVNBridgeMACAddresses) > 0
	})
	await(s, "overcloud", func(p *ospv1.OpenStackControlPlane) bool {
		return p.Status.ProvisioningStatus.State == ospv1.StateProvisioned
	})
	objects := must.Get(rig.Objects(namespace, fmt.Sprintf(`apiVersion: v1
kind: Secret
metadata: {name: %s}
---
{apiVersion: %[2]s, kind: OpenStackNet, metadata: {name: ctlplane}}
---
{apiVersion: %[2]s, kind: OpenStackMACAddress, metadata: {name: networks}}`, ospv1.PasswordsSecret, ospv1.GroupVersion)))(s.t)
	for _, object := range objects {
		must.Succeed(s.t, s.Get(s.t.Context(), client.ObjectKeyFromObject(object), object))
	}
	return objects
}
