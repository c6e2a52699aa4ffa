package standalone

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sync/atomic"

	"github.com/go-logr/logr"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

// withLibraryLogger sends what the Kubernetes libraries log through a context to log, at debug level or below.
func withLibraryLogger(ctx context.Context, log *slog.Logger) context.Context {
	return logr.NewContext(ctx, logr.FromSlogHandler(demoted{log.With("part", "apiserver").Handler()}))
}

type demoted struct{ next slog.Handler }

func demote(level slog.Level) slog.Level { return min(level, slog.LevelInfo) + slog.LevelDebug }

func (d demoted) Enabled(ctx context.Context, level slog.Level) bool {
	return d.next.Enabled(ctx, demote(level))
}

func (d demoted) Handle(ctx context.Context, r slog.Record) error {
	// logr hands over errors without asking Enabled.
	if !d.Enabled(ctx, r.Level) {
		return nil
	}
	r.Level = demote(r.Level)
	return d.next.Handle(ctx, r)
}

func (d demoted) WithAttrs(attrs []slog.Attr) slog.Handler { return demoted{d.next.WithAttrs(attrs)} }
func (d demoted) WithGroup(name string) slog.Handler       { return demoted{d.next.WithGroup(name)} }

// etcdLogger keeps etcd's errors visible, except the harmless ones of a clean stop.
// A fatal entry panics instead of exiting, so that start-up can report it.
func etcdLogger(log *slog.Logger, dir string, stopping *atomic.Bool) *zap.Logger {
	return zap.New(etcdCore{log: log.With("part", "etcd"), dir: dir, stopping: stopping}, zap.WithFatalHook(zapcore.WriteThenPanic))
}

type etcdCore struct {
	log      *slog.Logger
	dir      string
	stopping *atomic.Bool
	fields   []zapcore.Field
}

func (c etcdCore) level(level zapcore.Level) slog.Level {
	switch {
	case level >= zapcore.ErrorLevel && !c.stopping.Load():
		return slog.LevelError
	case level >= zapcore.InfoLevel:
		return slog.LevelDebug
	}
	return demote(slog.LevelDebug)
}

func (c etcdCore) Enabled(level zapcore.Level) bool {
	return c.log.Enabled(context.Background(), c.level(level))
}

func (c etcdCore) With(fields []zapcore.Field) zapcore.Core {
	c.fields = slices.Concat(c.fields, fields)
	return c
}

func (c etcdCore) Check(entry zapcore.Entry, checked *zapcore.CheckedEntry) *zapcore.CheckedEntry {
	if !c.Enabled(entry.Level) {
		return checked
	}
	return checked.AddCore(entry, c)
}

func (c etcdCore) Write(entry zapcore.Entry, fields []zapcore.Field) error {
	details := zapcore.NewMapObjectEncoder()
	for _, f := range slices.Concat(c.fields, fields) {
		f.AddTo(details)
	}
	c.log.Log(context.Background(), c.level(entry.Level), entry.Message, "details", details.Fields)
	// The panic that follows would bury the cause under a stack trace. Ending here is as safe as a crash.
	if entry.Level >= zapcore.PanicLevel && isDiskFull(fmt.Sprint(entry.Message, details.Fields)) {
		c.log.Error(diskFull(c.dir) + ", and start again. Nothing that was acknowledged is lost")
		os.Exit(1)
	}
	return nil
}

func (etcdCore) Sync() error { return nil }
