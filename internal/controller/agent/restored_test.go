package agent

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/host"
)

func TestOnlyARestoredAgentWaitsAndNotForEver(t *testing.T) {
	made := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	agent := &v1beta1.Agent{ObjectMeta: metav1.ObjectMeta{CreationTimestamp: metav1.NewTime(made)}}
	before, after := made.Add(-time.Minute), made.Add(time.Minute)
	for name, c := range map[string]struct {
		record host.Record
		age    time.Duration
		waits  bool
	}{
		"restored installed":       {host.Record{Attempt: &host.Attempt{OfferedAt: before}}, 59 * time.Minute, true},
		"restored unbound":         {host.Record{UnboundAt: before}, 59 * time.Minute, true},
		"restored an hour ago":     {host.Record{Attempt: &host.Attempt{OfferedAt: before}}, time.Hour, false},
		"installed on this hub":    {host.Record{Attempt: &host.Attempt{OfferedAt: after}}, 2 * time.Minute, false},
		"unbound on this hub":      {host.Record{UnboundAt: after}, 2 * time.Minute, false},
		"never installed":          {host.Record{}, time.Minute, false},
		"offered as it registered": {host.Record{Attempt: &host.Attempt{OfferedAt: made}}, time.Minute, false},
	} {
		if waits := justRestored(agent, c.record, made.Add(c.age)); waits != c.waits {
			t.Errorf("%s: waits is %v", name, waits)
		}
	}
}
