package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/language/definition"
	"github.com/landfall-workflows/landfall/pkg/language/lint"
	"github.com/landfall-workflows/landfall/pkg/language/overrides"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// submission is a workflow or a stored template on its way to a server.
type submission struct {
	document *spec.Document
	options  *landfallv1.SubmitOptions
	// workflow has the options and the namespace applied.
	workflow *spec.Workflow
	// problems were found here, so they are not shown again when the server finds them too.
	problems spec.Problems
}

// surroundings are the stored templates that a document is checked against.
type surroundings struct {
	stored  []*spec.Workflow
	outlook lint.Mode
}

func storedAmong(documents []*spec.Document) (stored []*spec.Workflow) {
	for _, document := range documents {
		if document.Workflow != nil && document.Workflow.IsStored() {
			stored = append(stored, document.Workflow)
		}
	}
	return stored
}

func (g *globals) prepare(document *spec.Document, options *landfallv1.SubmitOptions, around surroundings) *submission {
	workflow := overrides.Apply(*document.Workflow, options)
	workflow.Namespace = cmp.Or(workflow.Namespace, g.namespace())
	if workflow.Kind == spec.KindClusterWorkflowTemplate {
		workflow.Namespace = ""
	}
	problems := definition.Check(workflow, around.stored, around.outlook, overrides.ParameterNames(options))
	problems = append(problems, g.namespaceClash(workflow.Namespace)...)
	return &submission{document, options, workflow, document.Locate(problems)}
}

// ofKind keeps the documents of one kind, and warns of the others.
func ofKind(documents []*spec.Document, kind, command string) (kept []*spec.Document, warnings spec.Problems) {
	for _, document := range documents {
		if document.Kind == kind {
			kept = append(kept, document)
		} else {
			message := fmt.Sprintf("this %s is passed over: %s takes %ss", document.Kind, command, kind)
			warnings = append(warnings, problemAt(document, spec.Problem{Field: "kind", Message: message, Warning: true})...)
		}
	}
	return kept, warnings
}

// namespaceClash is a fault if a manifest and the flag name different namespaces.
func (g *globals) namespaceClash(namespace string) spec.Problems {
	if g.chosen == "" || namespace == "" || namespace == g.chosen {
		return nil
	}
	return spec.Problems{{
		Field: "metadata.namespace", Message: fmt.Sprintf("is %q, but --namespace is %q", namespace, g.chosen), Fix: "remove one of them",
	}}
}

// send submits a workflow, and reports what the server says of it against the user's own file.
func (s session) send(ctx context.Context, sub *submission, dryRun bool) (*client.Run, error) {
	manifest, err := json.Marshal(sub.document.Workflow)
	if err != nil {
		return nil, fmt.Errorf("encode %s: %w", sub.document.File, err)
	}
	response, err := s.client.Submit(ctx, &landfallv1.SubmitWorkflowRequest{
		Namespace: sub.workflow.Namespace, Manifest: string(manifest), Options: sub.options, DryRun: dryRun,
	})
	problems := append(client.Refusal(err), client.Problems(response.GetWarnings())...)
	if refused := s.report(sub.news(problems)); refused != nil {
		return nil, refused
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", sub.document.File, err)
	}
	return &client.Run{Workflow: response.GetWorkflow(), Manifest: response.GetManifest()}, nil
}

// rehearse fails if the server would not start a workflow now.
func (s session) rehearse(ctx context.Context, sub *submission) error {
	if _, err := s.send(ctx, sub, true); err != nil || sub.workflow.Name == "" {
		return err
	}
	switch _, err := s.client.Summary(ctx, sub.workflow.Namespace, sub.workflow.Name); status.Code(err) {
	case codes.NotFound:
		return nil
	case codes.OK:
		return fmt.Errorf("%s: workflow %q already exists", sub.document.File, sub.workflow.Name)
	default:
		return err
	}
}

// news locates the server's problems, and keeps those that have not been shown.
func (sub *submission) news(problems spec.Problems) spec.Problems {
	for i := range problems {
		problems[i].Line = 0 // it counts in the JSON that was sent
	}
	news := slices.DeleteFunc(sub.document.Locate(problems), func(p spec.Problem) bool { return slices.Contains(sub.problems, p) })
	sub.problems = append(sub.problems, news...)
	return news
}
