package process

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

// A volume claim is a directory beside those of the pods, with these in it.
const (
	claimPrefix = "claim-"
	ownerFile   = "owner.json"
	contentDir  = "content"
)

func claimDir(root, namespace, name string) directory {
	return directory(filepath.Join(root, claimPrefix+url.QueryEscape(namespace+"/"+name)))
}

// ConfigMap returns one of those in the options.
func (r *Runtime) ConfigMap(_ context.Context, namespace, name string) (*corev1.ConfigMap, error) {
	return r.options.Objects.ConfigMap(namespace, name)
}

// Provision makes a directory for each claim. Nothing evicts a process, so a budget needs nothing.
func (r *Runtime) Provision(_ context.Context, run podruntime.Run, objects podruntime.Objects) error {
	return r.eachClaim(run, objects, func(d directory, current podruntime.Run) error {
		switch {
		case current.RunUID != "" && current.RunUID != run.RunUID:
			return podruntime.TakenError{RunUID: current.RunUID}
		case current.Retries > run.Retries:
			return nil
		}
		if err := os.MkdirAll(d.path(contentDir), 0o755); err != nil {
			return err
		}
		return d.writeJSON(ownerFile, run)
	})
}

// Deprovision removes the claims' directories.
func (r *Runtime) Deprovision(_ context.Context, run podruntime.Run, objects podruntime.Objects) error {
	return r.eachClaim(run, objects, func(d directory, current podruntime.Run) error {
		if current.RunUID != "" && (current.RunUID != run.RunUID || current.Retries > run.Retries) {
			return nil
		}
		return d.remove()
	})
}

// eachClaim passes the zero run for a claim that does not exist, or that a crash left half made.
func (r *Runtime) eachClaim(run podruntime.Run, objects podruntime.Objects, do func(directory, podruntime.Run) error) error {
	unlock, err := r.lockRoot()
	if err != nil {
		return err
	}
	defer unlock()
	for _, claim := range objects.Claims {
		d := claimDir(r.root, run.Namespace, claim.Name)
		var current podruntime.Run
		text, err := os.ReadFile(d.path(ownerFile))
		if err == nil || errors.Is(err, fs.ErrNotExist) {
			_ = json.Unmarshal(text, &current)
			err = do(d, current)
		}
		if err != nil {
			return fmt.Errorf("volume claim %q: %w", claim.Name, err)
		}
	}
	return nil
}

func (p *planner) claimed(source *corev1.PersistentVolumeClaimVolumeSource) (volume, error) {
	dir := claimDir(filepath.Dir(string(p.dir)), p.Pod.Namespace, source.ClaimName).path(contentDir)
	if _, err := os.Stat(dir); err != nil {
		return volume{}, needsCluster(fmt.Sprintf("the claim %q, or any other that is not from volumeClaimTemplates", source.ClaimName))
	}
	return volume{path: dir, readOnly: source.ReadOnly}, nil
}
