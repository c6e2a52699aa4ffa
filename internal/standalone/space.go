package standalone

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"syscall"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/server/v3/etcdserver"
	"go.etcd.io/etcd/server/v3/storage/schema"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/admission"

	"github.com/rackwake/rackwake/internal/room"
)

// limits say when the database counts as full, and when it is tidied.
type limits struct {
	quota int64
	// waste is the least unused space that is worth pausing the database for.
	waste int64
	every time.Duration
}

var defaultLimits = limits{quota: 8 << 30, waste: 100 << 20, every: 10 * time.Second}

// space keeps etcd within its quota and its disk. It is also the admission plugin that refuses writes in time.
type space struct {
	limits
	etcd *etcdserver.EtcdServer
	dir  string
	log  *slog.Logger
}

func diskFull(dir string) string {
	return fmt.Sprintf("the disk of the data directory %s is full; free at least %d MiB on it", dir, room.ForDatabase>>20)
}

// isDiskFull also knows the errors that etcd has flattened into text.
func isDiskFull(text string) bool {
	return strings.Contains(text, syscall.ENOSPC.Error()) || strings.Contains(text, syscall.EDQUOT.Error())
}

// ExplainFullDisk adds the remedy to an error that a lack of room caused.
func ExplainFullDisk(err error, dataDir string) error {
	if err != nil && isDiskFull(err.Error()) {
		return fmt.Errorf("%s: %w", diskFull(dataDir), err)
	}
	return err
}

// shortage says why nothing more can be stored, or is empty.
func (s *space) shortage() string {
	switch {
	case room.Free(s.dir) < room.ForDatabase:
		return diskFull(s.dir)
	// The last eighth is for deletions, which are writes too.
	case s.etcd.Backend().SizeInUse() > s.quota/8*7 || len(s.alarms()) > 0:
		return fmt.Sprintf("the database in %s has reached its limit of %d MiB; delete objects that are no longer needed", s.dir, s.quota>>20)
	}
	return ""
}

func (s *space) alarms() (full []*etcdserverpb.AlarmMember) {
	for _, alarm := range s.etcd.Alarms() {
		if alarm.Alarm == etcdserverpb.AlarmType_NOSPACE {
			full = append(full, alarm)
		}
	}
	return full
}

func (*space) Handles(operation admission.Operation) bool {
	return operation == admission.Create || operation == admission.Update
}

func (s *space) Validate(_ context.Context, request admission.Attributes, _ admission.ObjectInterfaces) error {
	if old, ok := request.GetOldObject().(metav1.Object); ok && old.GetDeletionTimestamp() != nil {
		return nil
	}
	if shortage := s.shortage(); shortage != "" {
		return &apierrors.StatusError{ErrStatus: metav1.Status{Status: metav1.StatusFailure, Code: http.StatusInsufficientStorage, Message: shortage}}
	}
	return nil
}

func (s *space) run(ctx context.Context) error {
	for told := ""; ; {
		if err := s.tidy(ctx); err != nil && ctx.Err() == nil {
			s.log.Warn("cannot tidy the database", "error", err)
		}
		if shortage := s.shortage(); shortage != told && shortage != "" {
			s.log.Error(shortage + ". Until then objects can be read and deleted, but not made or changed")
			told = shortage
		} else if shortage != told {
			s.log.Info("there is room again, and objects can be made and changed")
			told = ""
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(s.every):
		}
	}
}

// tidy gives unused space back. The API server drops old revisions every five minutes, and this does so at once when room is short.
func (s *space) tidy(ctx context.Context) error {
	backend := s.etcd.Backend()
	tight := backend.Size() > s.quota/4*3 || len(s.alarms()) > 0
	if store := s.etcd.KV(); tight && store.Rev() > store.FirstRev() {
		if _, err := s.etcd.Compact(ctx, &etcdserverpb.CompactionRequest{Revision: store.Rev(), Physical: true}); err != nil {
			return fmt.Errorf("compact: %w", err)
		}
	}
	if tight && room.Free(s.dir) >= room.ForDatabase {
		s.countFreedPages()
	}
	size, used := backend.Size(), backend.SizeInUse()
	// Defragmenting writes a whole copy first.
	if waste := size - used; (waste >= max(s.waste, used) || tight && waste >= s.quota/16) && room.Free(s.dir) > used+room.ForDatabase {
		if err := s.etcd.Defragment(); err != nil {
			return fmt.Errorf("defragment: %w", err)
		}
		s.log.Info("defragmented the database", "beforeMiB", size>>20, "afterMiB", backend.Size()>>20)
	}
	if backend.Size() >= s.quota {
		return nil
	}
	var failure error
	for _, alarm := range s.alarms() {
		_, err := s.etcd.Alarm(ctx, &etcdserverpb.AlarmRequest{Action: etcdserverpb.AlarmRequest_DEACTIVATE, MemberID: alarm.MemberID, Alarm: alarm.Alarm})
		failure = errors.Join(failure, err)
	}
	return failure
}

// countFreedPages makes two commits that change nothing. etcd counts the pages that a
// compaction freed only after further commits, and a database that seems full gets none.
func (s *space) countFreedPages() {
	backend := s.etcd.Backend()
	for range 2 {
		tx := backend.BatchTx()
		tx.LockOutsideApply()
		tx.UnsafeDelete(schema.Meta, []byte("no such key"))
		tx.Unlock()
		backend.ForceCommit()
	}
}
