package host

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/wire"
)

type version struct {
	agent     *v1beta1.Agent
	record    Record
	inventory wire.Inventory
}

// model is a hub, a person, and a host with fake disks, all acting in any order.
type model struct {
	*world
	random  *rand.Rand
	history []version
	// sent holds every message so far. Any may arrive again, at any time.
	sent []func()

	disks   []wire.Disk
	bootID  string
	offer   *wire.Offer
	granted bool
	tried   map[string]bool

	// leave holds the attempts that a person has given leave to overwrite.
	leave     map[string]bool
	completed []string
}

func (m *model) remember() {
	m.history = append(m.history, version{m.Agent.DeepCopy(), m.Record.Clone(), m.Inventory})
}

func (m *model) earlier() version {
	if m.random.IntN(2) == 0 {
		return m.history[max(len(m.history)-1-m.random.IntN(4), 0)]
	}
	return m.history[m.random.IntN(len(m.history))]
}

func (m *model) disk(pin wire.DiskPin) *wire.Disk {
	return &m.disks[slices.IndexFunc(m.disks, func(d wire.Disk) bool { return pin.Identifies(&d) })]
}

func (m *model) send(message func()) {
	if m.sent = append(m.sent, message); m.random.IntN(5) > 0 {
		message()
	}
}

// crash cuts the power, and boots discovery with the disks in another order.
func (m *model) crash() {
	m.disks[0], m.disks[1] = m.disks[1], m.disks[0]
	m.disks[0].Name, m.disks[1].Name = "sda", "sdb"
	m.offer, m.granted, m.tried = nil, false, map[string]bool{}
	m.register()
}

func (m *model) register() {
	m.Inventory.Disks = slices.Clone(m.disks)
	m.bootID = m.reboot().Record.Boot.ID
}

func (m *model) poll() {
	seen := m.earlier()
	desired, err := Desired(seen.agent, seen.record)
	m.must(err)
	switch offer := desired.Install; {
	case m.Record.Boot.ID != m.bootID && !m.granted:
		m.crash()
	case offer != nil && seen.record.Boot.ID == m.bootID && !m.granted && !m.tried[offer.Attempt]:
		m.offer = offer
	}
}

// work does what the agent does next.
func (m *model) work() {
	offer, boot := m.offer, m.bootID
	if offer == nil {
		return
	}
	disk := m.disk(offer.Disk)
	report := func(stage wire.Stage) {
		m.send(func() {
			if m.Record.Boot.ID == boot {
				m.Record, _ = m.Record.Report(wire.Progress{Attempt: offer.Attempt, Stage: stage}, m.Now)
			}
		})
		m.offer, m.granted, m.tried[offer.Attempt] = nil, false, true
	}
	protected := func(d wire.Disk) bool {
		return d.Receipt != nil && d.Receipt.Complete && !slices.Contains(offer.Released, d.Receipt.Attempt)
	}
	switch {
	case !m.granted && slices.ContainsFunc(m.disks, protected), m.random.IntN(12) == 0:
		report(wire.StageFailed)
	case !m.granted:
		m.begin(offer, disk)
	default:
		disk.Receipt, disk.TableDigest = &wire.Receipt{Attempt: offer.Attempt, Complete: true}, "of-"+offer.Attempt
		disk.Bootable, m.completed = true, append(m.completed, offer.Attempt)
		report(wire.StageRebooting)
	}
}

func (m *model) begin(offer *wire.Offer, disk *wire.Disk) {
	claim := wire.Claim{Attempt: offer.Attempt, BootID: m.bootID, Disk: disk.Pin()}
	m.sent = append(m.sent, func() { m.Record, _ = m.Record.Claim(m.Agent, &m.Inventory, claim, m.Now) })
	var refusal error
	if m.Record, refusal = m.Record.Claim(m.Agent, &m.Inventory, claim, m.Now); refusal != nil {
		m.offer, m.tried[offer.Attempt] = nil, true
		return
	}
	switch spec := m.Agent.Spec; {
	case !spec.Approved || spec.ClusterDeploymentName == nil:
		m.t.Fatalf("a write was granted under %+v", spec)
	case disk.ID != spec.InstallationDiskID:
		m.t.Fatalf("%s was granted and %s is named", disk.ID, spec.InstallationDiskID)
	case disk.Receipt != nil && disk.Receipt.Complete && !m.leave[disk.Receipt.Attempt]:
		m.t.Fatalf("the install %s is overwritten without leave", disk.Receipt.Attempt)
	}
	if m.random.IntN(6) > 0 { // Otherwise the grant is lost on its way.
		m.granted, disk.Receipt, disk.TableDigest = true, &wire.Receipt{Attempt: offer.Attempt}, ""
	}
}

func (m *model) step() {
	spec := &m.Agent.Spec
	switch n := m.random.IntN(100); {
	case n < 22:
		m.decide()
	case n < 42:
		m.poll()
	case n < 64:
		m.work()
	case n < 69:
		m.crash()
	case n < 75 && len(m.sent) > 0:
		m.sent[m.random.IntN(len(m.sent))]()
	case n < 81:
		spec.Approved, spec.ClusterDeploymentName = true, &v1beta1.ClusterReference{Name: "edge"}
	case n < 83:
		spec.Approved = false
	case n < 85:
		if spec.ClusterDeploymentName = nil; m.Record.Committed() {
			m.leave[m.Record.Attempt.ID] = true
		}
	case n < 86:
		spec.InstallationDiskID = m.disks[0].ID
	case n < 88 && m.Record.Attempt != nil:
		m.Agent.Annotations[v1alpha1.ReleaseAttemptAnnotation], m.leave[m.Record.Attempt.ID] = m.Record.Attempt.ID, true
	case n < 92:
		backup := m.earlier()
		m.Agent, m.Record, m.Inventory = backup.agent.DeepCopy(), backup.record.Clone(), backup.inventory
		m.Agent.Status = v1beta1.AgentStatus{}
	case n < 94 && m.Record.Phase() == PhaseWritten:
		m.Record = m.Record.Observed(Joining{NodeExists: true, NodeReady: true}, m.Now)
	case n < 97:
		m.Now = m.Now.Add(time.Duration(m.random.IntN(90)) * time.Minute)
	default:
		m.Contact = []Contact{ContactRecent, ContactRecent, ContactLost, ContactUnknown}[m.random.IntN(4)]
	}
	m.remember()
}

func TestCompletedWritesNeverExceedAuthorisations(t *testing.T) {
	var writes, rewrites int
	for seed := range uint64(250) {
		m := &model{world: newWorld(t), random: rand.New(rand.NewPCG(seed, 1)), disks: testInventory().Disks, leave: map[string]bool{}}
		m.Agent.Spec.InstallationDiskID = m.disks[1].ID
		m.crash()
		m.remember()
		for range 400 {
			m.step()
			// The first install needs only the approval. Each further one needs leave for the one before.
			for i := 1; i < len(m.completed); i++ {
				if !m.leave[m.completed[i-1]] {
					t.Fatalf("seed %d: the writes %v had leave only for %v", seed, m.completed, m.leave)
				}
			}
		}
		writes, rewrites = writes+len(m.completed), rewrites+max(len(m.completed)-1, 0)
	}
	if t.Logf("%d writes, %d of them over an earlier install", writes, rewrites); writes < 150 || rewrites < 30 {
		t.Error("the model is too idle to prove anything")
	}
}
