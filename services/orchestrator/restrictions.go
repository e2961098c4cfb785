package orchestrator

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/pkg/language/definition"
	"github.com/landfall-workflows/landfall/pkg/language/overrides"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/templates"
)

// restrict finds what the server's workflowRestrictions forbid in a manifest. It gives the revision
// of the template that it went by, if any. An error is the database's.
func (s *Service) restrict(ctx context.Context, manifest *spec.Workflow) (revision int64, _ spec.Problems, err error) {
	if !s.restrictions.Strict() || manifest.IsStored() || spec.IsProbe(manifest) {
		return 0, nil, nil
	}
	if isCopy, err := s.isCopyChore(ctx, manifest); isCopy || err != nil {
		return 0, nil, err
	}
	template := &definition.Revision{}
	if ref := manifest.Spec.WorkflowTemplateRef; ref != nil {
		switch found, err := templates.Source(s.db, manifest.Namespace)(ctx, *ref); {
		case err == nil:
			template = found
		case !errors.Is(err, definition.ErrNotFound):
			return 0, nil, err
		}
	}
	return template.Number, s.restrictions.Check(&manifest.Spec, template.Spec), nil
}

// restrictRetry holds a run to today's rules, since it may be older than they are. The error is a status.
func (s *Service) restrictRetry(ctx context.Context, uid string, request *landfallv1.RetryWorkflowRequest) error {
	if !s.restrictions.Strict() {
		return nil
	}
	p, err := store.Program(s.db.Read(ctx), uid)
	if err != nil {
		return toStatus(err, request)
	}
	revision, problems, err := s.restrict(ctx, overrides.Apply(*p.Workflow, &landfallv1.SubmitOptions{Parameters: request.Parameters}))
	switch {
	case err != nil:
		return toStatus(err, request)
	case problems.Refuse():
		return status.Errorf(codes.FailedPrecondition, "workflow %q may not be retried: %v", p.Workflow.Name, problems)
	case p.Base == nil || p.Base.Revision == revision:
		return nil
	case s.restrictions.Secure():
		return status.Errorf(codes.FailedPrecondition, "%s has changed since workflow %q began (templateReferencing: Secure): resubmit it", p.Base.Ref, p.Workflow.Name)
	case len(request.Parameters) > 0: // They were checked against today's revision, which is not the one that would run.
		return status.Errorf(codes.FailedPrecondition, "%s has changed since workflow %q began (templateReferencing: Strict): retry it with no parameters, or resubmit it", p.Base.Ref, p.Workflow.Name)
	}
	return nil
}

// isCopyChore reports whether a manifest is, to the letter, the chore that copies an output of the
// workflow that it names. Then its location and its service account are a stored template's choice.
func (s *Service) isCopyChore(ctx context.Context, manifest *spec.Workflow) (bool, error) {
	id, ownerName, ok := spec.CopyChoreOf(manifest)
	if !ok {
		return false, nil
	}
	account, outputs, err := s.outputArtifacts(ctx, manifest.Namespace, ownerName)
	if errors.Is(err, store.ErrNotFound) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	submitted, err := json.Marshal(manifest.Spec)
	return slices.ContainsFunc(outputs, func(output *landfallv1.Artifact) bool {
		var artifact spec.Artifact
		readErr := json.Unmarshal([]byte(output.GetDefinition()), &artifact)
		rightful, writeErr := json.Marshal(spec.CopyChore(id, ownerName, account, artifact.ArtifactLocation).Spec)
		return readErr == nil && writeErr == nil && bytes.Equal(submitted, rightful)
	}), err
}

func (s *Service) outputArtifacts(ctx context.Context, namespace, name string) (account string, outputs []*landfallv1.Artifact, err error) {
	tables := s.db.Read(ctx)
	run, err := store.RunByName(tables, namespace, name)
	if err != nil {
		return "", nil, err
	}
	p, err := store.Program(tables, run.Workflow.Uid)
	if err != nil {
		return "", nil, err
	}
	nodes, err := store.NodesAfter(tables, run.Workflow.Uid, 0)
	for _, record := range nodes {
		outputs = append(outputs, record.GetNode().GetOutputs().GetArtifacts()...)
	}
	return p.Spec().ServiceAccountName, outputs, err
}
