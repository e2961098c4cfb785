package render

import (
	"context"
	"fmt"
	"io"
	"log/slog"
)

// logHandler is a log handler for services that run inside a user's command.
type logHandler struct {
	out   io.Writer
	attrs string
}

// NewLogHandler gives a log handler that shows warnings and errors as sentences, and nothing else.
func NewLogHandler(out io.Writer) slog.Handler { return logHandler{out: out} }

func (h logHandler) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }

func (h logHandler) Handle(_ context.Context, record slog.Record) error {
	for attr := range record.Attrs {
		h = h.with(attr)
	}
	label := "Warning:"
	if record.Level >= slog.LevelError {
		label = "Error:"
	}
	_, err := fmt.Fprintln(h.out, label, Clean(record.Message+h.attrs))
	return err
}

func (h logHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	for _, attr := range attrs {
		h = h.with(attr)
	}
	return h
}

func (h logHandler) WithGroup(string) slog.Handler { return h }

func (h logHandler) with(attr slog.Attr) logHandler {
	h.attrs += fmt.Sprintf(" %s=%q", attr.Key, attr.Value.Resolve())
	return h
}
