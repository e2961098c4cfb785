package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/artifact/filestream"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// readByChore has a pod copy an artifact into Landfall's own store. The drivers that a workflow
// names run only in its namespace and under its service account.
func (c *Client) readByChore(ctx context.Context, owner *Run, from spec.ArtifactLocation, read func(*filestream.Reader) error) (err error) {
	workflow := spec.CopyChore(strings.ToLower(rand.Text()[:12]), owner.Workflow.GetName(), serviceAccountOf(owner), from)
	name, namespace := workflow.Name, owner.Workflow.GetNamespace()
	manifest, err := json.Marshal(workflow)
	if err != nil {
		return err
	}
	if _, err := c.Submit(ctx, &landfallv1.SubmitWorkflowRequest{Namespace: namespace, Manifest: string(manifest)}); err != nil {
		return err
	}
	defer func() {
		_, deleteErr := c.Workflows.DeleteWorkflow(context.WithoutCancel(ctx), &landfallv1.DeleteWorkflowRequest{Namespace: namespace, Name: name})
		err = errors.Join(err, deleteErr)
	}()
	chore, err := c.Wait(ctx, namespace, name)
	if err != nil {
		return err
	}
	if EndedBadly(chore.GetPhase()) {
		return fmt.Errorf("the pod that was to fetch it failed: %s", chore.GetMessage())
	}
	return c.readStored(ctx, namespace, name, read)
}

func serviceAccountOf(run *Run) string {
	type account struct {
		Name string `json:"serviceAccountName"`
	}
	var merged account
	var manifest struct {
		Spec account `json:"spec"`
	}
	// The server wrote both, and the first may be empty.
	_ = json.Unmarshal([]byte(run.MergedSpec), &merged)
	_ = json.Unmarshal([]byte(run.Manifest), &manifest)
	return cmp.Or(merged.Name, manifest.Spec.Name)
}
