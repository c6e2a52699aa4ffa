package host

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/wire"
)

// Contact is what the hub knows of a host's heartbeat.
type Contact int

// The kinds of contact.
const (
	// ContactUnknown is for a host not yet heard from by a hub that has only just started.
	ContactUnknown Contact = iota
	ContactRecent
	ContactLost
)

// Facts are everything that one decision about a host rests on.
type Facts struct {
	Now       time.Time
	Agent     *v1beta1.Agent
	Record    Record
	Inventory wire.Inventory
	Contact   Contact
	Target    Target
	// FixedCluster is the clusterRef of the host's InfraEnv.
	FixedCluster string
	// NameTakenBy names another holder of the host's name in its cluster.
	NameTakenBy    string
	DisabledChecks []string
	// CleanupError is why the last try at what is owed failed.
	CleanupError string
	// FreshAttemptID is random, and is used if an offer is made.
	FreshAttemptID string
}

// Target is what the Agent's spec and annotations resolve to.
type Target struct {
	// BindFault says why the cluster in the spec cannot be bound.
	BindFault *Fault
	// Profile is nil when none is named, or with a ProfileFault.
	Profile      *Profile
	ProfileFault *Fault
	// InstallFault matters only once the host is approved.
	InstallFault *Fault
	// Waiting says what an install waits for that needs nobody's help.
	Waiting string
}

// Profile is an InstallProfile, resolved.
type Profile struct {
	// Name is namespace/name.
	Name            string
	Spec            v1alpha1.InstallProfileSpec
	FirstBootDigest string
}

// Outcome is what is to be stored.
type Outcome struct {
	Record Record
	Status v1beta1.AgentStatus
	// Recheck is when the passing of time alone will change the outcome; 0 is never.
	Recheck time.Duration
}

// decision carries one run of Decide.
type decision struct {
	Facts
	wishes    Wishes
	connected bool
	disks     disks
	disk      *wire.Disk
	verdict   verdict
	fault     *Fault
	recheck   time.Duration
}

// Decide binds, checks, chooses a disk and offers an install as the facts allow.
func Decide(facts Facts) Outcome {
	d := &decision{Facts: facts, wishes: WishesOf(facts.Agent)}
	d.Record = d.Record.clone()
	previous := v1beta1.FindCondition(d.Agent.Status.Conditions, v1beta1.ConditionConnected)
	d.connected = d.Contact == ContactRecent || d.Contact == ContactUnknown && (previous == nil || previous.Reason != v1beta1.ReasonAgentIsDisconnected)

	d.releaseOnRequest()
	d.fault = cmp.Or(d.bind(), specFault(&d.Agent.Spec))
	d.assess()
	if d.Record.Committed() {
		d.fault = cmp.Or(d.fault, d.lateEdits())
	} else {
		d.offer()
	}
	status := d.status()
	return Outcome{Record: d.Record, Status: status, Recheck: d.recheck}
}

// backInDiscovery reports whether an installed host is running the agent again.
func (d *decision) backInDiscovery() bool {
	return d.Record.Attempt.BootID != d.Record.Boot.ID && d.Contact == ContactRecent
}

func (d *decision) releaseOnRequest() {
	record := &d.Record
	if record.Attempt == nil || !slices.Contains(releasedByUser(d.Agent), record.Attempt.ID) {
		return
	}
	switch record.Phase() {
	case PhaseFailed:
		record.end(PhaseVoid)
	case PhaseLost:
		record.release()
	case PhaseClaimed:
		if d.stall() != "" {
			record.release()
		}
	case PhaseWritten, PhaseDone:
		if d.backInDiscovery() {
			record.release()
		}
	}
}

// bind moves the binding towards the spec. A spec in error never unbinds a
// host, since that would let its disk be written again.
func (d *decision) bind() *Fault {
	record, profile := &d.Record, d.Target.Profile
	joinsNothing := profile != nil && profile.Spec.Join == v1alpha1.JoinNone
	wanted := Binding{Cluster: WantedCluster(d.Agent)}
	if wanted.Cluster == "" && d.wishes.Profile != "" {
		wanted.Standalone = joinsNothing || record.Binding.Standalone && (profile == nil || record.Committed())
	}
	switch {
	case d.FixedCluster != "" && wanted.Cluster != d.FixedCluster:
		return Invalid("the InfraEnv %s binds its hosts to %s for good; set spec.clusterDeploymentName back to that", record.InfraEnv, d.FixedCluster)
	case wanted == record.Binding && record.Committed():
		return nil
	case d.Target.BindFault != nil:
		return d.Target.BindFault
	case wanted.Cluster != "" && joinsNothing:
		return Invalid("the InstallProfile %s has join: None, and the host is to join %s; name a profile with join: Kubeadm, or clear spec.clusterDeploymentName", profile.Name, wanted.Cluster)
	case wanted == record.Binding:
		return nil
	case wanted.Bound() && record.Underway():
		return Invalid("the host is being installed and cannot be bound elsewhere; wait, or unbind it first")
	}
	if record.Binding.Bound() {
		record.AwaitsDiscovery = record.Committed() && !d.backInDiscovery()
		record.release()
		record.Binding = Binding{}
	}
	if !wanted.Bound() {
		return nil
	}
	if record.AwaitsDiscovery {
		return Unavailable("the host cannot be bound until it runs the discovery image; boot it from that")
	}
	if wanted.Cluster != "" {
		if !d.connected || !hasInventory(&d.Inventory) {
			return Unavailable("the host cannot be bound until it is connected and has reported its hardware; look at its console")
		}
		if failures := judge(d.subject(), false, d.DisabledChecks).failures; len(failures) > 0 {
			return Unavailable("the host cannot be bound until its checks pass. %s", strings.Join(failures, " "))
		}
	}
	record.Binding = wanted
	return nil
}

func (d *decision) subject() subject {
	s := subject{
		inventory:   &d.Inventory,
		boot:        d.Record.Boot,
		connected:   d.connected,
		nodeName:    NodeName(d.Agent, d.Record, &d.Inventory),
		nameTakenBy: d.NameTakenBy,
		released:    released(d.Agent, d.Record),
		needs:       DefaultRequirements,
	}
	if d.Target.Profile != nil {
		s.needs = RequirementsOf(d.Target.Profile.Spec.Requirements)
	}
	if d.Record.Committed() {
		// The agent is meant to fall silent, and the disk to carry its receipt.
		s.connected, s.released = true, append(s.released, d.Record.Attempt.ID)
	}
	return s
}

// assess runs the checks and chooses the disk.
func (d *decision) assess() {
	subject, bound := d.subject(), d.Record.Binding.Bound()
	d.verdict = judge(subject, bound, d.DisabledChecks)
	d.disks = disks{all: d.Inventory.Disks, minBytes: subject.needs.floor().DiskBytes}
	if bound {
		d.disks.minBytes = subject.needs.DiskBytes
	}
	if d.Record.Committed() || !hasInventory(&d.Inventory) {
		return
	}
	disk, diskFault := d.disks.choose(d.wishes.Disk, d.Record.Attempt, d.Agent.Status.InstallationDiskID)
	d.disk, d.fault = disk, cmp.Or(d.fault, d.Target.ProfileFault, diskFault)
	if bound && d.Agent.Spec.Approved {
		d.fault = cmp.Or(d.fault, d.Target.InstallFault, d.roleFault())
	}
}

func (d *decision) roleFault() *Fault {
	if role := d.wishes.effectiveRole(); role != "worker" && d.Target.Profile != nil && d.Target.Profile.Spec.Join == v1alpha1.JoinKubeadm {
		return Invalid("spec.role is %s, and join: Kubeadm adds only workers; set it to worker", role)
	}
	return nil
}

func (d *decision) lateEdits() *Fault {
	frozen := d.Record.Attempt.Plan.Wishes
	// Spelling out what the install already used is no change.
	if d.wishes.Hostname == d.Record.Attempt.Plan.NodeName {
		frozen.Hostname = d.wishes.Hostname
	}
	if d.wishes.Disk == d.Record.Attempt.Disk.ID {
		frozen.Disk = d.wishes.Disk
	}
	if changed := d.wishes.changesFrom(frozen); len(changed) > 0 {
		return Invalid("%s changed after the install began and was not applied; undo the change, or unbind the host and install it again", strings.Join(changed, " and "))
	}
	return nil
}

// nodeCleanupOwed reports whether an old Node may still stand in the way.
func (d *decision) nodeCleanupOwed() bool {
	return slices.ContainsFunc(d.Record.Owed, func(c Cleanup) bool { return c.Node != "" && c.Cluster == d.Record.Binding.Cluster })
}

// offer makes, keeps or withdraws the offer of an install.
func (d *decision) offer() {
	record, old := &d.Record, d.Record.Attempt
	ready := d.Agent.Spec.Approved && record.Binding.Bound() && d.connected && record.Boot.ID != "" && d.fault == nil &&
		len(d.verdict.failures) == 0 && d.disk != nil && d.Target.Profile != nil && d.Target.Waiting == "" && !d.nodeCleanupOwed()
	if !ready {
		if record.Phase() == PhaseOffered || record.Phase() == PhaseFailed && !d.Agent.Spec.Approved {
			record.end(PhaseVoid)
		}
		return
	}
	profile := d.Target.Profile
	next := &Attempt{
		ID: d.FreshAttemptID, Phase: PhaseOffered, BootID: record.Boot.ID, Disk: d.disk.Pin(), OfferedAt: stored(d.Now),
		Plan: Plan{
			Wishes:          d.wishes,
			NodeName:        NodeName(d.Agent, *record, &d.Inventory),
			Profile:         profile.Name,
			Image:           ImageOf(profile.Spec),
			FirstBoot:       profile.Spec.FirstBoot,
			Join:            profile.Spec.Join,
			FirstBootDigest: profile.FirstBootDigest,
		},
	}
	if old != nil {
		samePlan := reflect.DeepEqual(old.Plan, next.Plan) && old.Disk.Identifies(d.disk)
		// A failed write changes the table itself, which is no reason to try again.
		sameTable := old.Disk.TableDigest == next.Disk.TableDigest || !old.ClaimedAt.IsZero()
		if old.Phase != PhaseVoid && samePlan && sameTable {
			return
		}
		if old.Phase != PhaseFailed && old.Stage != wire.StageFailed {
			next.Interruptions = old.Interruptions
		}
	}
	next.enter(wire.StageStarting, "", d.Now)
	record.Attempt = next
}

// ImageOf returns a profile's image as agents are told of it.
func ImageOf(spec v1alpha1.InstallProfileSpec) wire.OSImage {
	return wire.OSImage{URL: spec.Image.URL, SHA256: strings.ToLower(spec.Image.SHA256)}
}
