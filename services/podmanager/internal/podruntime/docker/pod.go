package docker

import (
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rogpeppe/go-internal/robustio"

	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/docker/manifest"
)

// A pod's record is a directory with these files.
const (
	podPrefix    = "pod-"
	podFile      = "pod.json"
	progressFile = "progress.json"
	deletedFile  = "deleted"
)

// pod is a pod and its record.
type pod struct {
	manifest.Pod

	ref        podruntime.Ref
	dir        string
	containers []manifest.Container

	// Only the pod's job uses these.
	progress progress
	volumes  map[string]manifest.Volume
	hasSlot  bool
	// restarted is when each native sidecar was last started again.
	restarted map[string]time.Time

	view atomic.Pointer[podruntime.Pod]
	// engineWasDown says that the engine has been unreachable since the job last saw it.
	engineWasDown atomic.Bool
	// hooks has an outcome, or hookRunning, for each hook that has been started.
	hooks       sync.Map
	deleted     chan struct{}
	closeDelete func()
}

func newPod(dir string, wanted manifest.Pod) *pod {
	p := &pod{
		Pod: wanted, dir: dir, containers: wanted.Containers(), restarted: map[string]time.Time{}, deleted: make(chan struct{}),
		ref:      podruntime.Ref{AttemptID: wanted.AttemptID, Namespace: wanted.Pod.Namespace, Name: wanted.Pod.Name, UID: wanted.UID},
		progress: progress{Started: map[string]status{}, Passed: map[string]bool{}},
	}
	p.closeDelete = sync.OnceFunc(func() { close(p.deleted) })
	p.show(p.queued("the container engine is starting the pod"))
	return p
}

func createPod(root string, wanted manifest.Pod) (*pod, error) {
	p := newPod(filepath.Join(root, podPrefix+wanted.UID), wanted)
	if err := os.Mkdir(p.dir, 0o700); err != nil {
		return nil, err
	}
	if err := writeJSON(filepath.Join(p.dir, podFile), wanted); err != nil {
		return nil, errors.Join(err, os.RemoveAll(p.dir))
	}
	return p, nil
}

// loadPods drops a record that a crash has left incomplete. Its containers then go with the other strays.
func loadPods(root string) (pods []*pod, _ error) {
	names, err := fs.Glob(os.DirFS(root), podPrefix+"*")
	for _, name := range names {
		dir := filepath.Join(root, name)
		p, loadErr := loadPod(dir)
		if _, malformed := errors.AsType[*json.SyntaxError](loadErr); malformed || errors.Is(loadErr, fs.ErrNotExist) {
			slog.Warn("the record of a pod is incomplete, so the pod is given up", "record", dir, "error", loadErr)
			loadErr = os.RemoveAll(dir)
		} else if loadErr == nil {
			pods = append(pods, p)
		}
		err = errors.Join(err, loadErr)
	}
	return pods, err
}

func loadPod(dir string) (*pod, error) {
	var wanted manifest.Pod
	if err := readJSON(filepath.Join(dir, podFile), &wanted); err != nil {
		return nil, err
	}
	p := newPod(dir, wanted)
	if err := readJSON(filepath.Join(dir, progressFile), &p.progress); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if _, err := os.Stat(filepath.Join(dir, deletedFile)); err == nil {
		p.closeDelete()
	}
	p.engineWasDown.Store(true) // For all that is known, the whole machine was.
	if len(p.progress.Started) > 0 {
		p.show(p.state())
	}
	return p, nil
}

func (p *pod) save() error { return writeJSON(filepath.Join(p.dir, progressFile), p.progress) }

func (p *pod) markDeleted() error {
	defer p.closeDelete()
	if p.isDeleted() {
		return nil
	}
	return os.WriteFile(filepath.Join(p.dir, deletedFile), nil, 0o600)
}

func (p *pod) isDeleted() bool {
	select {
	case <-p.deleted:
		return true
	default:
		return false
	}
}

func (p *pod) state() *collectorv1.PodState { return p.progress.state(p.ref.Name, p.containers) }

// queued is the state of a pod that has no container yet. Unlike a starting one, it has no deadline.
func (p *pod) queued(why string) *collectorv1.PodState {
	return &collectorv1.PodState{Name: p.ref.Name, Stage: collectorv1.PodStage_POD_STAGE_QUEUED, HostNodeName: hostName(), Message: why}
}

// show replaces what Get and List return.
func (p *pod) show(state *collectorv1.PodState) podruntime.Pod {
	finished := state.GetStage() == collectorv1.PodStage_POD_STAGE_DEAD && !p.isDeleted()
	view := podruntime.Pod{Ref: p.ref, State: state, Finished: finished, Labels: p.Launch.Pod.Labels, Token: p.Token}
	p.view.Store(&view)
	return view
}

// writeJSON replaces a file atomically.
func writeJSON[T any](path string, value T) error {
	data, err := json.Marshal(value)
	if err == nil {
		err = os.WriteFile(path+".new", data, 0o600)
	}
	if err != nil {
		return err
	}
	return robustio.Rename(path+".new", path)
}

func readJSON[T any](path string, value *T) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, value)
}

var hostName = sync.OnceValue(func() string {
	name, err := os.Hostname()
	if err != nil {
		return "localhost"
	}
	return name
})
