package complete

import (
	"context"
	"iter"
	"strings"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/kept"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/manifest"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/selector"
	"github.com/landfall-workflows/landfall/pkg/argo/argojson"
	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// workflows offers the kept runs too, to a command that can read those.
func workflows(r request) (names []cobra.Completion) {
	add := func(workflow *landfallv1.Workflow) {
		names = append(names, cobra.CompletionWithDesc(workflow.GetName(), argojson.Phase(workflow.GetPhase())))
	}
	onlyLocal, noFlag := r.cmd.Flags().GetBool("local")
	if !onlyLocal {
		r.ask(func(ctx context.Context, s cli.Session) {
			request := &landfallv1.ListWorkflowsRequest{Namespace: s.Namespace(), NamePrefix: r.prefix, IncludeArchived: r.cmd.Parent().Name() == "archive"}
			page, _ := s.Client.Workflows.ListWorkflows(ctx, request)
			for _, workflow := range page.GetWorkflows() {
				add(workflow)
			}
		})
	}
	if noFlag == nil && !r.cmd.Flags().Changed("server") {
		for _, run := range kept.All() {
			add(run.Current())
		}
	}
	if strings.HasPrefix(r.prefix, "@") {
		names = append(names, client.Latest)
	}
	return names
}

// steps reads one page of the workflow, which has its manifest.
func steps(r request) (names []cobra.Completion) {
	_ = kept.With(r.cmd, r.globals, r.args[0], func(ctx context.Context, s cli.Session, name string) error {
		page, err := s.Client.Workflows.GetWorkflow(ctx, &landfallv1.GetWorkflowRequest{Namespace: s.Namespace(), Name: name, SeparateLargeValues: true})
		run := &client.Run{Manifest: page.GetManifest(), MergedSpec: page.GetMergedSpec(), Nodes: client.Nodes{}}
		run.Nodes.Add(page.GetNodes())
		names = selector.NamesOf(run).Steps
		return err
	})
	return names
}

func stepsInFiles(r request) []cobra.Completion {
	var all spec.WorkflowSpec
	for _, document := range r.files().Documents {
		if document.CronWorkflow != nil {
			all.Templates = append(all.Templates, document.CronWorkflow.Spec.WorkflowSpec.Templates...)
		} else if document.Workflow != nil {
			all.Templates = append(all.Templates, document.Workflow.Spec.Templates...)
		}
	}
	return selector.NamesIn(&all).Steps
}

// stored completes KIND/NAME, first up to the slash.
func stored(r request) (names []cobra.Completion) {
	word, _, hasKind := strings.Cut(r.prefix, "/")
	if !hasKind {
		return []string{"workflowtemplate/", "clusterworkflowtemplate/", "cronworkflow/"}
	}
	sources := map[string]source{spec.KindWorkflowTemplate: templates, spec.KindClusterWorkflowTemplate: clusterTemplates, spec.KindCronWorkflow: crons}
	if from := sources[manifest.StoredKind(word)]; from != nil {
		for _, name := range from(r) {
			names = append(names, word+"/"+name)
		}
	}
	return names
}

func templates(r request) []cobra.Completion { return templatesIn(r, r.globals.Namespace()) }

func clusterTemplates(r request) []cobra.Completion { return templatesIn(r, "") }

func templatesIn(r request, namespace string) (names []cobra.Completion) {
	r.ask(func(ctx context.Context, s cli.Session) {
		found, _ := s.Client.ListTemplates(ctx, &landfallv1.ListTemplatesRequest{Namespace: namespace, PageSize: 1000})
		for _, template := range found {
			names = append(names, template.GetName())
		}
	})
	return names
}

func crons(r request) []cobra.Completion {
	return listed(r, func(c *client.Client, ctx context.Context, namespace string) iter.Seq2[*landfallv1.Cron, error] {
		return c.ListCrons(ctx, namespace, "")
	})
}

func eventBindings(r request) []cobra.Completion { return listed(r, (*client.Client).EventBindings) }
func secrets(r request) []cobra.Completion       { return listed(r, (*client.Client).Secrets) }
func configMaps(r request) []cobra.Completion    { return listed(r, (*client.Client).ConfigMaps) }

func listed[T interface{ GetName() string }](r request, list func(*client.Client, context.Context, string) iter.Seq2[T, error]) (names []cobra.Completion) {
	r.ask(func(ctx context.Context, s cli.Session) {
		for item, err := range list(s.Client, ctx, s.Namespace()) {
			if err == nil {
				names = append(names, item.GetName())
			}
		}
	})
	return names
}
