package kept

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/landfall-workflows/landfall/pkg/platform/disk"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// leastRoom is the free space without which a run is better off in the temporary directory.
const leastRoom = 64 << 20

// Keeper keeps the run of this process.
type Keeper struct {
	Run

	limits Limits
	locks  []*flock.Flock
}

// Begin makes a directory for a new run. [Keeper.End] must follow.
func Begin(origin Origin, limits Limits) (*Keeper, error) {
	dir, err := runsDir()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	if disk.SpaceAt(dir).Lacks(leastRoom) {
		return nil, fmt.Errorf("the disk of %s is full", dir)
	}
	k := &Keeper{Run: Run{record: record{Origin: origin, Format: format}}, limits: limits}
	if k.Dir, err = os.MkdirTemp(dir, time.Now().UTC().Format(stampLayout)+"-"); err != nil {
		return nil, err
	}
	used, running := k.lock(usedLock), k.lock(runningLock)
	k.locks = append(k.locks, used, running)
	if err := errors.Join(used.RLock(), running.Lock()); err != nil {
		_, _ = k.End(nil) // The first error says more.
		return nil, err
	}
	return k, nil
}

// Earlier gives the last runs of the same source, newest first, and keeps their files until the end of this one.
func (k *Keeper) Earlier() (runs []*Run) {
	for _, run := range All() {
		if run.Source != k.Source || run.Dir == k.Dir || len(runs) == k.limits.PerSource {
			continue
		}
		if lock, err := run.use(); err == nil {
			runs, k.locks = append(runs, run), append(k.locks, lock)
		}
	}
	return runs
}

// Started lets other commands find the run.
func (k *Keeper) Started(workflow *landfallv1.Workflow) error {
	k.Workflow = workflow
	return k.write()
}

// End records how the run ended, if that is known, and removes the runs that the limits have no room for. A run that
// never started leaves nothing. End reports whether this run alone is larger than the limit.
func (k *Keeper) End(last *landfallv1.Workflow) (tooLarge bool, err error) {
	if _, lost := os.Stat(filepath.Join(k.Dir, recordFile)); k.Workflow != nil && lost != nil {
		k.Workflow, err = nil, fmt.Errorf("this run's record has gone: %w", lost)
	}
	if k.Workflow != nil && last != nil {
		k.Workflow, k.Size = last, sizeOf(k.Dir, seenFiles{})
		err = k.write()
	}
	for _, lock := range k.locks {
		err = errors.Join(err, lock.Close())
	}
	if k.Workflow == nil {
		return false, errors.Join(err, os.RemoveAll(k.Dir))
	}
	for _, run := range k.limits.excess(scan(), k.Dir, time.Now()) {
		err = errors.Join(err, run.remove())
	}
	return k.Size > k.limits.Bytes, err
}
