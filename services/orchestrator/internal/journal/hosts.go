package journal

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/fingerprint"
)

// hostPaths follows the paths of the machine that a run's steps may write to. Such a path outlasts the run, and
// holds what its steps made, so their results stand only while it is as the run left it.
type hostPaths struct {
	mu     sync.Mutex
	byPath map[string]*hostPath
}

// hostPath has two states of one path.
type hostPath struct {
	Path string `json:"path"`
	// Found is its state before the run's steps came to it, or after the last change that none of them made.
	Found string `json:"found"`
	Left  string `json:"left"`

	steps int
}

const writablePart = "the files of the host path "

// enter adds the paths of a step that is about to start to its fingerprint.
func (h *hostPaths) enter(mounts []*podmanagerv1.HostPath, f fingerprint.Fingerprint) (flaw error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, mount := range mounts {
		if mount.State == "" {
			flaw = fmt.Errorf("the host path %s has too many files to compare, or some cannot be read", mount.Path)
		}
		if !mount.Writable {
			f["the files of the read-only host path "+mount.Path] = mount.State
			continue
		}
		path := h.byPath[mount.Path]
		if path == nil || path.steps == 0 && path.Left != mount.State {
			path = &hostPath{Path: mount.Path, Found: mount.State, Left: mount.State}
		}
		if h.byPath == nil {
			h.byPath = map[string]*hostPath{}
		}
		path.steps++
		h.byPath[mount.Path], f[writablePart+mount.Path] = path, path.Found
	}
	return flaw
}

// leave records how a step has left its paths.
func (h *hostPaths) leave(mounts []*podmanagerv1.HostPath, w *writer) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, mount := range mounts {
		if path := h.byPath[mount.Path]; path != nil && mount.Writable {
			path.steps, path.Left = path.steps-1, mount.State
			w.write(line{Host: path})
		}
	}
}

// asLeft turns the state in which an earlier step found its paths into the one in which a later run must find them.
func asLeft(f fingerprint.Fingerprint, paths map[string]*hostPath) {
	for part, found := range f {
		if name, isPath := strings.CutPrefix(part, writablePart); isPath {
			if f[part] = "changed since"; paths[name] != nil && paths[name].Found == found {
				f[part] = paths[name].Left
			}
		}
	}
}

const claimPrefix = "the claim "

func mountsOf(survey *podmanagerv1.SurveyResponse) (mounts []string) {
	for _, path := range survey.GetHostPaths() {
		mounts = append(mounts, path.Path)
	}
	for _, claim := range survey.GetClaims() {
		mounts = append(mounts, claimPrefix+claim)
	}
	return mounts
}

// sharedWith picks the mounts of other steps that are one of a step's own, or lie inside or around one.
func sharedWith(own []string, others map[string]*orchestratorv1.Upstream) map[string]*orchestratorv1.Upstream {
	within := func(path, dir string) bool {
		below, err := filepath.Rel(dir, path)
		return err == nil && filepath.IsLocal(below)
	}
	shared := maps.Clone(others)
	maps.DeleteFunc(shared, func(other string, _ *orchestratorv1.Upstream) bool {
		return !slices.ContainsFunc(own, func(mount string) bool { return within(mount, other) || within(other, mount) })
	})
	return shared
}
