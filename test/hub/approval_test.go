package hub_test

import (
	"slices"
	"testing"
	"time"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/agent/sim"
	"github.com/rackwake/rackwake/internal/bmc/bmctest"
	"github.com/rackwake/rackwake/internal/wire"
)

// eachGuard runs a test under both settings that keep shared media from inheriting an approval.
// The machine has booted once, and boots from shared media from then on.
func eachGuard(t *testing.T, test func(*testing.T, *machine)) {
	for _, guard := range []string{"strict", "own image"} {
		t.Run(guard, func(t *testing.T) {
			s := newSite(t)
			s.profile("os", "None", "")
			env := s.infraEnv("lab", "")
			first := env
			if guard == "strict" {
				s.edit(env, "metadata: {annotations: {%s: 'True'}}", v1alpha1.ReapproveAnnotation)
			} else {
				first = s.ownImage("node")
			}
			m := s.boot(first, 0)
			m.config = s.bootConfig(env.Status.BootArtifacts.DiscoveryIgnitionURL)
			test(t, m)
		})
	}
}

// reboot returns the Agent as the new boot's registration left it, or later.
func (m *machine) reboot() *v1beta1.Agent {
	m.site.t.Helper()
	before := m.record().Boot.ID
	m.powerOff()
	m.powerOn()
	eventually(m.site.t, "the host has registered again", func() bool { return m.record().Boot.ID != before })
	return m.agent()
}

func TestEveryBootFromSharedMediaLosesAGuardedHostsApproval(t *testing.T) {
	eachGuard(t, func(t *testing.T, m *machine) {
		for boot := range 2 {
			if m.edit("spec: {approved: true}"); m.reboot().Spec.Approved {
				t.Errorf("boot %d from shared media is approved", boot)
			}
		}
	})
}

func TestSharedMediaAndAMACDoNotGetTheApprovalOfAMachineWhoseImageIsMounted(t *testing.T) {
	s := newSite(t)
	v := s.server(0, bmctest.Quirks{})
	s.importSite([]*server{v})
	v.says(metal3.ReasonMediaMounted)
	imitation := s.boot(s.imageOtherThan("site", ""), 1, func(i *wire.Inventory) { i.Interfaces = sim.Inventory(s.namespace, 0).Interfaces })
	if imitation.await(func(a *v1beta1.Agent) bool { return a.Labels[v1beta1.BareMetalHostLabel] == v.name }).Spec.Approved {
		t.Error("the imitation is approved")
	}
	time.Sleep(time.Second) // The newer Agent is linked, and their times are in whole seconds.
	s.boot(bootable(v.Seen().Image), 0).await(func(a *v1beta1.Agent) bool { return a.Spec.Approved })
}

func TestABootOfAnInstalledHostGetsNoInstallUntilAPersonApprovesIt(t *testing.T) {
	eachGuard(t, func(t *testing.T, m *machine) {
		m.install("os")
		m.firstBoot()
		m.reaches(v1beta1.StateInstalled)
		first := m.receipts()
		if !m.reboot().Spec.Approved {
			t.Fatal("an installed host lost its approval")
		}
		m.edit("metadata: {annotations: {rackwake.dev/release-attempt: %q}}", first[0])
		eventually(t, "the attempt is released", func() bool { return slices.Contains(m.record().Released, first[0]) })
		if attempt := m.record().Attempt; m.agent().Spec.Approved || attempt != nil {
			t.Fatalf("the new boot is approved, or has the offer %+v", attempt)
		}
		m.edit("spec: {approved: true}")
		m.bootFiles()
	})
}
