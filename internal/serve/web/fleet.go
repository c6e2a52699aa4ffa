package web

import (
	"context"
	"hash/maphash"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/internal/fleet"
)

const forgetAfter = time.Minute

// table remembers each host's row and when it changed, so that a poll costs and sends little.
type table struct {
	mu   sync.Mutex
	rows map[pair]*entry
	// clock only grows, also across restarts.
	clock int64
	swept time.Time
}

// pair is two of the cache's objects. A change replaces them, so their addresses stand for their versions.
type pair struct {
	agent   *v1beta1.Agent
	machine *metal3.BareMetalHost
}

type entry struct {
	row   fleet.Row
	made  int64
	asked time.Time
}

type fleetView struct {
	// Revision and Members go back in the next request. Unless Whole is set, Rows holds only changes.
	Revision string      `json:"revision"`
	Members  string      `json:"members"`
	Whole    bool        `json:"whole"`
	Rows     []fleet.Row `json:"rows"`
}

var seed = maphash.MakeSeed()

// snapshot is the cache at one moment. A later one has a higher revision.
type snapshot struct {
	agents   []*v1beta1.Agent
	machines []*metal3.BareMetalHost
	revision int64
}

func (t *table) snapshot(agents func() []*v1beta1.Agent, machines func() []*metal3.BareMetalHost) snapshot {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.clock = max(t.clock+1, time.Now().UnixMicro())
	return snapshot{agents(), machines(), t.clock}
}

func (s *Server) hosts(ctx context.Context, u user, r *http.Request) (view fleetView, err error) {
	seen := s.table.snapshot(s.Agents.All, s.Machines.All)
	if seen.agents, err = visible(ctx, &s.rights, u, seen.agents, &v1beta1.AgentList{}); err != nil {
		return view, err
	}
	if seen.machines, err = visible(ctx, &s.rights, u, seen.machines, &metal3.BareMetalHostList{}); err != nil {
		return view, err
	}
	return s.table.view(seen, r.URL.Query().Get("since"), r.URL.Query().Get("members")), nil
}

// view answers a page that has an earlier view's revision and members.
func (t *table) view(seen snapshot, knownRevision, knownMembers string) fleetView {
	now := time.Now()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sweep(now)
	var entries []*entry
	var members uint64
	fleet.Pair(seen.agents, seen.machines, func(agent *v1beta1.Agent, machine *metal3.BareMetalHost) {
		e := t.rows[pair{agent, machine}]
		if e == nil {
			e = &entry{row: fleet.HostOf(agent, machine).Row(), made: seen.revision}
			t.rows[pair{agent, machine}] = e
		}
		e.asked, entries, members = now, append(entries, e), members+maphash.String(seed, e.row.Namespace+"/"+e.row.ID)
	})
	view := fleetView{Revision: strconv.FormatInt(seen.revision, 10), Members: strconv.FormatUint(members, 16), Rows: []fleet.Row{}}
	since, _ := strconv.ParseInt(knownRevision, 10, 64) // With none, every row is new.
	view.Whole = view.Members != knownMembers
	for _, e := range entries {
		if view.Whole || e.made > since {
			view.Rows = append(view.Rows, e.row)
		}
	}
	return view
}

func (t *table) sweep(now time.Time) {
	if now.Sub(t.swept) < forgetAfter {
		return
	}
	kept := map[pair]*entry{}
	for key, e := range t.rows {
		if now.Sub(e.asked) < forgetAfter {
			kept[key] = e
		}
	}
	t.rows, t.swept = kept, now
}
