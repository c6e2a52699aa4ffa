package hoststore

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/presence"
)

func TestAHostRestoredOntoAnOldHubHasTimeToBeHeard(t *testing.T) {
	restored := time.Unix(1_800_000_000, 0)
	s := &Store{Presence: presence.New(host.SilenceLimit, restored.Add(-time.Hour))}
	h := &Host{Agent: &v1beta1.Agent{ObjectMeta: metav1.ObjectMeta{Name: "one", CreationTimestamp: metav1.NewTime(restored)}}}
	h.Record.Boot.Began = restored.Add(-time.Hour)
	contact, undecided := s.Contact(h, restored.Add(time.Minute))
	if contact != host.ContactUnknown || undecided != host.SilenceLimit-time.Minute {
		t.Errorf("after a minute its contact is %v, for %v", contact, undecided)
	}
	if contact, _ := s.Contact(h, restored.Add(host.SilenceLimit)); contact != host.ContactLost {
		t.Errorf("at the limit its contact is %v", contact)
	}
}
