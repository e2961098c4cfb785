package artifacts

import (
	"io"
	"testing"
	"testing/synctest"
	"time"
)

func TestAStalledUploadIsNotTakenForAbandoned(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := Folder(t.TempDir())
		content, sender := io.Pipe()
		stored := make(chan error)
		go func() { stored <- dir.Put(t.Context(), "key", content, 0) }()
		// Files get the real time, which is long after the start of the test's own.
		time.Sleep(time.Hour)
		for object, err := range dir.List(t.Context(), partials+"/") {
			if err != nil || time.Since(object.Modified).Abs() > touchInterval {
				t.Errorf("it was last touched at %v (error: %v)", object.Modified, err)
			}
		}
		if err := New(dir, "").RemovePartials(t.Context()); err != nil {
			t.Error(err)
		}
		_ = sender.Close()
		if err := <-stored; err != nil {
			t.Error(err)
		}
	})
}
