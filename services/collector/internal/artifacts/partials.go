package artifacts

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/landfall-workflows/landfall/pkg/artifact/storekey"
)

const (
	// partials holds files until they are whole. No namespace has this name.
	partials = storekey.Root + "/.partial"
	// touchInterval is how often a writer shows that it is alive, to the other processes that share the directory.
	touchInterval = 5 * time.Second
	// abandonedAfter is how long a partial file may go untouched.
	abandonedAfter = time.Minute
)

// keepTouching keeps a file's time current, even while nothing comes to be written, until stop is called.
func keepTouching(name string) (stop func()) {
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		for ticks := time.Tick(touchInterval); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
				_ = os.Chtimes(name, time.Time{}, time.Now()) // It may have just been renamed.
			}
		}
	}()
	return stop
}

// RemovePartials deletes the unfinished files whose writers have died. A bucket has none.
func (s *Store) RemovePartials(ctx context.Context) error {
	dir, isDir := s.bucket.(Folder)
	if !isDir {
		return nil
	}
	cutoff := time.Now().Add(-abandonedAfter)
	for object, err := range dir.List(ctx, partials+"/") {
		if err == nil && object.Modified.Before(cutoff) {
			err = os.Remove(filepath.Join(string(dir), object.Key))
		}
		if err != nil && !isAbsent(err) {
			return err
		}
	}
	return nil
}
