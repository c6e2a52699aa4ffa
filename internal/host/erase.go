package host

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/usertext"
	"github.com/rackwake/rackwake/internal/wire"
)

// Erasure is one proposal to erase disks. Its ID is random and pins a boot and
// the disks as they were, so a confirmation can never apply to anything else.
type Erasure struct {
	ID string `json:"id"`
	// Request is a digest of the annotations that asked for it, until they are removed.
	Request   string           `json:"request,omitempty"`
	BootID    string           `json:"bootID"`
	Method    wire.EraseMethod `json:"method"`
	Disks     []wire.DiskPin   `json:"disks"`
	ClaimedAt time.Time        `json:"claimedAt,omitzero"`
	EndedAt   time.Time        `json:"endedAt,omitzero"`
	Erased    []string         `json:"erased,omitempty"`
	Error     string           `json:"error,omitempty"`
}

func (e *Erasure) proposed() bool { return e != nil && e.ClaimedAt.IsZero() && e.EndedAt.IsZero() }

func (r Record) erasing() bool {
	return r.Erasure != nil && !r.Erasure.ClaimedAt.IsZero() && r.Erasure.EndedAt.IsZero()
}

func eraseRequest(agent *v1beta1.Agent) string {
	names := usertext.List(agent.Annotations[v1alpha1.EraseDisksAnnotation])
	if len(names) == 0 {
		return ""
	}
	return shortDigest(fmt.Appendf(nil, "%q %q", names, agent.Annotations[v1alpha1.EraseMethodAnnotation]))
}

// mayErase reports whether this boot holds the erasure or may claim it.
func (r Record) mayErase(agent *v1beta1.Agent) bool {
	erasure := r.Erasure
	if erasure == nil || erasure.BootID != r.Boot.ID {
		return false
	}
	return r.erasing() || erasure.proposed() && erasure.Request == eraseRequest(agent) && strings.TrimSpace(agent.Annotations[v1alpha1.ConfirmEraseAnnotation]) == erasure.ID &&
		!r.Binding.Bound() && WantedCluster(agent) == "" && agent.DeletionTimestamp == nil
}

// AwaitsErasure reports whether an erasure is confirmed, and has yet to begin.
func (r Record) AwaitsErasure(agent *v1beta1.Agent) bool {
	return r.Erasure.proposed() && r.mayErase(agent)
}

func (d *decision) proposeErasure() {
	record, request := &d.Record, eraseRequest(d.Agent)
	old := record.Erasure
	switch {
	case record.erasing():
		return
	case old != nil && !old.proposed() && old.Request == request:
		return // It has had its one try.
	case old.proposed():
		record.Erasure = nil
	case old != nil:
		old.Request = ""
	}
	if request == "" {
		return
	}
	next := &Erasure{ID: d.FreshAttemptID[:12], Request: request, BootID: record.Boot.ID}
	if d.eraseFault = d.pinErasure(next); d.eraseFault != "" {
		return
	}
	if old.proposed() && old.Request == request && old.BootID == next.BootID && slices.Equal(old.Disks, next.Disks) {
		next = old
	}
	record.Erasure = next
}

func (d *decision) pinErasure(erasure *Erasure) (fault string) {
	names := usertext.List(d.Agent.Annotations[v1alpha1.EraseDisksAnnotation])
	method := cmp.Or(strings.TrimSpace(d.Agent.Annotations[v1alpha1.EraseMethodAnnotation]), string(wire.EraseSignatures))
	for _, known := range []wire.EraseMethod{wire.EraseSignatures, wire.EraseOverwrite} {
		if strings.EqualFold(method, string(known)) {
			erasure.Method = known
		}
	}
	switch {
	case erasure.Method == "":
		return fmt.Sprintf("The method %q is not known; use Signatures or Overwrite.", usertext.Printable(method, 64))
	case len(names) > wire.MaxEraseDisks:
		return fmt.Sprintf("%d disks are named and the limit is %d; erase them in turns.", len(names), wire.MaxEraseDisks)
	case d.Record.Binding.Bound() || WantedCluster(d.Agent) != "":
		return "The host is bound; unbind it first."
	case d.Record.AwaitsDiscovery || !d.connected:
		return "The host does not run the discovery image; boot it from that."
	}
	for _, name := range names {
		disk := disks{all: d.Inventory.Disks}.find(func(disk *wire.Disk) bool { return NamesDisk(name, disk) })
		switch {
		case disk == nil:
			return fmt.Sprintf("The host has no disk %q; name one by its id in status.inventory.", usertext.Printable(name, 200))
		case unreadable(disk) || disk.BootMedium || disk.ReadOnly || disk.Mounted || disk.MultipathMember || !disk.Pin().Identifies(disk):
			return fmt.Sprintf("The disk %s cannot be erased: %s.", disk.ID, strings.Join(ineligibility(disk, 0), ", and "))
		case !slices.Contains(erasure.Disks, disk.Pin()):
			erasure.Disks = append(erasure.Disks, disk.Pin())
		}
	}
	return ""
}

// ClaimErasure judges a host's request to begin erasing.
func (r Record) ClaimErasure(agent *v1beta1.Agent, claim wire.EraseClaim, now time.Time) (Record, error) {
	if !r.mayErase(agent) || r.Erasure.ID != claim.ID || r.Erasure.BootID != claim.BootID {
		return r, Refusal("this boot of the host has no such erasure, or it was withdrawn")
	}
	if r = r.Clone(); r.Erasure.proposed() {
		r.Erasure.ClaimedAt = stored(now)
	}
	return r, nil
}

// EndErasure takes in the outcome. A repeated one changes nothing.
func (r Record) EndErasure(result wire.EraseResult, now time.Time) (Record, error) {
	if r.Erasure == nil || r.Erasure.ID != result.ID || r.Erasure.BootID != r.Boot.ID {
		return r, Refusal("this boot of the host has no such erasure")
	}
	if !r.Erasure.EndedAt.IsZero() {
		return r, nil
	}
	r = r.Clone()
	erasure := r.Erasure
	// The claim is not asked for, since a restore may have forgotten it.
	for _, pin := range erasure.Disks {
		if slices.Contains(result.Erased, pin.ID) {
			erasure.Erased = append(erasure.Erased, pin.ID)
		}
	}
	if erasure.Error, erasure.EndedAt = usertext.Printable(result.Error, maxInfo), stored(now); len(erasure.Erased) < len(erasure.Disks) {
		erasure.Error = cmp.Or(erasure.Error, "the host did not report every disk as erased")
	}
	return r, nil
}

func (r *Record) interruptErasure(now time.Time) {
	if r.erasing() {
		r.Erasure.EndedAt, r.Erasure.Error = stored(now), "the host restarted, so the disks may be partly erased"
	}
}

func (d *decision) erasureCondition() (condition v1beta1.Condition, has bool) {
	erasure := d.Record.Erasure
	switch {
	case d.eraseFault != "":
		condition = lacks(v1alpha1.ReasonEraseRefused, d.eraseFault)
	case erasure == nil:
	case d.Record.mayErase(d.Agent) && erasure.proposed():
		condition = lacks(v1alpha1.ReasonErasing, fmt.Sprintf("About to erase %s (%s), unless the hub is paused. To withdraw that, remove the annotation %s.",
			erasure.diskList(nil), erasure.Method, v1alpha1.EraseDisksAnnotation))
	case d.Record.mayErase(d.Agent) && !d.connected:
		condition = lacks(v1alpha1.ReasonErasing, fmt.Sprintf("The hub lost contact with the host while it erased %s (%s). That may be unfinished; look at its console.", erasure.diskList(nil), erasure.Method))
	case d.Record.mayErase(d.Agent):
		condition = lacks(v1alpha1.ReasonErasing, fmt.Sprintf("Erasing %s (%s).", erasure.diskList(nil), erasure.Method))
	case erasure.proposed():
		condition = lacks(v1alpha1.ReasonEraseUnconfirmed, fmt.Sprintf("This would erase %s (%s). To go ahead, annotate the Agent with %s=%s",
			erasure.diskList(d.Inventory.Disks), erasure.Method, v1alpha1.ConfirmEraseAnnotation, erasure.ID))
	case erasure.Error != "":
		condition = lacks(v1alpha1.ReasonEraseFailed, fmt.Sprintf("%d of %d disks were erased: %s To try again, remove the annotation %s and set it anew.",
			len(erasure.Erased), len(erasure.Disks), sentence(erasure.Error), v1alpha1.EraseDisksAnnotation))
	default:
		condition = holds(v1alpha1.ReasonErased, fmt.Sprintf("Erased %s (%s) at %s.", erasure.diskList(nil), erasure.Method, erasure.EndedAt.Format(time.RFC3339)))
	}
	condition.Type = v1alpha1.ConditionDisksErased
	return condition, condition.Reason != ""
}

// diskList names the disks, with what they hold if the inventory is given.
func (e *Erasure) diskList(inventory []wire.Disk) string {
	var parts []string
	for _, pin := range e.Disks {
		part := fmt.Sprintf("%s [serial %s; %s", pin.ID, cmp.Or(printable(pin.Serial), "unknown"), gigabytes(pin.SizeBytes))
		if disk := (disks{all: inventory}).find(pin.Identifies); disk != nil {
			part += "; " + DescribeContents(disk)
		}
		parts = append(parts, part+"]")
	}
	return strings.Join(parts, ", ")
}
