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

func (s *Server) hosts(ctx context.Context, u user, r *http.Request) (fleetView, error) {
	agents, err := visible(ctx, &s.rights, u, s.Agents.All(), &v1beta1.AgentList{})
	if err != nil {
		return fleetView{}, err
	}
	machines, err := visible(ctx, &s.rights, u, s.Machines.All(), &metal3.BareMetalHostList{})
	if err != nil {
		return fleetView{}, err
	}
	t, now := &s.table, time.Now()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sweep(now)
	t.clock = max(t.clock+1, now.UnixMicro())
	var entries []*entry
	var members uint64
	fleet.Pair(agents, machines, func(agent *v1beta1.Agent, machine *metal3.BareMetalHost) {
		e := t.rows[pair{agent, machine}]
		if e == nil {
			e = &entry{row: fleet.HostOf(agent, machine).Row(), made: t.clock}
			t.rows[pair{agent, machine}] = e
		}
		e.asked, entries, members = now, append(entries, e), members+maphash.String(seed, e.row.Namespace+"/"+e.row.ID)
	})
	view := fleetView{Revision: strconv.FormatInt(t.clock, 10), Members: strconv.FormatUint(members, 16), Rows: []fleet.Row{}}
	since, _ := strconv.ParseInt(r.URL.Query().Get("since"), 10, 64) // With none, every row is new.
	view.Whole = view.Members != r.URL.Query().Get("members")
	for _, e := range entries {
		if view.Whole || e.made > since {
			view.Rows = append(view.Rows, e.row)
		}
	}
	return view, nil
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
