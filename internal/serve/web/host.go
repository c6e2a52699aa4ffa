package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"net/http"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	hivev1 "github.com/rackwake/rackwake/api/hive/v1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/fleet"
	"github.com/rackwake/rackwake/internal/timeline"
	"github.com/rackwake/rackwake/internal/wire"
)

type hostView struct {
	Row       fleet.Row                  `json:"row"`
	Why       fleet.Explanation          `json:"why"`
	Inventory wire.Inventory             `json:"inventory"`
	Target    string                     `json:"target,omitempty"`
	Bound     bool                       `json:"bound"`
	HasLog    bool                       `json:"hasLog"`
	Checks    []v1beta1.ValidationResult `json:"checks"`
	Timeline  []timeline.Entry           `json:"timeline"`
	// TimelineError says why there is no timeline.
	TimelineError string `json:"timelineError,omitempty"`
	// Clusters and Profiles are what the host can be bound to.
	Clusters []string `json:"clusters"`
	Profiles []string `json:"profiles"`
}

func hostOf(ctx context.Context, u user, r *http.Request) (*fleet.Host, timeline.Subject, error) {
	key := client.ObjectKey{Namespace: r.PathValue("namespace"), Name: r.PathValue("name")}
	h, err := fleet.Get(ctx, u, key)
	if err == nil && h.Agent != nil {
		key.Name = h.Agent.Name
	}
	return h, timeline.Subject{Kind: timeline.KindAgent, ObjectKey: key}, err
}

func (s *Server) host(ctx context.Context, u user, r *http.Request) (*hostView, error) {
	h, subject, err := hostOf(ctx, u, r)
	if err != nil {
		return nil, err
	}
	view := &hostView{Row: h.Row(), Why: h.Why(), Inventory: h.Inventory, Bound: h.Record.Binding.Bound(), HasLog: h.Record.HasLogs}
	if h.Agent == nil {
		return view, nil
	}
	view.Target = h.Agent.Status.InstallationDiskID
	if disk := h.Disk(); disk != nil {
		view.Target = disk.ID
	}
	for _, results := range h.Agent.Status.ValidationsInfo {
		view.Checks = append(view.Checks, results...)
	}
	rank := func(result v1beta1.ValidationResult) int {
		return slices.Index([]string{"pending", "success", "disabled"}, result.Status)
	}
	slices.SortFunc(view.Checks, func(a, b v1beta1.ValidationResult) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.ID, b.ID))
	})
	if view.Timeline, view.TimelineError = s.timelineOf(subject); view.Bound {
		return view, nil
	}
	// What the user may not list is simply not offered.
	if clusters := (hivev1.ClusterDeploymentList{}); u.List(ctx, &clusters, client.InNamespace(subject.Namespace)) == nil {
		for _, cluster := range clusters.Items {
			view.Clusters = append(view.Clusters, cluster.Name)
		}
	}
	if profiles := (v1alpha1.InstallProfileList{}); u.List(ctx, &profiles, client.InNamespace(subject.Namespace)) == nil {
		for _, profile := range profiles.Items {
			view.Profiles = append(view.Profiles, profile.Name)
		}
	}
	return view, nil
}

// timelineWait keeps a record store that hangs from holding up the rest of a host's page.
const timelineWait = 3 * time.Second

func (s *Server) timelineOf(subject timeline.Subject) (entries []timeline.Entry, failure string) {
	type answer struct {
		entries []timeline.Entry
		err     error
	}
	answers := make(chan answer, 1)
	go func() {
		entries, err := s.Timelines.Entries(subject)
		answers <- answer{entries, err}
	}()
	select {
	case got := <-answers:
		if got.err != nil {
			return nil, "The record store cannot be read: " + got.err.Error()
		}
		return got.entries, ""
	case <-time.After(timelineWait):
		return nil, "The record store does not answer."
	}
}

func (s *Server) log(ctx context.Context, u user, r *http.Request) (string, error) {
	h, subject, err := hostOf(ctx, u, r)
	if err != nil || !h.Record.HasLogs {
		return "", err
	}
	text, err := s.Timelines.Log(subject, h.Record.LogDigest)
	if errors.Is(err, fs.ErrNotExist) {
		return timeline.NoLogText, nil
	}
	return string(text), err
}

// change returns a plan, and carries it out only when the request repeats that plan's lines.
func (s *Server) change(ctx context.Context, u user, r *http.Request) (*fleet.Plan, error) {
	var request struct {
		fleet.Change
		Confirmed []string `json:"confirmed"`
	}
	if json.NewDecoder(r.Body).Decode(&request) != nil || request.Change == (fleet.Change{}) {
		return nil, errors.New("the request names no change")
	}
	h, _, err := hostOf(ctx, u, r)
	if err != nil {
		return nil, err
	}
	plan, err := h.Plan(ctx, u, request.Change)
	switch {
	case err != nil || request.Confirmed == nil:
		return plan, err
	case !slices.Equal(plan.Lines, request.Confirmed):
		return nil, errors.New("the host changed after the plan was shown; ask again")
	}
	return plan, plan.Apply(ctx, u)
}
