package staging

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/landfall-workflows/landfall/pkg/spec"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

var errNowhere = errors.New("it has no location")

// transfers leaves out an optional artifact that has no location.
func transfers(kind string, artifacts ...*landfallv1.Artifact) (all []*executorv1.Transfer, err error) {
	for _, artifact := range artifacts {
		t, err := Transfer(artifact)
		switch {
		case errors.Is(err, errNowhere) && t.GetOptional():
			continue
		case err == nil && kind != kindLog && t.GetPath() == "":
			err = errors.New("it has no path")
		case err == nil && kind != kindInput && isRaw(t):
			err = errors.New("nothing can be stored under raw")
		}
		if err != nil {
			return nil, fmt.Errorf("%s artifact %q: %w", kind, artifact.GetName(), err)
		}
		all = append(all, t)
	}
	return all, nil
}

// Transfer spares the executor from knowing the language.
func Transfer(artifact *landfallv1.Artifact) (*executorv1.Transfer, error) {
	var a spec.Artifact
	if err := json.Unmarshal([]byte(artifact.GetDefinition()), &a); err != nil {
		return nil, err
	}
	t := &executorv1.Transfer{Artifact: artifact, Path: a.Path, Optional: a.Optional, RecurseMode: a.RecurseMode}
	if a.Mode != nil {
		t.Mode = new(uint32(*a.Mode))
	}
	switch archive := a.Archive; {
	case archive == nil:
	case archive.None != nil:
		t.Packing = executorv1.Packing_PACKING_NONE
	case archive.Tar != nil:
		t.Packing, t.CompressionLevel = executorv1.Packing_PACKING_TAR, archive.Tar.CompressionLevel
	case archive.Zip != nil:
		t.Packing = executorv1.Packing_PACKING_ZIP
	}
	switch {
	case a.Stored != nil:
		t.Location = &executorv1.Transfer_Key{Key: a.Stored.Key}
	case a.Raw != nil:
		// The text may be large, and the executor needs it only once.
		t.Location, t.Artifact = &executorv1.Transfer_Raw{Raw: a.Raw.Data}, &landfallv1.Artifact{Name: artifact.GetName()}
	case a.S3 == nil && a.GCS == nil && a.Azure == nil && a.HTTP == nil && a.Artifactory == nil && a.Git == nil:
		return t, errNowhere
	}
	return t, nil
}

func isRaw(t *executorv1.Transfer) bool {
	_, raw := t.GetLocation().(*executorv1.Transfer_Raw)
	return raw
}

func needsToolbox(t *executorv1.Transfer) bool { return t != nil && t.GetLocation() == nil }

// addAction adds the part of an action that is in the collector's store, which the toolbox cannot reach.
func addAction(work *executorv1.Artifacts, action []byte) error {
	if len(action) == 0 {
		return nil
	}
	var template spec.Template
	if err := json.Unmarshal(action, &template); err != nil {
		return fmt.Errorf("the action is malformed: %w", err)
	}
	if template.Chore != nil {
		for _, artifact := range template.Chore.Delete {
			if artifact.Stored != nil {
				work.RemoveKeys = append(work.RemoveKeys, artifact.Stored.Key)
			}
		}
	}
	if template.Data != nil {
		if paths := template.Data.Source.ArtifactPaths; paths != nil && paths.Stored != nil {
			work.ListKey = &paths.Stored.Key
		}
	}
	return nil
}
