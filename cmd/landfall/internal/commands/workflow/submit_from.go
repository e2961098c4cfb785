package workflow

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/manifest"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/usage"
	"github.com/landfall-workflows/landfall/pkg/argo/argojson"
	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// fromFlag names something that the server stores.
type fromFlag struct{ text, kind, name string }

func (f *fromFlag) String() string { return f.text }
func (f *fromFlag) Type() string   { return "KIND/NAME" }

func (f *fromFlag) Set(text string) error {
	word, name, _ := strings.Cut(text, "/")
	*f = fromFlag{text, manifest.StoredKind(word), name}
	if f.kind == "" || name == "" {
		return errors.New("want workflowtemplate/NAME or clusterworkflowtemplate/NAME or cronwf/NAME")
	}
	return nil
}

// workflow gives a cron workflow's own. For a template it gives one that only refers to it, which the server resolves.
func (f *fromFlag) workflow(ctx context.Context, s cli.Session) (*spec.Workflow, error) {
	if f.kind != spec.KindCronWorkflow {
		return spec.WorkflowTemplateRef{Name: f.name, ClusterScope: f.kind == spec.KindClusterWorkflowTemplate}.Workflow(), nil
	}
	stored, err := s.Client.GetCron(ctx, s.Namespace(), f.name)
	if err != nil {
		return nil, err
	}
	cron, err := argojson.Cron(stored)
	if err != nil {
		return nil, err
	}
	workflow := cron.Workflow()
	workflow.Annotations[spec.AnnotationScheduledTime] = time.Now().UTC().Format(time.RFC3339)
	return workflow, nil
}

func (c *submitCommand) checkSource(cmd *cobra.Command, paths []string) error {
	switch {
	case c.obeyPolicy && c.from.kind != spec.KindCronWorkflow:
		return errors.New("--obey-policy needs --from cronwf/NAME")
	case c.from.kind == "":
		return usage.Files(cmd, paths)
	case len(paths) > 0:
		return errors.New("give files or --from, not both")
	}
	return nil
}

// input gives what is to be submitted.
func (c *submitCommand) input(ctx context.Context, s cli.Session, paths []string) (*manifest.Input, error) {
	if c.from.kind == "" {
		return manifest.Load(s.Stdin, paths, c.Strict), nil
	}
	workflow, err := c.from.workflow(ctx, s)
	return &manifest.Input{Documents: []*spec.Document{{File: c.from.text, Kind: spec.KindWorkflow, Workflow: workflow}}}, err
}

// start sends a cron workflow's run through the scheduler, so that the ledger and the policy know of it.
func (c *submitCommand) start(ctx context.Context, s cli.Session, sub *manifest.Submission) (*client.Run, error) {
	if c.from.kind != spec.KindCronWorkflow || c.serverDryRun {
		return sub.Submit(ctx, s, c.serverDryRun)
	}
	slot, err := s.Client.TriggerCron(ctx, &landfallv1.TriggerCronRequest{
		Namespace: sub.Workflow.Namespace, Name: c.from.name, Options: sub.Options, ObeyPolicy: c.obeyPolicy,
	})
	if err != nil {
		return nil, err
	}
	if slot.GetFate() != landfallv1.Fate_FATE_STARTED {
		return nil, fmt.Errorf("the run was %s: %s", render.NewSlot(slot, time.UTC).Fate, slot.GetReason())
	}
	return s.Client.Get(ctx, sub.Workflow.Namespace, slot.GetRunName())
}
