package host

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/rackwake/rackwake/internal/csr"
	"github.com/rackwake/rackwake/internal/usertext"
	"github.com/rackwake/rackwake/internal/wire"
)

const (
	// CSRWait is how long a Ready Node may take to ask for its certificates.
	// Many kubelets never ask for a serving certificate.
	CSRWait = 30 * time.Second
	maxCSRs = 16
)

// These begin the obstacles of a join that the hub has stopped helping.
const (
	OldTokenText   = "its join token is over a day old"
	UnapprovedText = "the host is no longer approved"
)

// NodeIdentity is what a kubelet says of its system and of its board.
type NodeIdentity struct {
	MachineID  string `json:"machineID"`
	SystemUUID string `json:"systemUUID"`
}

// IdentityOf returns a Node's, as it is stored.
func IdentityOf(node *corev1.Node) NodeIdentity {
	info := &node.Status.NodeInfo
	return NodeIdentity{MachineID: usertext.Printable(info.MachineID, 64), SystemUUID: strings.ToLower(usertext.Printable(info.SystemUUID, 64))}
}

// Disowns reports whether a Node is known to be another machine's. One ID alone changes with a new board or a new system.
func (r Record) Disowns(node *corev1.Node) bool {
	differ := func(a, b string) bool { return a != "" && b != "" && a != b }
	found := IdentityOf(node)
	return differ(r.Node.MachineID, found.MachineID) && differ(r.Node.SystemUUID, found.SystemUUID)
}

// Joining is what a target cluster shows of a host's install.
type Joining struct {
	// Approved lists the host's requests, whoever approved them.
	Approved []CSR
	// NodeExists and NodeReady are about a Node made since the claim.
	NodeExists, NodeReady bool
	// BootID and Identity are the Node's.
	BootID   string
	Identity NodeIdentity
	// Obstacle says what stands in the way, if that is known.
	Obstacle string
	// Unfinished is set while a label or an approval has still to be written.
	Unfinished bool
}

// Observed returns the record of an install that is under way, moved on by
// what its cluster shows.
func (r Record) Observed(seen Joining, now time.Time) Record {
	r = r.Clone()
	attempt := r.Attempt
	for _, request := range seen.Approved {
		if !slices.ContainsFunc(attempt.CSRs, func(known CSR) bool { return known.Name == request.Name }) && attempt.countCSRs(request.Kind) < maxCSRs/2 {
			request.ApprovedAt = stored(request.ApprovedAt)
			attempt.CSRs = append(attempt.CSRs, request)
		}
	}
	if id := usertext.Printable(seen.BootID, 64); id != "" && id != attempt.NodeBootID {
		attempt.NodeBootID, attempt.NodeBoots = id, attempt.NodeBoots+1
	}
	if seen.NodeExists {
		r.Node = seen.Identity
	}
	stage := attempt.Stage
	switch {
	case seen.NodeExists:
		stage = wire.StageJoined
	case len(attempt.CSRs) > 0 && stage != wire.StageJoined:
		stage = wire.StageConfiguring
	case attempt.Phase == PhaseClaimed:
		return r // Still writing, and the host's own reports say more.
	}
	attempt.Phase = PhaseWritten
	if seen.NodeReady && attempt.NodeReadyAt.IsZero() {
		attempt.NodeReadyAt = stored(now)
	}
	certified := attempt.countCSRs(csr.Client) > 0 && attempt.countCSRs(csr.Serving) > 0
	if seen.NodeReady && !seen.Unfinished && (certified || now.Sub(attempt.NodeReadyAt) >= CSRWait) {
		r.end(PhaseDone)
		stage = wire.StageDone
	}
	// Obstacles that come and go are no progress: a kubelet that waits keeps filing requests, and a cluster may flicker.
	if info := usertext.Printable(seen.Obstacle, maxInfo); stage == attempt.Stage {
		attempt.Info = info
	} else {
		attempt.enter(stage, info, now)
	}
	return r
}

func (a *Attempt) countCSRs(kind string) int {
	count := 0
	for _, request := range a.CSRs {
		if request.Kind == kind {
			count++
		}
	}
	return count
}
