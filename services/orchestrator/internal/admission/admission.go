// Package admission turns a manifest into the definition of a run: it reads the manifest, applies the
// server's restrictions, and merges in the defaults and the stored templates. It stores nothing.
package admission

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	k8srand "k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/landfall-workflows/landfall/pkg/language/definition"
	"github.com/landfall-workflows/landfall/pkg/language/overrides"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/restrict"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/templates"
)

// Controller applies the server's settings to manifests.
type Controller struct {
	DB           *database.DB
	Defaults     *spec.Workflow
	Restrictions restrict.Rules

	pending map[definition.Ref]*definition.Revision
}

// WithPending returns a controller for a dry run, which takes some templates' manifests to have been stored.
func (c Controller) WithPending(manifests []string) (*Controller, error) {
	c.pending = map[definition.Ref]*definition.Revision{}
	for i, text := range manifests {
		documents, problems := spec.Load("", []byte(text))
		if problems.Refuse() || len(documents) != 1 || documents[0].Workflow == nil || !documents[0].Workflow.IsStored() {
			return nil, fmt.Errorf("number %d is not one WorkflowTemplate or ClusterWorkflowTemplate that can be read", i+1)
		}
		c.pending[definition.RefTo(documents[0].Workflow)] = &definition.Revision{Spec: &documents[0].Workflow.Spec}
	}
	return &c, nil
}

func (c *Controller) source(namespace string) definition.Source {
	return func(ctx context.Context, ref definition.Ref) (*definition.Revision, error) {
		if revision := c.pending[ref]; revision != nil {
			return revision, nil
		}
		return templates.Source(c.DB, namespace)(ctx, ref)
	}
}

// Resolve merges a manifest with the server's defaults and with the stored templates as they are now.
// Every user's workflow comes this way, so restrictions apply here. An error is the database's.
func (c *Controller) Resolve(ctx context.Context, manifest *spec.Workflow) (*definition.Resolved, spec.Problems, error) {
	if _, problems, err := c.restrict(ctx, manifest); err != nil || problems.Refuse() {
		return nil, problems, err
	}
	return definition.Resolve(ctx, manifest, c.Defaults, c.source(manifest.Namespace))
}

// Load reads a manifest that must hold one document of a kind. The document is nil if there is nothing to check further.
func Load(text, kind string) (*spec.Document, spec.Problems) {
	documents, problems := spec.Load("", []byte(text))
	if problems.Refuse() {
		return nil, problems
	}
	if len(documents) != 1 || documents[0].Kind != kind {
		return nil, spec.Problems{{Message: "the manifest must hold exactly one document, of kind " + kind}}
	}
	return documents[0], problems
}

// LoadWorkflow is Load for a workflow or a template, which it puts in a namespace.
func LoadWorkflow(text, kind, namespace string) (*spec.Document, spec.Problems) {
	document, problems := Load(text, kind)
	if document == nil {
		return nil, problems
	}
	manifest := document.Workflow
	if namespace != "" && manifest.Namespace != "" && manifest.Namespace != namespace {
		problems = append(problems, document.Locate(spec.Problems{{
			Field:   "metadata.namespace",
			Message: fmt.Sprintf("the manifest is for namespace %q, but was submitted to %q", manifest.Namespace, namespace),
		}})...)
	}
	manifest.Namespace = namespace
	// kubectl's copy of the whole manifest would bloat every summary.
	delete(manifest.Annotations, corev1.LastAppliedConfigAnnotation)
	return document, problems
}

// GenerateName adds a random suffix, and shortens the prefix to leave room for it as Kubernetes does.
func GenerateName(prefix string) string {
	const suffixLength = 5
	return prefix[:min(len(prefix), validation.DNS1123LabelMaxLength-suffixLength)] + k8srand.String(suffixLength)
}

// restrict finds what the server's workflowRestrictions forbid in a manifest. It returns the revision
// of the template that it checked against, if any.
func (c *Controller) restrict(ctx context.Context, manifest *spec.Workflow) (revision int64, _ spec.Problems, err error) {
	if !c.Restrictions.Strict() || manifest.IsStored() || spec.IsProbe(manifest) {
		return 0, nil, nil
	}
	if isCopy, err := c.isCopyHelper(ctx, manifest); isCopy || err != nil {
		return 0, nil, err
	}
	template := &definition.Revision{}
	if ref := manifest.Spec.WorkflowTemplateRef; ref != nil {
		switch found, err := c.source(manifest.Namespace)(ctx, *ref); {
		case err == nil:
			template = found
		case !errors.Is(err, definition.ErrNotFound):
			return 0, nil, err
		}
	}
	return template.Number, c.Restrictions.Check(&manifest.Spec, template.Spec), nil
}

// CheckRetry applies the current restrictions to a run, which may be older than they are. It returns
// the reason why the run may not be retried, if there is one. An error is the store's.
func (c *Controller) CheckRetry(ctx context.Context, uid string, parameters []*landfallv1.Parameter) (reason string, _ error) {
	if !c.Restrictions.Strict() {
		return "", nil
	}
	def, err := store.Definition(c.DB.Read(ctx), uid)
	if err != nil {
		return "", err
	}
	revision, problems, err := c.restrict(ctx, overrides.Apply(*def.Workflow, &landfallv1.SubmitOptions{Parameters: parameters}))
	switch {
	case err != nil:
		return "", err
	case problems.Refuse():
		return fmt.Sprintf("workflow %q may not be retried: %v", def.Workflow.Name, problems), nil
	case def.Base == nil || def.Base.Revision == revision:
		return "", nil
	case c.Restrictions.Secure():
		return fmt.Sprintf("%s has changed since workflow %q began (templateReferencing: Secure): resubmit it", def.Base.Ref, def.Workflow.Name), nil
	case len(parameters) > 0: // They were checked against the newest revision, which is not the one that would run.
		return fmt.Sprintf("%s has changed since workflow %q began (templateReferencing: Strict): retry it with no parameters, or resubmit it", def.Base.Ref, def.Workflow.Name), nil
	}
	return "", nil
}

// isCopyHelper reports whether a manifest is exactly the helper workflow that copies an output of the
// workflow that it names. If so, a stored template chose its location and its service account.
func (c *Controller) isCopyHelper(ctx context.Context, manifest *spec.Workflow) (bool, error) {
	id, ownerName, ok := spec.CopyChoreOf(manifest)
	if !ok {
		return false, nil
	}
	account, outputs, err := c.outputArtifacts(ctx, manifest.Namespace, ownerName)
	if errors.Is(err, store.ErrNotFound) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	submitted, err := json.Marshal(manifest.Spec)
	return slices.ContainsFunc(outputs, func(output *landfallv1.Artifact) bool {
		var artifact spec.Artifact
		readErr := json.Unmarshal([]byte(output.GetDefinition()), &artifact)
		expected, writeErr := json.Marshal(spec.CopyChore(id, ownerName, account, artifact.ArtifactLocation).Spec)
		return readErr == nil && writeErr == nil && bytes.Equal(submitted, expected)
	}), err
}

func (c *Controller) outputArtifacts(ctx context.Context, namespace, name string) (account string, outputs []*landfallv1.Artifact, err error) {
	tables := c.DB.Read(ctx)
	run, err := store.RunByName(tables, namespace, name)
	if err != nil {
		return "", nil, err
	}
	def, err := store.Definition(tables, run.Workflow.Uid)
	if err != nil {
		return "", nil, err
	}
	nodes, err := store.NodesAfter(tables, run.Workflow.Uid, 0)
	for _, record := range nodes {
		outputs = append(outputs, record.GetNode().GetOutputs().GetArtifacts()...)
	}
	return def.Spec().ServiceAccountName, outputs, err
}
