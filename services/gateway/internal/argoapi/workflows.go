package argoapi

import (
	"context"
	"net/http"

	"github.com/landfall-workflows/landfall/pkg/argo/argojson"
	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// nodeFields are the parts of a workflow that take reading all of it.
var nodeFields = []string{
	"status.nodes", "status.outputs", "status.storedWorkflowTemplateSpec", "status.storedTemplates", "status.synchronization",
	"status.persistentVolumeClaims", "status.artifactRepositoryRef",
}

// target is the workflow that a request is about. Its name or its UID may be empty.
type target struct{ namespace, name, uid string }

func targetOf(r *http.Request) target {
	return target{r.PathValue("namespace"), r.PathValue("name"), r.URL.Query().Get("uid")}
}

func targetFor(workflow *landfallv1.Workflow) target {
	return target{workflow.GetNamespace(), workflow.GetName(), workflow.GetUid()}
}

func (t target) read(ctx context.Context, c *client.Client) (*client.Run, error) {
	return c.GetRun(ctx, &landfallv1.GetWorkflowRequest{Namespace: t.namespace, Name: t.name, Uid: t.uid})
}

func (t target) view(ctx context.Context, c *client.Client) (*argojson.Workflow, error) {
	run, err := t.read(ctx, c)
	if err != nil {
		return nil, err
	}
	view, err := argojson.New(run.Whole())
	if err != nil {
		return nil, err
	}
	showAsS3(view.Status.Outputs)
	for _, node := range view.Status.Nodes {
		showAsS3(node.Inputs)
		showAsS3(node.Outputs)
	}
	return view, nil
}

// showAsS3 gives what is in our own store, which Argo's clients do not know, the form of a key in
// the default repository. `argo cp` needs a key.
func showAsS3(values *spec.Outputs) {
	if values == nil {
		return
	}
	for i := range values.Artifacts {
		if artifact := &values.Artifacts[i]; artifact.Stored != nil {
			key := artifact.Stored.Key
			if artifact.Stored = nil; artifact.Key() == "" {
				artifact.S3 = &spec.S3Artifact{Key: key}
			}
		}
	}
}

// viewOfManifest gives a workflow with its spec, and no nodes.
func viewOfManifest(workflow *landfallv1.Workflow, manifest string) (*argojson.Workflow, error) {
	if manifest == "" {
		return argojson.Summary(workflow), nil
	}
	return argojson.New(&landfallv1.GetWorkflowResponse{Workflow: workflow, Manifest: manifest})
}

// viewAfter gives a workflow that has been acted on. That has worked, even if it cannot be read now.
func (a *api) viewAfter(ctx context.Context, workflow *landfallv1.Workflow) *argojson.Workflow {
	if view, err := targetFor(workflow).view(ctx, a.Client); err == nil {
		return view
	}
	return argojson.Summary(workflow)
}

func (a *api) getWorkflow(r *http.Request) (*argojson.Workflow, error) {
	return targetOf(r).view(r.Context(), a.Client)
}

func (a *api) deleteWorkflow(r *http.Request) (empty, error) {
	t := targetOf(r)
	_, err := a.Workflows.DeleteWorkflow(r.Context(), &landfallv1.DeleteWorkflowRequest{Namespace: t.namespace, Name: t.name, Uid: t.uid})
	return empty{}, err
}
