package timeline

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/internal/must"
)

func subject(i int) Subject {
	return Subject{KindAgent, client.ObjectKey{Namespace: "a", Name: fmt.Sprint(i)}}
}

func TestTimelineKeepsItsNewestEntries(t *testing.T) {
	store, err := Open(t.TempDir(), MaxBytes)
	for i := range 300 {
		err = errors.Join(err, store.Append(subject(0), Entry{Name: fmt.Sprint(i), Message: strings.Repeat("x", 1000)}))
	}
	entries, _ := store.Entries(subject(0))
	if err != nil || len(entries) < 100 || len(entries) > MaxTimelineBytes/1000 || entries[len(entries)-1].Name != "299" {
		t.Errorf("%d entries, error %v", len(entries), err)
	}
}

func TestALineThatWasCutShortCostsNoOtherEntry(t *testing.T) {
	dir := t.TempDir()
	store, err := Open(dir, MaxBytes)
	err = errors.Join(err,
		os.WriteFile(filepath.Join(dir, subject(0).handle().String()+timelineSuffix), []byte("{\"name\":\"whole\"}\n{\"name\":\"cu"), 0o600),
		store.Append(subject(0), Entry{Name: "second"}), store.Append(subject(0), Entry{Name: "third"}))
	entries, _ := store.Entries(subject(0))
	if want := []Entry{{Name: "whole"}, {Name: "second"}, {Name: "third"}}; err != nil || !slices.Equal(entries, want) {
		t.Errorf("the entries are %v, and the error %v", entries, err)
	}
}

func TestFullStoreDropsLogsBeforeTimelines(t *testing.T) {
	dir := t.TempDir()
	store, err := Open(dir, 100_000)
	err = errors.Join(err, store.Append(subject(0), Entry{Name: "first"}))
	for i := range 50 {
		err = errors.Join(err, store.PutLog(subject(i), make([]byte, 10_000)))
	}
	files, _ := os.ReadDir(dir)
	if entries, _ := store.Entries(subject(0)); err != nil || len(files) > 11 || len(entries) != 1 {
		t.Errorf("%d files, %d entries, error %v", len(files), len(entries), err)
	}
	if _, err := store.Log(subject(0), ""); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the oldest log gives %v", err)
	}
}

func TestALowerLimitStopsTheGrowthAndCostsNoRecordAtTheStart(t *testing.T) {
	dir := t.TempDir()
	store, err := Open(dir, MaxBytes)
	err = errors.Join(err, store.PutLog(subject(0), make([]byte, 10_000)), store.PutLog(subject(1), make([]byte, 10_000)))
	store, reopening := Open(dir, 1000)
	kept, _ := os.ReadDir(dir)
	err = errors.Join(err, reopening, store.PutLog(subject(2), make([]byte, 10_000)))
	if later, _ := os.ReadDir(dir); err != nil || len(kept) != 2 || len(later) > 2 {
		t.Errorf("%d logs at the start, then %d, and the error %v", len(kept), len(later), err)
	}
}

func TestFullStoreNeitherCountsNorRemovesOtherFiles(t *testing.T) {
	dir := t.TempDir()
	others := []string{"backup.tar", "syslog.log", "events.jsonl", subject(0).handle().String() + ".log.bak"}
	for _, name := range others {
		if err := os.WriteFile(filepath.Join(dir, name), make([]byte, 2000), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	leftByCrash := filepath.Join(dir, subject(1).handle().String()+logSuffix+".new")
	err := os.WriteFile(leftByCrash, make([]byte, 2000), 0o600)
	store, openErr := Open(dir, 1000)
	err = errors.Join(err, openErr, store.PutLog(subject(0), []byte("kept")))
	for _, name := range others {
		_, statErr := os.Stat(filepath.Join(dir, name))
		err = errors.Join(err, statErr)
	}
	if log, _ := store.Log(subject(0), ""); err != nil || string(log) != "kept" {
		t.Errorf("the log is %q, and the error %v", log, err)
	}
	if _, err := os.Stat(leftByCrash); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an unfinished log gives %v", err)
	}
}

func TestAnEarlierLogIsNotTakenForTheLast(t *testing.T) {
	store := must.Get(Open(t.TempDir(), MaxBytes))(t)
	must.Succeed(t, store.PutLog(subject(0), []byte("first")))
	// With one store, a log whose upload was never noted is still the last.
	must.Get(store.Log(subject(0), store.Mark([]byte("before"))))(t)
	store.Scattered = true
	if text, err := store.Log(subject(0), store.Mark([]byte("second"))); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("it gives %q and %v", text, err)
	}
	must.Contain(t, string(must.Get(store.Log(subject(0), store.Mark([]byte("first"))))(t)), "first")
}

func TestReplicasThatShareADirectoryShareItsLimit(t *testing.T) {
	const limit, size = 100_000, 1000
	dir := t.TempDir()
	stores := []*Store{must.Get(Open(dir, limit))(t), must.Get(Open(dir, limit))(t)}
	for i := range 180 {
		must.Succeed(t, stores[i%2].PutLog(subject(i), make([]byte, size)))
	}
	if files := must.Get(os.ReadDir(dir))(t); len(files)*size > limit*11/10 {
		t.Errorf("it has %d files", len(files))
	}
}

func TestAWriteThatFailsLeavesNoDraft(t *testing.T) {
	dir := t.TempDir()
	must.Succeed(t, os.Mkdir(filepath.Join(dir, subject(0).handle().String()+logSuffix), 0o700))
	err := must.Get(Open(dir, MaxBytes))(t).PutLog(subject(0), []byte("text"))
	if files := must.Get(os.ReadDir(dir))(t); err == nil || len(files) != 1 {
		t.Errorf("it gives %v, and leaves %v", err, files)
	}
}

func TestAnAppendThatIsTriedAgainIsStoredOnce(t *testing.T) {
	store := must.Get(Open(t.TempDir(), MaxBytes))(t)
	must.Succeed(t, store.Append(subject(0), Entry{Name: "a"}), store.Append(subject(0), Entry{Name: "b"}), store.Append(subject(0), Entry{Name: "b"}))
	if entries := must.Get(store.Entries(subject(0)))(t); len(entries) != 2 {
		t.Errorf("the entries are %v", entries)
	}
}
