// Package host holds the rules of a host's life: values in, values out.
package host

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/wire"
)

// RecordVersion is the newest form of Record that this build understands.
const RecordVersion = 1

// maxReleased bounds the record. A host has one live receipt per disk at most.
const maxReleased = 16

// Record is all that must be remembered about a host. It is a stored format:
// add fields freely, and raise RecordVersion only when an older hub that
// ignored a change could harm a disk.
type Record struct {
	Version  int    `json:"version"`
	HostID   string `json:"hostID"`
	InfraEnv string `json:"infraEnv"`
	// Boot is the latest run of the agent.
	Boot    Boot     `json:"boot,omitzero"`
	Binding Binding  `json:"binding,omitzero"`
	Attempt *Attempt `json:"attempt,omitempty"`
	// KeptDisk is the ID of the disk that the hub chose, while it cannot be used or a fresh choice would fall on another.
	KeptDisk string `json:"keptDisk,omitempty"`
	// Released lists the attempts whose receipts may be overwritten.
	Released []string `json:"released,omitempty"`
	// AwaitsDiscovery is set from the unbinding of an installed host until it registers.
	AwaitsDiscovery bool `json:"awaitsDiscovery,omitempty"`
	// UnboundAt is when an install was last given up, by unbinding or on request.
	UnboundAt time.Time `json:"unboundAt,omitzero"`
	// Node is that of the host's last join. It outlasts the attempt, since the Node is removed later.
	Node NodeIdentity `json:"node,omitzero"`
	// Owed lists what is still to be removed from target clusters.
	Owed []Cleanup `json:"owed,omitempty"`
	// LeftRunning is set with AwaitsDiscovery when the cluster was being deleted. Nothing then reboots the host unasked.
	LeftRunning bool `json:"leftRunning,omitempty"`
	// Reclaim is the return to discovery of a host that AwaitsDiscovery.
	Reclaim *Reclaim `json:"reclaim,omitempty"`
	// Erasure is the latest request to erase disks, and what came of it.
	Erasure  *Erasure     `json:"erasure,omitempty"`
	Endpoint EndpointTest `json:"endpoint,omitzero"`
	// HadOwnImage is set once the host has booted a PreprovisioningImage.
	HadOwnImage bool `json:"hadOwnImage,omitempty"`
	// HasLogs is set once the host has uploaded its log, until it is unbound.
	HasLogs bool `json:"hasLogs,omitempty"`
	// LogDigest is that of its last upload, if replicas keep their own logs.
	LogDigest string `json:"logDigest,omitempty"`
}

// Boot is one run of the agent.
type Boot struct {
	ID           string `json:"id"`
	SecretHash   string `json:"secretHash"`
	Protocol     int    `json:"protocol"`
	AgentVersion string `json:"agentVersion,omitempty"`
	// Began is when it registered, by the hub's clock.
	Began time.Time `json:"began,omitzero"`
	// CoreOSInstaller is set if the live system has that program.
	CoreOSInstaller bool `json:"coreosInstaller,omitempty"`
	// Simulated is set if the host said that it has no hardware, and Real if not. An older record may have neither.
	Simulated bool `json:"simulated,omitempty"`
	Real      bool `json:"real,omitempty"`
	// HostImage names the PreprovisioningImage that was booted, if one was.
	HostImage string `json:"hostImage,omitempty"`
	// Key is the ID of the hub's key that the image carries a token and the CA of.
	Key string `json:"key,omitempty"`
	// SkewSeconds is how far the host's clock was ahead of the hub's.
	SkewSeconds int64 `json:"skewSeconds,omitempty"`
}

// Binding is what a host is bound to. The zero value is unbound.
type Binding struct {
	// Cluster is a ClusterDeployment's namespace/name.
	Cluster string `json:"cluster,omitempty"`
	// Standalone is a binding to an install that joins nothing.
	Standalone bool `json:"standalone,omitempty"`
}

// Bound reports whether the host is bound to anything.
func (b Binding) Bound() bool { return b != Binding{} }

// Phase is how far an attempt has come.
type Phase string

// The phases of an attempt.
const (
	// PhaseOffered may be claimed. Nothing is written yet.
	PhaseOffered Phase = "offered"
	// PhaseClaimed may be writing, or may have finished unseen.
	PhaseClaimed Phase = "claimed"
	// PhaseWritten is a complete write whose system has not been heard from.
	PhaseWritten Phase = "written"
	PhaseDone    Phase = "done"
	// PhaseVoid is known not to have completed, through no fault of its inputs.
	PhaseVoid Phase = "void"
	// PhaseFailed is known not to have completed, and would fail again.
	PhaseFailed Phase = "failed"
	// PhaseLost was claimed and left no evidence either way. A person decides.
	PhaseLost Phase = "lost"
)

// Attempt is one authorisation to write a disk.
type Attempt struct {
	ID     string       `json:"id"`
	Phase  Phase        `json:"phase"`
	BootID string       `json:"bootID"`
	Disk   wire.DiskPin `json:"disk"`
	Plan   Plan         `json:"plan"`

	OfferedAt time.Time `json:"offeredAt"`
	ClaimedAt time.Time `json:"claimedAt,omitzero"`
	// Interruptions counts the writes before this one that a reboot cut short.
	Interruptions int `json:"interruptions,omitempty"`

	Stage       wire.Stage `json:"stage"`
	Info        string     `json:"info,omitempty"`
	StageStart  time.Time  `json:"stageStart"`
	StageUpdate time.Time  `json:"stageUpdate"`

	// Addresses are the host's at the claim: all that its certificates may name.
	Addresses    []string  `json:"addresses,omitempty"`
	CallHomeHash string    `json:"callHomeHash,omitempty"`
	CSRs         []CSR     `json:"csrs,omitempty"`
	NodeReadyAt  time.Time `json:"nodeReadyAt,omitzero"`
	// NodeBoots counts the boot IDs that the Node has shown, of which NodeBootID is the last.
	NodeBoots  int    `json:"nodeBoots,omitempty"`
	NodeBootID string `json:"nodeBootID,omitempty"`
}

// Plan holds the inputs of an install, frozen at the offer.
type Plan struct {
	Wishes    Wishes             `json:"wishes,omitzero"`
	NodeName  string             `json:"nodeName"`
	Profile   string             `json:"profile"`
	Image     wire.OSImage       `json:"image"`
	FirstBoot v1alpha1.FirstBoot `json:"firstBoot"`
	Join      v1alpha1.Join      `json:"join"`
	// FirstBootDigest covers the user data, keys and certificates.
	FirstBootDigest string `json:"firstBootDigest,omitempty"`
	// KeylessDigest leaves the hub's own CA out, where the data holds that.
	KeylessDigest string `json:"keylessDigest,omitempty"`
}

// Follows reports whether the target still resolves to what the plan froze.
func (p Plan) Follows(target Target) bool {
	profile := target.Profile
	return profile != nil && profile.Name == p.Profile && ImageOf(profile.Spec) == p.Image &&
		profile.Spec.FirstBoot == p.FirstBoot && profile.Spec.Join == p.Join && p.sameFirstBoot(profile)
}

func (p Plan) sameFirstBoot(profile *Profile) bool {
	return profile.FirstBootDigest == p.FirstBootDigest || p.KeylessDigest != "" && profile.KeylessDigest == p.KeylessDigest
}

// CSR is a certificate request that was approved for the host.
type CSR struct {
	Name       string    `json:"name"`
	Kind       string    `json:"kind"`
	ApprovedAt time.Time `json:"approvedAt"`
}

// Cleanup is something of ours, or of the host's, on a target cluster.
type Cleanup struct {
	Cluster string `json:"cluster"`
	// TokenOf is the attempt whose bootstrap token is to go.
	TokenOf string `json:"tokenOf,omitempty"`
	Node    string `json:"node,omitempty"`
	// ReclaimOf is the node whose reclaim pod is to go.
	ReclaimOf string `json:"reclaimOf,omitempty"`
}

// DecodeRecord reads a stored record. After an error the host must be left alone.
func DecodeRecord(text string) (Record, error) {
	var record Record
	err := json.Unmarshal([]byte(text), &record)
	if err != nil {
		// A later version may have fields of other types, at which decoding stops.
		_ = json.Unmarshal([]byte(text), &struct {
			Version *int `json:"version"`
		}{&record.Version})
	}
	if record.Version > RecordVersion {
		return Record{}, fmt.Errorf("the host's record has version %d and this hub reads up to %d; upgrade the hub", record.Version, RecordVersion)
	}
	if err == nil && (record.Version < 1 || record.Attempt != nil && !record.Attempt.Phase.known()) {
		err = fmt.Errorf("unknown version or phase")
	}
	if err != nil {
		return Record{}, fmt.Errorf("the annotation %s cannot be read (%w); restore it from a backup, or remove it and reboot the host", v1alpha1.RecordAnnotation, err)
	}
	return record, nil
}

// Encode returns the stored form.
func (r Record) Encode() (string, error) {
	data, err := json.Marshal(r)
	return string(data), err
}

func (p Phase) known() bool {
	return p.mayHaveWritten() || p == PhaseOffered || p == PhaseVoid || p == PhaseFailed
}

// mayHaveWritten reports whether the disk may hold a complete install.
func (p Phase) mayHaveWritten() bool {
	return p == PhaseClaimed || p == PhaseWritten || p == PhaseDone || p == PhaseLost
}

// Phase returns the attempt's phase, or "" when there is none.
func (r Record) Phase() Phase {
	if r.Attempt == nil {
		return ""
	}
	return r.Attempt.Phase
}

// Committed reports whether the disk may hold a complete install.
func (r Record) Committed() bool { return r.Phase().mayHaveWritten() }

// LeftReceipt reports whether the install is known to have put its receipt on the disk. One that was adopted has none.
func (r Record) LeftReceipt() bool {
	return (r.Phase() == PhaseWritten || r.Phase() == PhaseDone) && !r.Attempt.ClaimedAt.IsZero()
}

// Underway reports whether a claimed install has still to finish.
func (r Record) Underway() bool { return r.Phase() == PhaseClaimed || r.Phase() == PhaseWritten }

// MayApproveByRule reports whether this boot may be approved without a person. One
// from shared media may be an imitation. The InfraEnv may be nil.
func (r Record) MayApproveByRule(env *v1beta1.InfraEnv) bool {
	return r.Boot.HostImage != "" || env != nil && r.InheritsApproval(env)
}

// InheritsApproval reports whether this boot has the approval of the one before. The InfraEnv may be nil.
func (r Record) InheritsApproval(env *v1beta1.InfraEnv) bool {
	strict := env != nil && strings.EqualFold(strings.TrimSpace(env.Annotations[v1alpha1.ReapproveAnnotation]), "true")
	return !strict && (r.Boot.HostImage != "" || !r.HadOwnImage)
}

// MayNeedKey reports whether retiring a key of the hub's could cut the host off.
// First-boot data holds the CA of the time of its claim, which may be any key's.
func (r Record) MayNeedKey(id string) bool {
	return r.Underway() || r.Phase() != PhaseDone && !r.AwaitsDiscovery && (r.Boot.Key == id || r.Boot.Key == "")
}

// Busy reports whether the host may be writing or erasing a disk.
func (r Record) Busy() bool { return r.Phase() == PhaseClaimed || r.erasing() }

// NeedsItsBoot reports whether a reboot could cut work on a disk short. An offer may be claimed at any moment.
func (r Record) NeedsItsBoot() bool { return r.Busy() || r.Phase() == PhaseOffered }

// BootsFromDisk reports whether the disk is known to hold the host's install.
func (r Record) BootsFromDisk() bool {
	return r.Phase() == PhaseWritten || r.Phase() == PhaseDone || r.LeftRunning
}

// end moves the attempt to a phase in which it needs no join secret.
func (r *Record) end(phase Phase) {
	attempt := r.Attempt
	if r.Underway() && attempt.Plan.Join == v1alpha1.JoinKubeadm {
		r.Owed = append(r.Owed, Cleanup{Cluster: r.Binding.Cluster, TokenOf: attempt.ID})
	}
	attempt.Phase, attempt.CallHomeHash = phase, ""
}

func (r *Record) fail(phase Phase, cause string, now time.Time) {
	r.end(phase)
	r.Attempt.enter(wire.StageFailed, cause, now)
}

// release forgets the attempt and lets its receipt be overwritten.
func (r *Record) release() {
	attempt := r.Attempt
	if attempt == nil {
		return
	}
	if r.Committed() {
		r.Released = append(r.Released, attempt.ID)
		r.Released = r.Released[max(len(r.Released)-maxReleased, 0):]
	}
	joined := attempt.Phase == PhaseDone || len(attempt.CSRs) > 0
	r.end(PhaseVoid)
	if joined && r.Binding.Cluster != "" {
		r.Owed = append(r.Owed, Cleanup{Cluster: r.Binding.Cluster, Node: attempt.Plan.NodeName})
	}
	r.Attempt = nil
}

// Farewell returns what the deletion of the host leaves to remove.
func (r Record) Farewell() []Cleanup {
	r = r.Clone()
	r.endReclaim()
	r.release()
	return r.Owed
}

// LeftAt returns when the host gave up the Node of a clean-up, or the zero time if it has not yet.
func (r Record) LeftAt(owed Cleanup) time.Time {
	switch {
	case !slices.Contains(r.Owed, owed):
		return time.Time{}
	case r.UnboundAt.IsZero():
		return r.Boot.Began // Release 0.1.0 noted no time for a host that was in discovery.
	}
	return r.UnboundAt
}

// Paid returns the record without a clean-up that has been done.
func (r Record) Paid(done Cleanup) Record {
	r = r.Clone()
	r.Owed = slices.DeleteFunc(r.Owed, func(c Cleanup) bool { return c == done })
	return r
}

func (a *Attempt) enter(stage wire.Stage, info string, now time.Time) {
	if a.Stage == stage && a.Info == info {
		return
	}
	now = stored(now)
	if a.Stage != stage {
		a.StageStart = now
	}
	a.Stage, a.Info, a.StageUpdate = stage, info, now
}

// stored rounds a time as the API does, so that it compares equal when read back.
func stored(t time.Time) time.Time { return t.UTC().Truncate(time.Second) }
