package kept

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/usage"
)

// SizeVariable sets [Limits.Bytes].
const SizeVariable = "LANDFALL_CACHE_SIZE"

// startupTime is how long a new directory may be without its locks.
const startupTime = time.Minute

// Limits bound the kept runs.
type Limits struct {
	PerSource, Runs int
	// Bytes is 0 if nothing is to be kept.
	Bytes int64
}

// LimitsFromEnv gives the limits that docs/reference/limits.md states.
func LimitsFromEnv() (Limits, error) {
	limits := Limits{PerSource: 10, Runs: 100, Bytes: 5 << 30}
	if text := os.Getenv(SizeVariable); text != "" {
		size, err := resource.ParseQuantity(text)
		if err != nil || size.Sign() < 0 {
			return limits, usage.Errorf("%s is %q, but must be a size such as 500Mi or 20Gi, or 0 to keep no runs", SizeVariable, text)
		}
		limits.Bytes = size.Value()
	}
	return limits, nil
}

// excess picks the runs to remove, from some that are newest first. The one in the directory `own` stays,
// and so do those of a newer format.
func (l Limits) excess(runs []*Run, own string, now time.Time) (excess []*Run) {
	var within []*Run
	perSource, apparent := map[string]int{}, int64(0)
	for _, r := range runs {
		switch {
		case r.Format > format || r.Workflow == nil && now.Sub(r.createdAt()) < startupTime:
		case r.Dir != own && (r.Workflow == nil || perSource[r.Source] >= l.PerSource || len(within) >= l.Runs):
			excess = append(excess, r)
		default:
			if r.Size == 0 {
				r.Size = sizeOf(r.Dir, seenFiles{})
			}
			within, apparent = append(within, r), apparent+r.Size
			perSource[r.Source]++
		}
	}
	if apparent <= l.Bytes {
		return excess
	}
	// Only now is it worth finding out which files the runs share.
	seen, total := seenFiles{}, int64(0)
	for _, r := range within {
		// One that does not fit takes no room, and so does not push out the smaller ones before it.
		with := maps.Clone(seen)
		if size := sizeOf(r.Dir, with); total+size <= l.Bytes {
			seen, total = with, total+size
		} else if r.Dir != own {
			excess = append(excess, r)
		}
	}
	return excess
}

// seenFiles holds files by their sizes and times, so that one with several links counts once.
type seenFiles map[[2]int64][]fs.FileInfo

func sizeOf(dir string, seen seenFiles) (size int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return nil //nolint:nilerr // What cannot be read is not counted.
		}
		if info, err := entry.Info(); err == nil {
			key := [2]int64{info.Size(), info.ModTime().UnixNano()}
			if !slices.ContainsFunc(seen[key], func(other fs.FileInfo) bool { return os.SameFile(info, other) }) {
				seen[key], size = append(seen[key], info), size+info.Size()
			}
		}
		return nil
	})
	return size
}

// remove leaves a run alone while it is in use.
func (r *Run) remove() error {
	lock := r.lock(usedLock)
	free, err := lock.TryLock()
	if free {
		// Without its record, nobody takes it up again. Windows cannot remove a file that is locked.
		err = errors.Join(os.RemoveAll(filepath.Join(r.Dir, recordFile)), lock.Close(), os.RemoveAll(r.Dir))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil // Another run has removed it.
	}
	return err
}
