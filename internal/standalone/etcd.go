package standalone

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"sync/atomic"
	"time"

	"go.etcd.io/bbolt"
	"go.etcd.io/etcd/server/v3/embed"
)

const (
	progressNotifyGap = 5 * time.Second

	ifDamaged = "if the files are damaged, restore the data directory from a backup"
)

// socketPath matches paths that fit a socket address and survive being written as a URL.
var socketPath = regexp.MustCompile(`^[\w/.-]{1,100}$`)

type etcd struct {
	*embed.Etcd
	endpoint string
	tempDir  string
	stopping atomic.Bool
}

// startEtcd runs a single member whose only listener is a socket in a private directory.
func startEtcd(ctx context.Context, dir *dataDir, o Options) (_ *etcd, err error) {
	e := &etcd{}
	defer func() {
		// etcd panics on a damaged database.
		if p := recover(); p != nil {
			err = fmt.Errorf("%v; %s", p, ifDamaged)
		}
		if err != nil {
			err = errors.Join(fmt.Errorf("open the database in %s: %w", dir.path("etcd"), err), e.close())
		}
	}()

	if err := checkDatabase(dir.path("etcd/member/snap/db")); err != nil {
		return nil, fmt.Errorf("%w; %s", err, ifDamaged)
	}
	socket := dir.path("api/etcd.sock")
	if !socketPath.MatchString(socket) {
		if e.tempDir, err = os.MkdirTemp("/tmp", "rackwake-"); err != nil {
			return nil, err
		}
		socket = filepath.Join(e.tempDir, "etcd.sock")
	}
	client := url.URL{Scheme: "unix", Path: socket}
	e.endpoint = client.String()

	config := embed.NewConfig()
	config.Dir = dir.path("etcd")
	config.ListenClientUrls = []url.URL{client}
	config.AdvertiseClientUrls = []url.URL{client}
	config.ListenPeerUrls = nil
	config.EnableGRPCGateway = false
	config.WatchProgressNotifyInterval = progressNotifyGap
	config.QuotaBackendBytes = o.limits.quota
	config.UnsafeNoFsync = o.UnsafeNoFsync
	config.ZapLoggerBuilder = embed.NewZapLoggerBuilder(etcdLogger(o.Logger, dir.root, &e.stopping))
	if e.Etcd, err = embed.StartEtcd(config); err != nil {
		return nil, err
	}
	select {
	case <-e.Server.ReadyNotify():
		return e, nil
	case <-e.Server.StopNotify():
		return nil, errors.New("etcd stopped while starting")
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// checkDatabase opens the file before etcd does, which would panic out of reach in a goroutine of its own.
func checkDatabase(path string) error {
	info, err := os.Stat(path)
	if errors.Is(err, os.ErrNotExist) || err == nil && info.Size() == 0 {
		return nil
	}
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{ReadOnly: true, Timeout: time.Second})
	if err != nil {
		return err
	}
	return db.Close()
}

func (e *etcd) close() error {
	e.stopping.Store(true)
	if e.Etcd != nil {
		e.Close()
	}
	return os.RemoveAll(e.tempDir)
}
