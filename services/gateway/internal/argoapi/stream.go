package argoapi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// keepAlive is how often a silent stream shows proxies that it is still open.
const keepAlive = 15 * time.Second

// frame is one message of a stream.
type frame[T any] struct {
	Result *T           `json:"result,omitempty"`
	Error  *streamError `json:"error,omitempty"`
}

type streamError struct {
	GRPCCode   codes.Code `json:"grpc_code"`
	HTTPCode   int        `json:"http_code"`
	HTTPStatus string     `json:"http_status"`
	Message    string     `json:"message"`
}

// serveStream writes the batches that next returns until io.EOF. Nothing is written before the first
// batch, which may be empty, so that a refusal has its HTTP status. next must return when ctx ends.
func serveStream[T any](ctx context.Context, w http.ResponseWriter, r *http.Request, next func() ([]T, error)) error {
	batch, err := next()
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	out := openStream(w, r)
	defer out.silence.Stop()
	for {
		for i := range batch {
			out.write(frame[T]{Result: &batch[i]})
		}
		if err != nil {
			break
		}
		done := make(chan struct{})
		go func() {
			defer close(done)
			batch, err = next()
		}()
		out.idleUntil(done)
	}
	if failure := status.Convert(err); !errors.Is(err, io.EOF) && ctx.Err() == nil {
		code := runtime.HTTPStatusFromCode(failure.Code())
		out.write(frame[T]{Error: &streamError{failure.Code(), code, http.StatusText(code), failure.Message()}})
	}
	if out.padded { // A reader of lines would fail on a last one that is only spaces.
		out.write(frame[T]{Result: new(T)})
	}
	return nil
}

// stream writes server-sent events, or else a JSON object a line. A write that fails ends the
// request's context, so none is checked.
type stream struct {
	w       http.ResponseWriter
	events  bool
	silence *time.Ticker
	// padded says that spaces have begun a line.
	padded bool
}

func wantsEvents(r *http.Request) bool {
	return strings.Contains(r.Header.Get("Accept"), "text/event-stream")
}

func openStream(w http.ResponseWriter, r *http.Request) *stream {
	s := &stream{w: w, events: wantsEvents(r), silence: time.NewTicker(keepAlive)}
	if w.Header().Set("Content-Type", "application/json"); s.events {
		w.Header().Set("Content-Type", "text/event-stream")
	}
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("X-Accel-Buffering", "no")
	return s
}

func (s *stream) write(message any) {
	if s.events {
		fmt.Fprint(s.w, "data: ")
		defer fmt.Fprintln(s.w)
	}
	_ = json.NewEncoder(s.w).Encode(message) //nolint:errchkjson // See the type's comment.
	s.padded = false
	s.silence.Reset(keepAlive)
}

func (s *stream) idleUntil(done <-chan struct{}) {
	for {
		_ = http.NewResponseController(s.w).Flush()
		select {
		case <-done:
			return
		case <-s.silence.C:
			if s.events {
				fmt.Fprint(s.w, ":\n\n") // The argo CLI would try to parse a longer comment.
			} else {
				fmt.Fprint(s.w, " ") // Unlike an empty line, this is part of the next JSON value.
				s.padded = true
			}
		}
	}
}
