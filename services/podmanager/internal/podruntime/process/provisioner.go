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
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

// A volume claim is a folder beside those of the pods, with these in it.
const (
	claimPrefix = "claim-"
	ownerFile   = "owner.json"
	contentDir  = "content"
)

func claimFolder(root, namespace, name string) folder {
	return folder(filepath.Join(root, claimPrefix+url.QueryEscape(namespace+"/"+name)))
}

// ConfigMap returns one of those in the options, the last of several by one name.
func (r *Runtime) ConfigMap(_ context.Context, namespace, name string) (*corev1.ConfigMap, error) {
	for _, configMap := range slices.Backward(r.options.ConfigMaps) {
		if configMap.Name == name && (configMap.Namespace == "" || configMap.Namespace == namespace) {
			return &configMap, nil
		}
	}
	return nil, nil
}

// Provision makes a folder for each claim. Nothing evicts a process, so a budget needs nothing.
func (r *Runtime) Provision(_ context.Context, owner podruntime.Run, objects podruntime.Objects) error {
	return r.eachClaim(owner, objects, func(f folder, current podruntime.Run) error {
		switch {
		case current.RunUID != "" && current.RunUID != owner.RunUID:
			return podruntime.TakenError{RunUID: current.RunUID}
		case current.Retries > owner.Retries:
			return nil
		}
		text, err := json.Marshal(owner)
		if err == nil {
			err = os.MkdirAll(f.path(contentDir), 0o755)
		}
		if err != nil {
			return err
		}
		return os.WriteFile(f.path(ownerFile), text, 0o600)
	})
}

// Deprovision removes the claims' folders.
func (r *Runtime) Deprovision(_ context.Context, owner podruntime.Run, objects podruntime.Objects) error {
	return r.eachClaim(owner, objects, func(f folder, current podruntime.Run) error {
		if current.RunUID != "" && (current.RunUID != owner.RunUID || current.Retries > owner.Retries) {
			return nil
		}
		return f.remove()
	})
}

// eachClaim passes the zero owner for a claim that does not exist, or that a crash left half made.
func (r *Runtime) eachClaim(owner podruntime.Run, objects podruntime.Objects, do func(folder, podruntime.Run) error) error {
	unlock, err := r.lockRoot()
	if err != nil {
		return err
	}
	defer unlock()
	for _, claim := range objects.Claims {
		f := claimFolder(r.root, owner.Namespace, claim.Name)
		var current podruntime.Run
		text, err := os.ReadFile(f.path(ownerFile))
		if err == nil || errors.Is(err, fs.ErrNotExist) {
			_ = json.Unmarshal(text, &current)
			err = do(f, current)
		}
		if err != nil {
			return fmt.Errorf("volume claim %q: %w", claim.Name, err)
		}
	}
	return nil
}

func (p *planner) claimed(source *corev1.PersistentVolumeClaimVolumeSource) (volume, error) {
	dir := claimFolder(filepath.Dir(string(p.folder)), p.pod.Namespace, source.ClaimName).path(contentDir)
	if _, err := os.Stat(dir); err != nil {
		return volume{}, needsCluster(fmt.Sprintf("the claim %q, or any other that is not from volumeClaimTemplates", source.ClaimName))
	}
	return volume{path: dir, readOnly: source.ReadOnly}, nil
}
