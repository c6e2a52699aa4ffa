package hub_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/agent/sim"
	"github.com/rackwake/rackwake/internal/bmc"
	"github.com/rackwake/rackwake/internal/bmc/bmctest"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/rack"
	"github.com/rackwake/rackwake/internal/wire"
)

const inUse = "in use under another BareMetalHost"

// describe adds a BareMetalHost for a BMC, and its Secret.
func (s *site) describe(name string, b *bmctest.BMC, labels, spec string) *server {
	s.add(fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: %s-bmc}, stringData: {username: %q, password: %q}}`, name, bmctest.Username, bmctest.Password),
		fmt.Sprintf(`{apiVersion: metal3.io/v1alpha1, kind: BareMetalHost, metadata: {name: %s, labels: {%s}},
		spec: {bmc: {address: %q, credentialsName: %[1]s-bmc, disableCertificateVerification: true}, %[4]s}}`, name, labels, b.Address("redfish-virtualmedia"), spec))
	return &server{BMC: b, site: s, name: name}
}

func TestAMachineWithNoAgentIsNotTakenFromItsBareMetalHost(t *testing.T) {
	s := newSite(t)
	other := siteOn(t, s.Hub)
	for i, owner := range []struct{ labels, spec string }{{"", "online: true"}, {v1beta1.InfraEnvLabel + ": site", "online: true, externallyProvisioned: true"}} {
		v := s.server(i, bmctest.Quirks{})
		s.describe(v.name, v.BMC, owner.labels, owner.spec).hasBooted("None")
		// One machine may have two addresses.
		for j, b := range []*bmctest.BMC{v.BMC, s.server(i, bmctest.Quirks{}).BMC} {
			newcomer := &server{BMC: b, site: other, name: fmt.Sprintf("new-%d-%d", i, j)}
			other.importSite([]*server{newcomer})
			newcomer.says(inUse)
		}
		v.hasBooted("None")
	}
}

func TestTheRightMACBesideANeighboursBMCResetsNothing(t *testing.T) {
	s := newSite(t)
	s.profile("os", "None", "")
	neighbour := s.boot(s.infraEnv("site", ""), 0)
	neighbour.install("os")
	neighbour.firstBoot()
	vendor, intended := neighbour.inventory.SystemVendor, sim.Inventory(s.namespace, 1)
	row := func(name, mac string, hardware bmctest.Hardware) *server {
		return s.describe(name, bmctest.Start(t, hardware, bmctest.Quirks{}), v1beta1.InfraEnvLabel+": site", fmt.Sprintf("online: true, bootMACAddress: %q", mac))
	}
	row("same-batch", "02:00:00:00:ff:01", bmctest.Hardware{Serial: intended.SystemVendor.SerialNumber, UUID: vendor.UUID}).hasBooted("Cd")
	mistyped := row("mistyped", host.MACs(&intended)[0], bmctest.Hardware{Serial: vendor.SerialNumber, UUID: vendor.UUID})
	held := mistyped.says(inUse)
	mistyped.hasBooted()
	s.edit(held, "metadata: {annotations: {%s: %q}}", v1alpha1.SerialAnnotation, vendor.SerialNumber)
	mistyped.hasBooted("Cd")
}

func TestOfTwoInstallsOfAMachineTheLaterHasItWhateverItsName(t *testing.T) {
	s := newSite(t)
	later := siteOn(t, s.Hub)
	v := s.server(0, bmctest.Quirks{})
	s.profile("os", "None", "")
	s.importSite([]*server{v}, "--profile", "os")
	first := v.run()
	first.firstBoot()
	claimed := first.record().Attempt.ClaimedAt
	eventually(t, "the stored clock has moved on", func() bool { return time.Since(claimed) > time.Second })

	// Another board of its batch has taken the name there.
	env := later.infraEnv("site", "")
	later.boot(env, 1, func(inventory *wire.Inventory) { inventory.SystemVendor = first.inventory.SystemVendor }).agent()
	later.profile("os", "None", "")
	second := later.boot(env, 0, func(inventory *wire.Inventory) { *inventory = sim.Inventory(s.namespace, 0) })
	if second.name == first.name {
		t.Fatal("the machine has the same name")
	}
	second.install("os")
	second.firstBoot()
	s.edit(v.says(), "spec: {online: false}")
	if v.says(inUse); !v.Seen().On || v.Seen().LastReset != "On" {
		t.Errorf("the BMC saw %+v", v.Seen())
	}
}

func TestANewMachineAtAnInstalledHostsAddressIsDiscovered(t *testing.T) {
	s := newSite(t)
	v := s.server(0, bmctest.Quirks{})
	earlier := rack.Record{Version: 1, Installed: "a", IdentityOf: v.Address("redfish"), Identity: bmc.Identity{Serials: []string{"DEAD-0815"}}}
	s.add(fmt.Sprintf(`{apiVersion: metal3.io/v1alpha1, kind: BareMetalHost, metadata: {name: dead, labels: {%s: site}, annotations: {%s: %q, %s: ''}},
		spec: {online: true, bmc: {address: %q, credentialsName: none}}}`, v1beta1.InfraEnvLabel, v1alpha1.BMCRecordAnnotation, earlier.Encode(), metal3.DetachedAnnotation, earlier.IdentityOf))
	s.importSite([]*server{v})
	v.hasBooted("Cd")
}

func TestAnInstalledHostWithANewCardIsNotHeldByItsOwnAgent(t *testing.T) {
	s := newSite(t)
	s.profile("os", "None", "")
	env := s.infraEnv("site", "")
	for i, listsCards := range []bool{false, true} {
		m := s.boot(env, i)
		m.install("os")
		m.firstBoot()
		hardware, macs := bmctest.Hardware{Serial: m.inventory.SystemVendor.SerialNumber, UUID: m.inventory.SystemVendor.UUID}, host.MACs(&m.inventory)
		if listsCards {
			hardware.MACs = macs
		}
		v := s.describe(fmt.Sprint("node-", i), bmctest.Start(t, hardware, bmctest.Quirks{}), v1beta1.InfraEnvLabel+": site", fmt.Sprintf("online: true, bootMACAddress: %q", macs[0]))
		v.hasBooted("None")
		m.await(func(a *v1beta1.Agent) bool { return a.Labels[v1beta1.BareMetalHostLabel] == v.name })
		s.edit(v.says(m.name), "spec: {bootMACAddress: '02:00:00:00:fe:0%d', online: false}", i)
		eventually(t, "the machine is off", func() bool { return !v.Seen().On })
	}
}

func TestAChangedBootMACCutsNoWriteShort(t *testing.T) {
	s := newSite(t)
	s.profile("os", "None", "")
	v := s.server(0, bmctest.Quirks{})
	s.importSite([]*server{v})
	m := v.run()
	m.writing.Lock()
	defer m.writing.Unlock()
	m.install("os")
	writing := await(s, v.name, func(b *bareMetalHost) bool { return b.Status.Provisioning.State == "provisioning" })
	s.edit(writing, "{metadata: {annotations: {%s: ''}}, spec: {bootMACAddress: '02:00:00:00:fd:01'}}", metal3.RebootAnnotation)
	v.says("its Agent may be writing a disk")
	if v.hasBooted("Cd"); !v.Seen().Inserted {
		t.Error("the image was ejected")
	}
}
