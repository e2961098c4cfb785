package manifest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/language/definition"
	"github.com/landfall-workflows/landfall/pkg/language/lint"
	"github.com/landfall-workflows/landfall/pkg/language/overrides"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Submission is a document on its way to a server.
type Submission struct {
	Document *spec.Document
	Options  *landfallv1.SubmitOptions
	// Workflow has the options and the namespace applied.
	Workflow *spec.Workflow
	// Problems have been shown, and are not shown again when the server finds them too.
	Problems spec.Problems
}

// Library is the stored templates that a document is checked against.
type Library struct {
	Templates []*spec.Workflow
	Mode      lint.Mode
}

// IsTemplate reports whether a document is a WorkflowTemplate or a ClusterWorkflowTemplate.
func IsTemplate(document *spec.Document) bool {
	return document.Workflow != nil && document.Workflow.IsStored()
}

// Templates gives the stored templates among some documents.
func Templates(documents []*spec.Document) (stored []*spec.Workflow) {
	for _, document := range documents {
		if IsTemplate(document) {
			stored = append(stored, document.Workflow)
		}
	}
	return stored
}

// Prepare applies the options and the namespace to a workflow or a stored template, and checks the result.
func Prepare(g *cli.Globals, document *spec.Document, options *landfallv1.SubmitOptions, library Library) *Submission {
	workflow := overrides.Apply(*document.Workflow, options)
	workflow.Namespace = cmp.Or(workflow.Namespace, g.Namespace())
	if workflow.Kind == spec.KindClusterWorkflowTemplate {
		workflow.Namespace = ""
	}
	problems := definition.Check(workflow, library.Templates, library.Mode, overrides.ParameterNames(options))
	problems = append(problems, CheckNamespace(g, workflow.Namespace)...)
	return &Submission{document, options, workflow, locate(document, problems)}
}

// locate gives the problems of a document's workflow their places in the file.
func locate(document *spec.Document, problems spec.Problems) spec.Problems {
	if document.CronWorkflow != nil {
		problems = lint.InCron(problems)
	}
	return document.Locate(problems)
}

// PrepareAll is [Prepare] for every document. It adds their problems to the input's.
func (in *Input) PrepareAll(g *cli.Globals, options *landfallv1.SubmitOptions, library Library) (all []*Submission) {
	for _, document := range in.Documents {
		sub := Prepare(g, document, options, library)
		all = append(all, sub)
		in.Add(sub.Problems)
	}
	in.Add(CheckNames(all))
	return all
}

// CheckNames gives a problem for each submission whose name an earlier one has.
func CheckNames(submissions []*Submission) spec.Problems {
	var problems spec.Problems
	first := map[[3]string]*spec.Document{}
	for _, sub := range submissions {
		key := [3]string{sub.Workflow.Kind, sub.Workflow.Namespace, sub.Workflow.Name}
		if other, taken := first[key]; taken && sub.Workflow.Name != "" {
			message := fmt.Sprintf("the %s at %s:%d is named %q too", other.Kind, other.File, other.Line, sub.Workflow.Name)
			problems = append(problems, ProblemAt(sub.Document, spec.Problem{Field: "metadata.name", Message: message})...)
			continue
		}
		first[key] = sub.Document
	}
	return problems
}

// Submit starts a workflow, or with dryRun only has the server check it.
func (sub *Submission) Submit(ctx context.Context, s cli.Session, dryRun bool) (*client.Run, error) {
	manifest, err := json.Marshal(sub.Document.Workflow)
	if err != nil {
		return nil, fmt.Errorf("encode %s: %w", sub.Document.File, err)
	}
	response, err := s.Client.Submit(ctx, &landfallv1.SubmitWorkflowRequest{
		Namespace: sub.Workflow.Namespace, Manifest: string(manifest), Options: sub.Options, DryRun: dryRun,
	})
	problems := append(client.Refusal(err), client.Problems(response.GetWarnings())...)
	return &client.Run{Workflow: response.GetWorkflow(), Manifest: response.GetManifest()}, sub.ReportReply(s.Console, problems, err)
}

// SaveTemplate stores a template. It drops warnings about the others of the batch.
func (sub *Submission) SaveTemplate(ctx context.Context, s cli.Session, mode landfallv1.SaveMode, batch []*Submission) (*landfallv1.SaveTemplateResponse, error) {
	manifest, err := sub.Document.VersionedJSON()
	if err != nil {
		return nil, fmt.Errorf("encode %s: %w", sub.Document.File, err)
	}
	saved, err := s.Client.Templates().SaveTemplate(ctx,
		&landfallv1.SaveTemplateRequest{Namespace: sub.Workflow.Namespace, Manifest: string(manifest), Mode: mode})
	problems := WithoutWarningsAbout(batch, append(client.Refusal(err), client.Problems(saved.GetWarnings())...))
	return saved, sub.ReportReply(s.Console, problems, err)
}

// WithoutWarningsAbout drops a server's warnings about the templates of a batch, which it may not have yet.
func WithoutWarningsAbout(batch []*Submission, problems spec.Problems) spec.Problems {
	return slices.DeleteFunc(problems, func(p spec.Problem) bool {
		return p.Warning && slices.ContainsFunc(batch, func(other *Submission) bool {
			return strings.Contains(p.Message, definition.RefTo(other.Workflow).String())
		})
	})
}

// NewProblems locates the server's problems, adds those that are new to the submission's, and returns them.
func (sub *Submission) NewProblems(problems spec.Problems) spec.Problems {
	for i := range problems {
		problems[i].Line = 0 // it counts in the JSON that was sent
	}
	if sub.Workflow != nil {
		problems = locate(sub.Document, problems)
	}
	problems = slices.DeleteFunc(sub.Document.Locate(problems), func(p spec.Problem) bool { return slices.Contains(sub.Problems, p) })
	sub.Problems = append(sub.Problems, problems...)
	return problems
}

// ReportReply prints those of the server's problems that have not been shown, and gives the call's error, if any.
func (sub *Submission) ReportReply(c cli.Console, problems spec.Problems, callErr error) error {
	if err := Report(c, sub.NewProblems(problems)); err != nil || callErr == nil {
		return err
	}
	return fmt.Errorf("%s: %w", sub.Document.File, callErr)
}
