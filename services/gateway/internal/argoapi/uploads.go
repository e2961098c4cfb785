package argoapi

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/pkg/spec"
	"github.com/landfall-workflows/landfall/services/gateway/internal/transfer"
)

// UploadRoute takes a file for one of a stored template's arguments, and so a larger body than the others.
const UploadRoute = "POST /upload-artifacts/{namespace}/{template}/{artifact}"

type uploaded struct {
	Name string `json:"name"`
	Key  string `json:"key"`
}

func (a *api) upload(r *http.Request) (result uploaded, err error) {
	ctx, namespace := r.Context(), r.PathValue("namespace")
	result.Name = r.PathValue("artifact")
	if err := a.checkArguments(ctx, namespace, spec.WorkflowTemplateRef{Name: r.PathValue("template")}, result.Name); err != nil {
		return result, err
	}
	form, err := r.MultipartReader()
	if err != nil {
		return result, transfer.BodyFailure(err)
	}
	for {
		part, err := form.NextPart()
		switch {
		case errors.Is(err, io.EOF):
			return result, invalid(`the form has no field "file"`)
		case err != nil:
			return result, transfer.BodyFailure(err)
		case part.FormName() == "file":
			// Some browsers send a whole Windows path.
			fileName := part.FileName()[strings.LastIndexByte(part.FileName(), '\\')+1:]
			result.Key, err = a.UploadArtifact(ctx, namespace, fileName, part)
			return result, transfer.BodyFailure(err)
		}
	}
}

// setUploads sets the arguments of a workflow that only refers to a stored template, from NAME=KEY pairs.
func (a *api) setUploads(ctx context.Context, namespace string, workflow *spec.Workflow, given []string) error {
	pairs, err := parsePairs("artifacts", given)
	if err != nil || len(pairs) == 0 {
		return err
	}
	var names []string
	for _, pair := range pairs {
		location := spec.ArtifactLocation{Stored: &spec.StoredArtifact{Key: pair.GetValue()}}
		if !strings.HasPrefix(location.Stored.Key, "uploads/"+namespace+"/") {
			return invalid("artifacts: %.200q is not the key of an upload to this namespace", location.Stored.Key)
		}
		names = append(names, pair.GetName())
		workflow.Spec.Arguments.Artifacts = append(workflow.Spec.Arguments.Artifacts, spec.Artifact{Name: pair.GetName(), ArtifactLocation: location})
	}
	return a.checkArguments(ctx, namespace, *workflow.Spec.WorkflowTemplateRef, names...)
}

// checkArguments requires that a stored template takes artifacts of these names.
func (a *api) checkArguments(ctx context.Context, namespace string, ref spec.WorkflowTemplateRef, names ...string) error {
	if ref.ClusterScope {
		namespace = ""
	}
	template, err := templateView(a.Template(ctx, namespace, ref.Name, 0))
	if err != nil {
		return err
	}
	for _, name := range names {
		if !slices.ContainsFunc(template.Spec.Arguments.Artifacts, func(a spec.Artifact) bool { return a.Name == name }) {
			return status.Errorf(codes.NotFound, "%s has no artifact %.80q among its arguments", ref, name)
		}
	}
	return nil
}
