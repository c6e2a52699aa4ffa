package timeline

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"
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
	if _, err := store.Log(subject(0)); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the oldest log gives %v", err)
	}
}
