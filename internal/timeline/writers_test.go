package timeline

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/must"
)

// moodyShelf holds one file, as a bucket that is slow, is down, or loses its answers.
type moodyShelf struct {
	delay        time.Duration
	backAt       time.Time
	losesAnswers bool

	mu   sync.Mutex
	data []byte
}

func (s *moodyShelf) read(string) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.data == nil {
		return nil, fs.ErrNotExist
	}
	return append([]byte{}, s.data...), nil
}

func (s *moodyShelf) write(_ string, data []byte) (err error) {
	time.Sleep(s.delay)
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Now().Before(s.backAt) {
		err = errors.New("the store is down")
	}
	if err == nil || s.losesAnswers {
		s.data = data
	}
	return err
}

func (*moodyShelf) extend(string, []byte, int64) (bool, error) { return false, nil }

// leading runs a leader's recorder that has seen three changes of one host.
func leading(t *testing.T, s shelf) (r *Recorder, told <-chan string, stop func()) {
	elected, ended, recorded := make(chan struct{}), make(chan error), events.NewFakeRecorder(10)
	close(elected)
	r = &Recorder{Store: &Store{shelf: s}, Events: recorded, Elected: elected, Log: slog.New(slog.DiscardHandler)}
	r.begin()
	for _, reason := range []string{"Bound", "WritingDisk", "InstallFailed"} {
		r.note(KindAgent, &v1beta1.Agent{ObjectMeta: metav1.ObjectMeta{Namespace: "a", Name: "0"}}, host.Transition{Reason: reason, Notable: true})
	}
	ctx, cancel := context.WithCancel(t.Context())
	go func() { ended <- r.Run(ctx) }()
	return r, recorded.Events, func() { cancel(); must.Succeed(t, <-ended) }
}

func wantEntries(t *testing.T, r *Recorder, want string) {
	t.Helper()
	var names string
	for _, entry := range must.Get(r.Store.Entries(subject(0)))(t) {
		names += entry.Name + ","
	}
	if names != want {
		t.Errorf("the timeline has %q, not %q", names, want)
	}
}

func TestAnOutageOfTheStoreLosesNoEntryAndDoublesNone(t *testing.T) {
	for _, losesAnswers := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			r, told, stop := leading(t, &moodyShelf{backAt: time.Now().Add(time.Minute), losesAnswers: losesAnswers})
			time.Sleep(2 * time.Minute)
			stop()
			if wantEntries(t, r, "Bound,WritingDisk,InstallFailed,"); len(told) != 3 {
				t.Errorf("there are %d Events", len(told))
			}
		})
	}
}

func TestAStoreThatStaysDownIsGivenUpOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, _, stop := leading(t, &moodyShelf{backAt: time.Now().Add(longestOutage + time.Minute)})
		time.Sleep(time.Hour)
		stop()
		wantEntries(t, r, "")
	})
}

func TestAHangingStoreDelaysNoEventAndNoStop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, told, stop := leading(t, &moodyShelf{delay: bucketTimeout})
		if synctest.Wait(); len(told) != 3 {
			t.Errorf("there are %d Events", len(told))
		}
		began := time.Now()
		if stop(); time.Since(began) > lastChance {
			t.Errorf("the stop took %s", time.Since(began))
		}
		// Only the write that had begun may meet those of the next leader.
		time.Sleep(time.Hour)
		wantEntries(t, r, "Bound,")
	})
}

func TestAStopWritesWhatIsQueued(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, _, stop := leading(t, &moodyShelf{delay: lastChance / 10})
		stop()
		wantEntries(t, r, "Bound,WritingDisk,InstallFailed,")
	})
}
