package host

import (
	"testing"
	"time"
)

func TestNodeIsOwedFromTheTimeThatItsOwnInstallWasGivenUp(t *testing.T) {
	owed := Cleanup{Cluster: testCluster, Node: "node-1"}
	for name, giveUp := range map[string]func(*world){
		"unbound while it runs": func(w *world) { w.unbind() },
		"unbound in discovery":  func(w *world) { w.reboot().unbind() },
		"released on request": func(w *world) {
			w.reboot().Agent.Annotations["rackwake.dev/release-attempt"] = w.Record.Attempt.ID
			w.decide()
		},
	} {
		w := newWorld(t).written().join()
		w.Record.UnboundAt = w.Now.Add(-time.Hour) // That of an earlier install.
		if left := w.Record.LeftAt(owed); !left.IsZero() {
			t.Errorf("%s: a Node in use was left at %v", name, left)
		}
		if giveUp(w.wait(time.Minute)); !w.Record.LeftAt(owed).Equal(w.Now) {
			t.Errorf("%s: the Node was left at %v, not %v", name, w.Record.LeftAt(owed), w.Now)
		}
	}
	began := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	if left := (Record{Owed: []Cleanup{owed}, Boot: Boot{Began: began}}).LeftAt(owed); !left.Equal(began) {
		t.Errorf("with no time of unbinding, the Node was left at %v", left)
	}
}
