package host

import (
	"fmt"
	"strings"
	"time"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/usertext"
)

// ReclaimLimit is how long a host has to drain and come back.
const ReclaimLimit = time.Hour

// Reclaim is a try at starting discovery from inside the installed system.
type Reclaim struct {
	Cluster string    `json:"cluster"`
	Node    string    `json:"node"`
	Began   time.Time `json:"began"`
	// Draining is set once the Node is cordoned. A cluster that is away for a while then ends nothing.
	Draining bool `json:"draining,omitempty"`
	// Launched is set before the pod is made, so that the pod is never left without an owner.
	Launched bool `json:"launched,omitempty"`
	// Info says what it waits for, and Error why it was given up.
	Info  string `json:"info,omitempty"`
	Error string `json:"error,omitempty"`
}

// Running reports whether there is a reclaim that has not failed.
func (r *Reclaim) Running() bool { return r != nil && r.Error == "" }

// ReclaimTimeLeft is how much longer the host counts as being taken out of service, by its pod or
// its BMC. A reclaim that failed counts too, if the hub can run pods at all: the next would fare no better.
func (r Record) ReclaimTimeLeft(hasBMC, runsPods bool, now time.Time) time.Duration {
	byPod := r.Reclaim != nil && (runsPods || r.Reclaim.Running() || r.Reclaim.Launched)
	if !r.AwaitsDiscovery || r.LeftRunning || !byPod && !hasBMC {
		return 0
	}
	return max(r.UnboundAt.Add(ReclaimLimit).Sub(now), 0)
}

// Reclaiming returns the record with news of its running reclaim.
func (r Record) Reclaiming(launched bool, info string) Record {
	r = r.Clone()
	r.Reclaim.Launched, r.Reclaim.Info = r.Reclaim.Launched || launched, usertext.Printable(info, maxInfo)
	return r
}

// Drained returns the record of a reclaim that has these pods yet to move.
func (r Record) Drained(remaining []string) Record {
	var info string
	if len(remaining) > 0 {
		info = fmt.Sprintf("%s left: %s", usertext.Count(len(remaining), "pod"), strings.Join(remaining[:min(len(remaining), 3)], ", "))
	}
	return r.Reclaiming(len(remaining) == 0, info)
}

// Cordoned returns the record of a reclaim whose drain has begun.
func (r Record) Cordoned() Record {
	r = r.Clone()
	r.Reclaim.Draining = true
	return r
}

// ReclaimFailed returns the record with its running reclaim given up.
func (r Record) ReclaimFailed(cause string) Record {
	r = r.Clone()
	r.endReclaim()
	r.Reclaim.Info, r.Reclaim.Error = "", usertext.Printable(cause, maxInfo)
	return r
}

// endReclaim sees to it that the pod cannot start later, when nobody expects it.
func (r *Record) endReclaim() {
	if r.Reclaim.Running() && r.Reclaim.Launched {
		r.Owed = append([]Cleanup{{Cluster: r.Reclaim.Cluster, ReclaimOf: r.Reclaim.Node}}, r.Owed...)
	}
}

func (d *decision) timeReclaim() {
	reclaim := d.Record.Reclaim
	if !reclaim.Running() {
		return
	}
	if left := reclaim.Began.Add(ReclaimLimit).Sub(d.Now); left > 0 {
		d.recheckIn(left)
		return
	}
	d.Record = d.Record.ReclaimFailed(withInfo(fmt.Sprintf("it did not end within %d minutes", int(ReclaimLimit.Minutes())), reclaim.Info))
}

// state describes a host that awaits discovery. The reclaim may be nil.
func (r *Reclaim) state() (v1beta1.HostState, string) {
	switch {
	case r == nil:
		return v1beta1.StateUnbindingPendingUserAction, "The host is unbound and still runs what was installed; boot it from the discovery image."
	case r.Error != "":
		return v1beta1.StateUnbindingPendingUserAction, "The host could not be reclaimed: " + sentence(r.Error) + " Boot it from the discovery image."
	case r.Launched:
		return v1beta1.StateReclaimingRebooting, withInfo("The Node "+r.Node+" is starting the discovery image", r.Info)
	}
	return v1beta1.StateReclaiming, withInfo("The Node "+r.Node+" is being drained", r.Info)
}
