package standalone

import (
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.etcd.io/bbolt"
	"go.etcd.io/etcd/api/v3/etcdserverpb"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/rackwake/rackwake/internal/must"
)

func TestFullDatabaseIsNamedAndShrinksByItself(t *testing.T) {
	const quota = 16 << 20
	dir := t.TempDir()
	var shrunk atomic.Bool
	log := slog.New(slog.NewTextHandler(io.Discard, &slog.HandlerOptions{ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		if a.Key == "afterMiB" {
			shrunk.Store(a.Value.Int64() <= quota/4*3>>20)
		}
		return a
	}}))
	server := startOwn(t, Options{DataDir: dir, UnsafeNoFsync: true, Logger: log, limits: limits{quota: quota, waste: 1 << 20, every: 20 * time.Millisecond}})
	objects := kubernetes.NewForConfigOrDie(server.Config()).CoreV1().ConfigMaps(metav1.NamespaceDefault)
	large := func(name string, version int) *corev1.ConfigMap {
		return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: map[string]string{"text": strings.Repeat(fmt.Sprint(version%10), 256<<10)}}
	}
	_, err := objects.Create(t.Context(), large("rewritten", 0), metav1.CreateOptions{})
	must.Succeed(t, err)
	for version := 1; version < 3*quota/(256<<10); version++ {
		eventually(t, "old revisions have made room", func() bool {
			_, err := objects.Update(t.Context(), large("rewritten", version), metav1.UpdateOptions{})
			return err == nil
		})
	}

	// The limit holds once no old revision is left to drop.
	made := 0
	for refusals := 0; refusals < 20; time.Sleep(20 * time.Millisecond) {
		if _, err = objects.Create(t.Context(), large(fmt.Sprint("kept-", made), 0), metav1.CreateOptions{}); err == nil {
			made, refusals = made+1, 0
		} else {
			refusals++
		}
		if made > quota/(256<<10) {
			t.Fatal("more than the quota was stored")
		}
	}
	wantError(t, err, "has reached its limit of 16 MiB; delete objects")
	shrunk.Store(false)
	for i := range made {
		must.Succeed(t, objects.Delete(t.Context(), fmt.Sprint("kept-", i), metav1.DeleteOptions{}))
	}
	eventually(t, "there is room again", func() bool {
		_, err := objects.Create(t.Context(), large("after", 0), metav1.CreateOptions{})
		return err == nil
	})
	eventually(t, "the database has been defragmented", shrunk.Load)
	must.Succeed(t, server.Close())
	// The file itself is padded to the next 16 MiB.
	db, err := bbolt.Open(filepath.Join(dir, "etcd/member/snap/db"), 0o600, &bbolt.Options{ReadOnly: true})
	must.Succeed(t, err)
	defer db.Close()
	must.Succeed(t, db.View(func(tx *bbolt.Tx) error {
		if tx.Size() >= quota/8*7 {
			return fmt.Errorf("the database still takes %d bytes", tx.Size())
		}
		return nil
	}))
}

// A full database takes no write, so tidying must not wait for one.
func TestOldRevisionsMakeRoomWithNoFurtherWrite(t *testing.T) {
	o := Options{UnsafeNoFsync: true, Logger: slog.New(slog.DiscardHandler), limits: defaultLimits}
	dir := must.Get(openDataDir(t.TempDir()))(t)
	store := must.Get(startEtcd(t.Context(), dir, o))(t)
	defer func() { must.Succeed(t, store.close(), dir.close()) }()
	room := &space{limits: limits{quota: 16 << 20, waste: 1 << 20}, etcd: store.Server, dir: dir.root, log: o.Logger}
	// Whether the pages are counted depends on when etcd commits, so it has several tries.
	for range 10 {
		for range 60 {
			must.Get(store.Server.Put(t.Context(), &etcdserverpb.PutRequest{Key: []byte("rewritten"), Value: make([]byte, 256<<10)}))(t)
		}
		// Unused pages would bring about a defragmenting, which counts anew.
		if must.Succeed(t, store.Server.Defragment()); room.shortage() == "" {
			t.Fatal("the database is not full")
		}
		// A read that outlasts the compaction holds on to its pages.
		read := store.Server.Backend().ConcurrentReadTx()
		must.Get(store.Server.Compact(t.Context(), &etcdserverpb.CompactionRequest{Revision: store.Server.KV().Rev(), Physical: true}))(t)
		read.RUnlock()
		// etcd ends its reads in the background.
		eventually(t, "there is room", func() bool {
			must.Succeed(t, room.tidy(t.Context()))
			return room.shortage() == ""
		})
	}
}
