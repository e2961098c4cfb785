// Package kept owns the runs that `landfall run` leaves in the user's cache directory: their files, their
// limits, and whether a command means one of them or a server's workflow.
//
// Each run has a directory, with a database and artifacts of its own. So no run can change another's result, or
// carry on with one that was killed, and removing one takes nothing from the others. Two file locks say who is
// there: the process that runs it holds runningLock, and whoever needs its files shares usedLock.
package kept

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/types/known/timestamppb"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/server"
	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

const (
	dirVariable = "LANDFALL_CACHE_DIR"
	// format goes up when older programs must leave a run alone.
	format = 1

	recordFile  = "run.json"
	runningLock = "running.lock"
	usedLock    = "used.lock"
)

// Origin is what a run was started with. It holds no Secret's value, and no variable's.
type Origin struct {
	// Source is the same for the runs of one workflow: the absolute path of its file, if it has one.
	Source string `json:"source"`
	// Paths and ConfigFile are absolute. Standard input is not among the Paths.
	Paths      []string              `json:"paths,omitempty"`
	ConfigFile string                `json:"config,omitempty"`
	Runtime    server.RuntimeOptions `json:"runtime"`
	// FixedName says that the workflow's name was not generated, so that others may have it too.
	FixedName bool `json:"fixedName,omitempty"`
}

// record is the content of recordFile.
type record struct {
	Origin

	Format  int             `json:"format"`
	Summary json.RawMessage `json:"workflow"`
	// Size is 0 until the run has ended.
	Size int64 `json:"size,omitempty"`
}

// Run is one kept run.
type Run struct {
	record

	Dir string
	// Workflow is its summary: the last one, or the first while it runs. It is nil if the record is damaged or missing.
	Workflow *landfallv1.Workflow
}

func runsDir() (string, error) {
	if dir := os.Getenv(dirVariable); dir != "" {
		return filepath.Abs(filepath.Join(dir, "runs"))
	}
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "landfall", "runs"), err
}

// scan gives all that looks like a run's directory, newest first. A cache that cannot be read has none.
func scan() (runs []*Run) {
	dir, err := runsDir()
	if err != nil {
		return nil
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range slices.Backward(entries) {
		if run := (&Run{Dir: filepath.Join(dir, entry.Name())}); entry.IsDir() && !run.createdAt().IsZero() {
			run.read()
			runs = append(runs, run)
		}
	}
	return runs
}

// All gives the kept runs, newest first.
func All() []*Run { return slices.DeleteFunc(scan(), func(r *Run) bool { return r.Workflow == nil }) }

// Find gives the newest run with a name or a UID, or for @latest the newest of all. An empty namespace means any.
func Find(namespace, name string) *Run {
	for _, r := range All() {
		if w := r.Workflow; slices.Contains([]string{client.Latest, w.GetName(), w.GetUid()}, name) && cmp.Or(namespace, w.GetNamespace()) == w.GetNamespace() {
			return r
		}
	}
	return nil
}

// stampLayout begins the name of a run's directory, so that names sort by age.
const stampLayout = "20060102T150405.000000"

func (r *Run) createdAt() time.Time {
	name := filepath.Base(r.Dir)
	at, _ := time.Parse(stampLayout, name[:min(len(name), len(stampLayout))])
	return at
}

func (r *Run) read() {
	data, err := os.ReadFile(filepath.Join(r.Dir, recordFile))
	if err != nil {
		return
	}
	workflow := &landfallv1.Workflow{}
	_ = json.Unmarshal(data, &r.record) // A newer format may differ in all but its number.
	if (protojson.UnmarshalOptions{DiscardUnknown: true}).Unmarshal(r.Summary, workflow) == nil && workflow.GetName() != "" {
		r.Workflow = workflow
	}
}

func (r *Run) write() (err error) {
	if r.Summary, err = protojson.Marshal(r.Workflow); err != nil {
		return err
	}
	data, err := json.Marshal(r.record)
	if err != nil {
		return err
	}
	name := filepath.Join(r.Dir, recordFile)
	if err := os.WriteFile(name+".new", data, 0o600); err != nil {
		return err
	}
	return os.Rename(name+".new", name)
}

func (r *Run) lock(name string) *flock.Flock { return flock.New(filepath.Join(r.Dir, name)) }

// running reports whether the process that started the run is still there.
func (r *Run) running() bool {
	lock := r.lock(runningLock)
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

// use keeps a run's files from being removed, until the lock is closed.
func (r *Run) use() (*flock.Flock, error) {
	if r.Format > format {
		return nil, errors.New("a newer Landfall has kept it, and this one cannot read it")
	}
	lock := r.lock(usedLock)
	err := lock.RLock()
	if err == nil {
		_, err = os.Stat(filepath.Join(r.Dir, recordFile))
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("it is no longer there: %w", err), lock.Close())
	}
	return lock, nil
}

// Current is the run's summary, which says so if the run was killed.
func (r *Run) Current() *landfallv1.Workflow {
	if client.Ended(r.Workflow.GetPhase()) || r.running() {
		return r.Workflow
	}
	if r.read(); !client.Ended(r.Workflow.GetPhase()) { // It may just have ended.
		w := r.Workflow
		w.Phase, w.Message, w.FinishedAt = landfallv1.Phase_PHASE_ERROR, server.KilledMessage, timestamppb.New(server.LastWritten(r.Dir))
		w.Labels = labels.Merge(w.Labels, labels.Set{spec.LabelPhase: "Error", spec.LabelCompleted: "true"})
	}
	return r.Workflow
}
