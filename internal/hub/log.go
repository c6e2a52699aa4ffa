package hub

import (
	"context"
	"log/slog"

	"github.com/go-logr/logr"
)

// LibraryLog passes on a library's errors, and keeps its routine output for the debug level.
func LibraryLog(log *slog.Logger) logr.Logger { return logr.FromSlogHandler(quiet{log.Handler()}) }

type quiet struct{ slog.Handler }

func lowered(level slog.Level) slog.Level {
	if level < slog.LevelWarn {
		return level + slog.LevelDebug
	}
	return level
}

func (q quiet) Enabled(ctx context.Context, level slog.Level) bool {
	return q.Handler.Enabled(ctx, lowered(level))
}

func (q quiet) Handle(ctx context.Context, record slog.Record) error {
	record.Level = lowered(record.Level)
	return q.Handler.Handle(ctx, record)
}

func (q quiet) WithAttrs(attrs []slog.Attr) slog.Handler { return quiet{q.Handler.WithAttrs(attrs)} }

func (q quiet) WithGroup(name string) slog.Handler { return quiet{q.Handler.WithGroup(name)} }
