package hub_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/agent/sim"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/wire"
)

const mistake = metal3.AgentLabelAnnotationPrefix + `rack: "not a label"`

// hintSecondDisk gives the machine with a number a BareMetalHost that asks for the disk that the hub would not choose.
func (s *site) hintSecondDisk(number int, annotations string) *bareMetalHost {
	s.t.Helper()
	name := fmt.Sprint("host-", number)
	s.add(fmt.Sprintf(`{apiVersion: metal3.io/v1alpha1, kind: BareMetalHost, metadata: {name: %s, labels: {%s: lab}, annotations: {%s}},
		spec: {online: true, bootMACAddress: %q, rootDeviceHints: {deviceName: /dev/sdb}}}`,
		name, v1beta1.InfraEnvLabel, annotations, sim.Inventory(s.namespace, number).Interfaces[0].MACAddress))
	return await(s, name, func(*bareMetalHost) bool { return true })
}

func (m *machine) isInstalledOn(want string) {
	t := m.site.t
	t.Helper()
	m.reachesStage(wire.StageRebooting)
	for _, disk := range must.Get(m.Inventory(t.Context()))(t).Disks {
		if (disk.Receipt != nil) != (disk.Name == want) {
			t.Errorf("%s has the receipt %v", disk.Name, disk.Receipt)
		}
	}
}

func TestAnApprovedHostWaitsWhileItsBareMetalHostHasAMistake(t *testing.T) {
	s := newSite(t)
	s.profile("os", "None", "")
	env := s.infraEnv("lab", "")
	corrected, deleted := s.hintSecondDisk(0, mistake), s.hintSecondDisk(1, mistake)
	hosts := []*machine{s.boot(env, 0), s.boot(env, 1)}
	for _, m := range hosts {
		m.install("os")
		m.waits("a mistake in the BareMetalHost host-")
	}
	await(s, corrected.Name, func(h *bareMetalHost) bool { return h.Status.ErrorMessage != "" })
	s.prints(0, "why "+hosts[0].name, "Its BareMetalHost has an error", "kubectl edit bmh ")
	s.edit(corrected, "metadata: {annotations: {%srack: null}}", metal3.AgentLabelAnnotationPrefix)
	s.remove(deleted)
	hosts[0].isInstalledOn("sdb")
	s.awaitGone(deleted)
	hosts[1].says(v1beta1.ConditionSpecSynced, "False", "not-found-by-hints")
	s.hintSecondDisk(1, "")
	hosts[1].isInstalledOn("sdb")
}

func TestADeletedBareMetalHostLeavesItsDiskAndHoldsNothing(t *testing.T) {
	s := newSite(t)
	s.profile("os", "None", "")
	described := s.hintSecondDisk(0, "")
	m := s.boot(s.infraEnv("lab", ""), 0)
	m.await(func(a *v1beta1.Agent) bool { return a.Spec.Approved })
	s.edit(described, "metadata: {annotations: {%s}, finalizers: [%s, example.com/stuck]}", mistake, metal3.HostFinalizer)
	await(s, described.Name, func(h *bareMetalHost) bool { return h.Status.ErrorMessage != "" })
	m.install("os")
	m.waits("a mistake in the BareMetalHost")
	s.remove(described)
	m.isInstalledOn("sdb")
}

func TestAHostWaitsForTheBareMetalHostOfItsImageThatMatchesAnUnreadableAgent(t *testing.T) {
	s := newSite(t)
	s.profile("os", "None", "")
	env := s.infraEnv("lab", "")
	old := s.boot(env, 0)
	old.reaches(v1beta1.StateKnownUnbound)
	old.powerOff()
	old.edit("metadata: {annotations: {%s: '{\"version\": 99}'}}", v1alpha1.RecordAnnotation)
	s.add(fmt.Sprintf(`{apiVersion: metal3.io/v1alpha1, kind: BareMetalHost, metadata: {name: node, labels: {%s: lab}, annotations: {%s: %q}},
		spec: {online: true, rootDeviceHints: {deviceName: /dev/sdb}}}`, v1beta1.InfraEnvLabel, v1alpha1.SerialAnnotation, old.inventory.SystemVendor.SerialNumber))
	await(s, "node", func(m *bareMetalHost) bool { return m.Status.ErrorMessage != "" })
	m := s.boot(s.ownImage("node"), 1)
	m.install("os")
	m.waits("another Agent that cannot be read")
	s.prints(0, "why "+m.name, "also matches an Agent that cannot be read", "kubectl delete agent")
}

func TestANewBareMetalHostWithAMistakeWithdrawsAnOffer(t *testing.T) {
	s := newSite(t)
	s.profile("os", "None", "")
	p := s.speaker(s.bootConfig(s.infraEnv("lab", "").Status.BootArtifacts.DiscoveryIgnitionURL), sim.Inventory(s.namespace, 0))
	m := must.Get(p.register())(t)
	m.install("os")
	p.offer()
	s.hintSecondDisk(0, mistake)
	m.waits("a mistake in the BareMetalHost")
}

// The edit races with the controller that undoes it. An offer would be on record, however soon it was withdrawn.
func TestNoOfferOvertakesABareMetalHostsHints(t *testing.T) {
	s := newSite(t)
	s.profile("os", "None", "")
	config := s.bootConfig(s.infraEnv("lab", "").Status.BootArtifacts.DiscoveryIgnitionURL)
	watch := must.Get(s.Watch(t.Context(), &v1beta1.AgentList{}, client.InNamespace(s.namespace)))(t)
	defer watch.Stop()
	for number := range 12 {
		s.hintSecondDisk(number, "")
		inventory := sim.Inventory(s.namespace, number)
		m := must.Get(s.speaker(config, inventory).register())(t)
		m.await(func(a *v1beta1.Agent) bool { return a.Spec.Approved })
		m.edit("{metadata: {annotations: {rackwake.dev/install-profile: os}}, spec: {installation_disk_id: /dev/sda}}")
		m.reaches(v1beta1.StateInstalling)
		for event := range watch.ResultChan() {
			agent := event.Object.(*v1beta1.Agent)
			if record := must.Get(hoststore.RecordOf(agent))(t); agent.Name == m.name && record.Attempt != nil {
				if record.Attempt.Disk.ID != inventory.Disks[1].ID {
					t.Errorf("the first offer to host %d names %s", number, record.Attempt.Disk.ID)
				}
				break
			}
		}
		s.remove(m.agent())
	}
}

func TestABareMetalHostHoldsNoAgentButItsOwn(t *testing.T) {
	s := newSite(t)
	s.profile("os", "None", "")
	env := s.infraEnv("lab", "")
	s.hintSecondDisk(0, "rackwake.dev/install-profile: os")
	s.boot(env, 0).isInstalledOn("sdb")
	newBoard := s.boot(env, 1, func(i *wire.Inventory) {
		i.Interfaces[0].MACAddress = sim.Inventory(s.namespace, 0).Interfaces[0].MACAddress
	})
	newBoard.install("os")
	newBoard.isInstalledOn("sda")
}

func TestASimulatedCopyDoesNotTakeARealHostsPlace(t *testing.T) {
	s := newSite(t)
	env := s.infraEnv("lab", "")
	genuine := s.boot(env, 0)
	genuine.edit("metadata: {labels: {%s: null}}", v1alpha1.SimulatedLabel)
	time.Sleep(time.Second) // The copy is to be the newer, and times are in seconds.
	s.boot(env, 1, func(i *wire.Inventory) { i.Interfaces[0].MACAddress = genuine.inventory.Interfaces[0].MACAddress })
	machine := s.hintSecondDisk(0, "")
	linked := await(s, machine.Name, func(m *bareMetalHost) bool { return strings.Contains(fmt.Sprint(m.Status), "The host is the Agent") })
	must.Contain(t, fmt.Sprint(linked.Status), genuine.name)
}
