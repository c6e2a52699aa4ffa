package host

import (
	"cmp"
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
	// BootNeedsApproval is set if the host's latest boot does not inherit the approval of the one before.
	BootNeedsApproval bool
	// NameTakenBy names another holder of the host's name in its cluster.
	NameTakenBy string
	// ClusterLeaving is set if the cluster that the host is bound to is absent or being deleted.
	ClusterLeaving bool
	// DuplicateOf names another Agent that has one of the host's MACs.
	DuplicateOf string
	// Reclaims says whether an installed host that is unbound is to be brought back through its cluster.
	Reclaims       bool
	DisabledChecks []string
	// UnbindHeld, if set, is a sentence on why the host must stay bound for now.
	UnbindHeld string
	// InstallHeld, if set, is a sentence on why an install that is ready must not be offered yet.
	InstallHeld string
	// CleanupError is why the last try at what is owed failed.
	CleanupError string
	// FreshAttemptID is random, and is used if an offer or an erasure is made.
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
	// Waiting is a sentence on what an install waits for that needs nobody's help.
	Waiting string
	// EndpointTest stands for the Ignition endpoint and its credentials, once the host may try them.
	EndpointTest string
	// MachineNetworks are the cluster's, as CIDRs.
	MachineNetworks []string
}

// Profile is an InstallProfile, resolved.
type Profile struct {
	// Name is namespace/name.
	Name            string
	Spec            v1alpha1.InstallProfileSpec
	FirstBootDigest string
	KeylessDigest   string
}

// Outcome is what is to be stored.
type Outcome struct {
	Record Record
	Status v1beta1.AgentStatus
	// Approved is the Agent's spec.approved, which a decision may withdraw.
	Approved bool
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
	// eraseFault says why the requested erasure cannot be proposed.
	eraseFault string
}

// Decide binds, checks, chooses a disk and offers an install as the facts allow.
func Decide(facts Facts) Outcome {
	d := &decision{Facts: facts, wishes: WishesOf(facts.Agent)}
	d.Record = d.Record.Clone()
	previous := v1beta1.FindCondition(d.Agent.Status.Conditions, v1beta1.ConditionConnected)
	d.connected = d.Contact == ContactRecent || d.Contact == ContactUnknown && (previous == nil || previous.Reason != v1beta1.ReasonAgentIsDisconnected)

	d.connected = d.connected && !d.Inventory.Boot.MediumLost
	d.followKeys()
	d.releaseOnRequest()
	d.fault = cmp.Or(d.bind(), specFault(&d.Agent.Spec))
	d.timeReclaim()
	d.proposeErasure()
	d.askForEndpointTest()
	d.assess()
	if d.Record.Committed() {
		d.fault = cmp.Or(d.fault, d.lateEdits())
	} else {
		d.offer()
	}
	status := d.status()
	return Outcome{Record: d.Record, Status: status, Approved: d.Agent.Spec.Approved, Recheck: d.recheck}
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
	case PhaseOffered:
		if d.stall() != "" {
			record.end(PhaseVoid)
		}
	case PhaseLost:
		d.release()
	case PhaseClaimed:
		if d.stall() != "" {
			d.release()
		}
	case PhaseWritten, PhaseDone:
		if d.backInDiscovery() {
			d.release()
		}
	}
}

func (d *decision) release() {
	if d.Record.Committed() {
		d.Record.UnboundAt = stored(d.Now)
		// Nobody was asked about a boot that came while the host was installed.
		if d.BootNeedsApproval && d.Record.Boot.ID != d.Record.Attempt.BootID {
			d.Agent = d.Agent.DeepCopy()
			d.Agent.Spec.Approved = false
		}
	}
	d.Record.release()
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
	if d.UnbindHeld != "" {
		return Unavailable("the host is still bound. %s", d.UnbindHeld)
	}
	if record.Binding.Bound() {
		d.unbind()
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

func (d *decision) unbind() {
	record := &d.Record
	record.AwaitsDiscovery = record.Committed() && !d.backInDiscovery()
	record.LeftRunning = record.AwaitsDiscovery && d.ClusterLeaving
	if record.AwaitsDiscovery && record.Phase() == PhaseDone && record.Binding.Cluster != "" && d.Reclaims {
		record.Reclaim = &Reclaim{Cluster: record.Binding.Cluster, Node: record.Attempt.Plan.NodeName, Began: stored(d.Now)}
	}
	d.release()
	record.Binding, record.Endpoint, record.HasLogs, record.LogDigest = Binding{}, EndpointTest{}, false, ""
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
		duplicateOf: d.DuplicateOf,
		sharedID:    d.Record.HostID != d.Agent.Name,
		bound:       d.Record.Binding.Bound(),
		standalone:  d.Record.Binding.Standalone,
		endpoint:    d.Record.Endpoint,
		networks:    d.Target.MachineNetworks,
	}
	if profile := d.Target.Profile; profile != nil {
		s.needs = RequirementsOf(profile.Spec, d.wishes.effectiveRole())
		s.needsEndpoint = profile.Spec.Join == v1alpha1.JoinOpenShift
	}
	if d.Record.Committed() {
		// The agent is meant to fall silent, and the disk to carry its receipt.
		s.connected, s.released, s.needsEndpoint = true, append(s.released, d.Record.Attempt.ID), false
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
	leads := leadsOf(d.Agent, d.Record)
	disk, diskFault := d.disks.choose(leads)
	d.Record.KeptDisk = d.disks.toKeep(disk, leads)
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
	if pin := d.Record.Attempt.Disk; d.wishes.Disk == pin.ID || wire.IsPath(pin.ID, d.wishes.Disk) {
		frozen.Disk = d.wishes.Disk
	}
	if changed := d.wishes.changesFrom(frozen); len(changed) > 0 {
		return Invalid("%s changed after the install began and was not applied; undo the change, or unbind the host and install it again", strings.Join(changed, " and "))
	}
	return nil
}
