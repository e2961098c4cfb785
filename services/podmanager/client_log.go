package podmanager

import (
	"context"
	"log/slog"

	"github.com/go-logr/logr"
)

// withClientLog gives client-go a log that is silent once ctx has ended, since it logs the calls that a shutdown cancels as errors.
func withClientLog(ctx context.Context, handler slog.Handler) context.Context {
	return logr.NewContextWithSlogLogger(ctx, slog.New(closingLog{handler, ctx.Err}))
}

type closingLog struct {
	slog.Handler
	closed func() error
}

func (l closingLog) Handle(ctx context.Context, record slog.Record) error {
	if open := l.closed() == nil; open {
		return l.Handler.Handle(ctx, record)
	}
	return nil
}

func (l closingLog) WithAttrs(attrs []slog.Attr) slog.Handler {
	return closingLog{l.Handler.WithAttrs(attrs), l.closed}
}

func (l closingLog) WithGroup(name string) slog.Handler {
	return closingLog{l.Handler.WithGroup(name), l.closed}
}
