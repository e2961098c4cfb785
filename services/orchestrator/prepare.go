package orchestrator

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall-workflows/landfall/pkg/api/identity"
	"github.com/landfall-workflows/landfall/pkg/language/definition"
	"github.com/landfall-workflows/landfall/pkg/language/overrides"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/templates"
)

// lastApplied is kubectl's copy of a whole manifest, which would bloat every summary.
const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"

// prepare turns a request into the program to run, and finds its problems. An error is the database's.
func (s *Service) prepare(ctx context.Context, request *landfallv1.SubmitWorkflowRequest) (*definition.Resolved, spec.Problems, error) {
	document, problems := loadManifest(request.Manifest, spec.KindWorkflow, request.Namespace)
	if document == nil {
		return nil, problems, nil
	}
	manifest := overrides.Apply(*document.Workflow, request.Options)
	manifest.Labels = identity.AsCreator(ctx, manifest.Labels)
	identity.KeepOrigin(ctx, &manifest.ObjectMeta, metav1.ObjectMeta{})
	p, found, err := s.resolve(ctx, manifest)
	if p != nil {
		if request.DryRun && request.Lint {
			found = p.Review()
		}
		found = append(p.UnusedParameters(overrides.ParameterNames(request.Options)), found...)
	}
	return p, append(problems, document.Locate(found)...), err
}

// resolve joins a manifest with the server's defaults and with the stored templates as they are now.
// Every workflow of a user's comes this way, so it is where restrictions apply.
func (s *Service) resolve(ctx context.Context, manifest *spec.Workflow) (*definition.Resolved, spec.Problems, error) {
	if _, problems, err := s.restrict(ctx, manifest); err != nil || problems.Refuse() {
		return nil, problems, err
	}
	return definition.Resolve(ctx, manifest, s.defaults, templates.Source(s.db, manifest.Namespace))
}

// loadManifest reads one document of a kind into a namespace. It gives nil if there is nothing to check further.
func loadManifest(text, kind, namespace string) (*spec.Document, spec.Problems) {
	documents, problems := spec.Load("", []byte(text))
	if problems.Refuse() {
		return nil, problems
	}
	if len(documents) != 1 || documents[0].Kind != kind {
		return nil, spec.Problems{{Message: "the manifest must hold exactly one document, of kind " + kind}}
	}
	manifest := documents[0].Workflow
	if namespace != "" && manifest.Namespace != "" && manifest.Namespace != namespace {
		problems = append(problems, documents[0].Locate(spec.Problems{{
			Field:   "metadata.namespace",
			Message: fmt.Sprintf("the manifest is for namespace %q, but was submitted to %q", manifest.Namespace, namespace),
		}})...)
	}
	manifest.Namespace = namespace
	delete(manifest.Annotations, lastApplied)
	return documents[0], problems
}
