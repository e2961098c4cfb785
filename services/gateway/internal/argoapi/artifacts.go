package argoapi

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"path"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/pkg/artifact/filestream"
	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/gateway/internal/transfer"
)

// side is a node's inputs or its outputs.
type side func(*landfallv1.Node) *landfallv1.Values

var inputs, outputs side = (*landfallv1.Node).GetInputs, (*landfallv1.Node).GetOutputs

func artifactsIn(values side) handler {
	return func(a *api, w http.ResponseWriter, r *http.Request) error {
		run, err := a.ownerOfArtifact(r)
		if err != nil {
			return err
		}
		name, file := r.PathValue("artifact"), ""
		if name == "" {
			name, file, _ = strings.Cut(strings.TrimSuffix(r.PathValue("path"), "/"), "/")
		}
		artifact, err := findArtifact(values(run.Nodes[r.PathValue("node")]), name)
		if err != nil {
			return err
		}
		if artifact.Raw != nil && file == "" {
			transfer.File(w, name, strings.NewReader(artifact.Raw.Data))
			return nil
		}
		sent := false
		err = a.retrying.ReadArtifact(r.Context(), run, artifact.ArtifactLocation, func(files *filestream.Reader) (err error) {
			if file == "" {
				err = transfer.Artifact(w, path.Base(cmp.Or(artifact.Key(), name)), files)
			} else if err = skipTo(files, file); err == nil {
				transfer.File(w, path.Base(file), files)
			}
			sent = err == nil
			return err
		})
		if sent {
			return nil
		}
		return err
	}
}

func (a *api) ownerOfArtifact(r *http.Request) (_ *client.Run, err error) {
	t := target{r.PathValue("namespace"), r.PathValue("name"), r.PathValue("uid")}
	if t.namespace == "" {
		if t, err = a.locate(r.Context(), t.uid); err != nil {
			return nil, err
		}
	}
	return t.read(r.Context(), a.Client)
}

func findArtifact(values *landfallv1.Values, name string) (artifact spec.Artifact, err error) {
	for _, candidate := range values.GetArtifacts() {
		if candidate.GetName() == name {
			err = json.Unmarshal([]byte(candidate.GetDefinition()), &artifact)
			if err == nil && artifact.Key() == "" && artifact.Raw == nil && artifact.Git == nil {
				break // an optional input that was not supplied
			}
			return artifact, err
		}
	}
	return artifact, status.Errorf(codes.NotFound, "there is no such node, or it has no artifact %.80q", name)
}

func skipTo(files *filestream.Reader, file string) error {
	for {
		name, err := files.Next()
		if errors.Is(err, io.EOF) {
			return status.Errorf(codes.NotFound, "the artifact is not a directory with the file %.200q", file)
		} else if err != nil || name == file {
			return err
		}
	}
}
