package presence

import (
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/rackwake/rackwake/internal/host"
)

// A registration that the API server refuses leaves a sighting, and no Agent whose deletion would drop it.
func TestALongSilentHostTakesNoMemoryAndIsJudgedTheSame(t *testing.T) {
	began, key, news := time.Now(), types.NamespacedName{Name: "refused"}, 0
	table := New(time.Minute, began)
	table.OnChange(func(types.NamespacedName) { news++ })
	table.Touch(key, began)
	for minute := range 60 {
		table.Sweep(began.Add(time.Duration(minute) * time.Minute))
	}
	later := began.Add(time.Hour)
	if contact, _ := table.Contact(key, later); contact != host.ContactLost || len(table.seen) != 0 || news != 2 {
		t.Errorf("the host is %v, with %d sightings kept and %d announcements", contact, len(table.seen), news)
	}
	table.Touch(key, later)
	if contact, _ := table.Contact(key, later); contact != host.ContactRecent || news != 3 {
		t.Errorf("the host that is back is %v, after %d announcements", contact, news)
	}
}
