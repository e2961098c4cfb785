package manifest

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/usage"
	"github.com/landfall-workflows/landfall/pkg/language/lint"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Bundle is one workflow with all that it may refer to, for a command that needs no server.
type Bundle struct {
	// Workflow is a Workflow of the files, or else the one that a CronWorkflow or a stored template would start.
	// Its Document is that of the CronWorkflow or the template then, with the Workflow in place.
	Workflow *Submission
	// Templates are in the workflow's namespace, unless they name another.
	Templates  []*Submission
	Secrets    []corev1.Secret
	ConfigMaps []corev1.ConfigMap
	// Artifacts are among the workflow's arguments.
	Artifacts []LocalArtifact
}

// BundleOptions say how to read a bundle.
type BundleOptions struct {
	// Command is the one that reads, for messages.
	Command string
	// Name, if set, is the name or the generateName of the one to run.
	Name string
	// Submit may be nil.
	Submit *landfallv1.SubmitOptions
	// Artifacts are the values of --artifact, as NAME=PATH.
	Artifacts []string
	// Lenient makes an unknown field only a warning.
	Lenient bool
	// HasDefaults says that a config may add workflowDefaults, so that some checks must wait for those.
	HasDefaults bool
}

// LoadBundle is [ReadBundle], but prints the problems, and fails unless all are warnings.
func LoadBundle(c cli.Console, paths []string, options BundleOptions) (*Bundle, error) {
	bundle, problems := ReadBundle(c, paths, options)
	if err := Report(c, problems); err != nil {
		return nil, err
	}
	if bundle == nil {
		return nil, usage.Errorf("the input has no Workflow, CronWorkflow or WorkflowTemplate")
	}
	return bundle, nil
}

// ReadBundle reads and checks files, directories and "-". The bundle is nil if they hold nothing to run.
func ReadBundle(c cli.Console, paths []string, options BundleOptions) (*Bundle, spec.Problems) {
	in, named := LoadTree(c.Stdin, paths, !options.Lenient)
	b := &Bundle{}
	for _, document := range in.Documents {
		switch {
		case document.Secret != nil:
			b.Secrets = append(b.Secrets, *document.Secret)
		case document.ConfigMap != nil:
			b.ConfigMaps = append(b.ConfigMaps, *document.ConfigMap)
		case document.Workflow == nil && document.CronWorkflow == nil && named[document.File]:
			message := fmt.Sprintf("this %s is ignored: %s has no use for it", document.Kind, options.Command)
			in.Add(ProblemAt(document, spec.Problem{Field: "kind", Message: message, Warning: true}))
		}
	}
	chosen, problems := choose(in.Documents, named, options)
	if in.Add(problems); chosen == nil {
		return nil, in.Problems()
	}
	library := Library{Templates: Templates(in.Documents), Mode: lint.ServerSide}
	if options.HasDefaults {
		library.Mode = lint.ClientSide
	}
	chosen = asWorkflow(chosen)
	if b.Artifacts, problems = bindArtifacts(chosen.Workflow, library.Templates, options); problems != nil {
		return nil, append(in.Problems(), problems...)
	}
	b.Workflow = Prepare(c.Globals, chosen, options.Submit, library)
	in.Add(b.prepareTemplates(in.Documents, library))
	return b, in.Problems()
}

// prepareTemplates gives the templates' problems, and the workflow's.
func (b *Bundle) prepareTemplates(documents []*spec.Document, library Library) spec.Problems {
	var found ProblemList
	for _, document := range documents {
		if IsTemplate(document) {
			g := &cli.Globals{NamespaceFlag: cmp.Or(document.Workflow.Namespace, b.Workflow.Workflow.Namespace)}
			template := Prepare(g, document, nil, library)
			b.Templates = append(b.Templates, template)
			found.AddTemplate(template.Workflow, template.Problems, true)
		}
	}
	found.AddCaller(b.Workflow.Problems)
	return append(found.Problems, CheckNames(b.Templates)...)
}

// SaveTemplates stores the templates on a server that has none of them.
func (b *Bundle) SaveTemplates(ctx context.Context, s cli.Session) error {
	for _, template := range b.Templates {
		if _, err := template.SaveTemplate(ctx, s, landfallv1.SaveMode_SAVE_MODE_CREATE, b.Templates); err != nil {
			return err
		}
	}
	return nil
}
