package consent

import (
	"context"
	"io"
	"path/filepath"
	"strings"
	"testing"
)

func TestAnAnswerIsAskedForOnceAndOnlyYesAllows(t *testing.T) {
	for typed, want := range map[string]struct{ allowed, remembered bool }{
		"y\n": {true, true}, "YES\r\n": {true, true}, "n\n": {false, true}, "\n": {false, true}, "": {false, false},
	} {
		var out strings.Builder
		a := asker{file: filepath.Join(t.TempDir(), "new", "answer"), out: &out}
		for range 2 {
			a.in = strings.NewReader(typed)
			if err := a.consent(t.Context(), "why"); (err == nil) != want.allowed {
				t.Errorf("%q: got %v", typed, err)
			}
		}
		if asked := strings.Count(out.String(), question); (asked == 1) != want.remembered {
			t.Errorf("%q: asked %d times", typed, asked)
		}
		a.in = nil
		if err := a.consent(t.Context(), "why"); (err == nil) != want.allowed {
			t.Errorf("%q, later with no terminal: got %v", typed, err)
		}
	}
}

func TestAnInterruptIsNoAnswer(t *testing.T) {
	in, typing := io.Pipe()
	defer typing.Close()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := (asker{file: filepath.Join(t.TempDir(), "answer"), in: in, out: io.Discard}).consent(ctx, "why"); err == nil {
		t.Error("steps may run unconfined")
	}
}
