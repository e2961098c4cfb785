// Package selector turns a command's arguments and flags into the workflows, or the nodes, that they mean.
package selector

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/usage"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

const (
	// WorkflowArg says what an argument that names a workflow may be.
	WorkflowArg = "a workflow's name, or @latest"
	// NoneFound is what to say when nothing is selected.
	NoneFound = "No workflows found."
)

// Workflows is the flags that pick workflows. A workflow must match them all. Commands add their own flags for the exported fields.
type Workflows struct {
	Scope Scope

	All, AllNamespaces, Running bool
	Since                       cli.Age
	PageSize                    int32

	labels, fields, prefix string
	phases                 []string
	older                  cli.Age
	completed, resubmitted bool
}

// AddSelectorFlags adds --selector and --field-selector.
func (w *Workflows) AddSelectorFlags(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&w.labels, "selector", "l", "", "only workflows whose labels match a `SELECTOR`, such as team=data,env!=dev")
	cmd.Flags().StringVar(&w.fields, "field-selector", "", "only workflows that match a `SELECTOR` on metadata.name or metadata.namespace")
}

// AddFilterFlags adds the other flags, which list and delete have.
func (w *Workflows) AddFilterFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVarP(&w.AllNamespaces, "all-namespaces", "A", false, "look in every namespace")
	flags.StringSliceVar(&w.phases, "status", nil, "only workflows in one of these `PHASES`, such as Failed,Error")
	flags.BoolVar(&w.completed, "completed", false, "only workflows that have ended")
	flags.BoolVar(&w.resubmitted, "resubmitted", false, "only workflows that were resubmitted from another")
	flags.StringVar(&w.prefix, "prefix", "", "only workflows whose name starts with `PREFIX`")
	flags.Var(&w.older, "older", "only workflows that ended longer ago than this, such as 10m, 3h or 7d")
}

// given names the flags that select something. Saying where to look is not enough.
func (w *Workflows) given() (flags []string) {
	for flag, selects := range map[string]bool{
		"--all": w.All, "--completed": w.completed, "--resubmitted": w.resubmitted, "--older": w.older.Time != nil, "--status": len(w.phases) > 0,
		"--selector": strings.TrimSpace(w.labels) != "", "--field-selector": strings.Trim(w.fields, ",") != "", "--prefix": w.prefix != "",
	} {
		if selects {
			flags = append(flags, flag)
		}
	}
	slices.Sort(flags)
	return flags
}

func (w *Workflows) labelSelector() (string, error) {
	own, err := labels.Parse(w.labels)
	if err != nil {
		return "", usage.Errorf("--selector: %w", err)
	}
	var terms []string
	add := func(wanted bool, term string) {
		if wanted {
			terms = append(terms, term)
		}
	}
	phases := make([]string, len(w.phases))
	for i, word := range w.phases {
		if phases[i], err = phaseName(word, workflowPhases...); err != nil {
			return "", err
		}
	}
	add(!own.Empty(), own.String())
	add(len(phases) > 0, spec.LabelPhase+" in ("+strings.Join(phases, ",")+")")
	add(w.Running, spec.LabelCompleted+"!=true")
	add(w.completed, Ended)
	add(w.resubmitted, spec.LabelResubmittedFrom)
	return strings.Join(terms, ","), nil
}

func (w *Workflows) fieldSelector() (fields.Selector, error) {
	selector, err := fields.ParseSelector(w.fields)
	if err != nil {
		return nil, usage.Errorf("--field-selector: %w", err)
	}
	for _, term := range selector.Requirements() {
		if !workflowFields(nil).Has(term.Field) {
			return nil, usage.Errorf("--field-selector: unknown field %q: want metadata.name or metadata.namespace", term.Field)
		}
	}
	return selector, nil
}

func workflowFields(workflow *landfallv1.Workflow) fields.Set {
	return fields.Set{"metadata.name": workflow.GetName(), "metadata.namespace": workflow.GetNamespace()}
}

// Find gives the selected workflows, newest first.
func (w *Workflows) Find(ctx context.Context, s cli.Session) ([]*landfallv1.Workflow, error) {
	request := &landfallv1.ListWorkflowsRequest{
		NamePrefix: w.prefix, CreatedAfter: w.Since.Time, FinishedBefore: w.older.Time, PageSize: w.PageSize,
	}
	if w.Scope.Archive {
		w.completed, request.IncludeArchived = true, true
	}
	if !w.AllNamespaces {
		request.Namespace = s.Namespace()
	}
	byField, err := w.fieldSelector()
	if err != nil {
		return nil, err
	}
	if request.LabelSelector, err = w.labelSelector(); err != nil {
		return nil, err
	}
	var workflows []*landfallv1.Workflow
	for workflow, err := range s.Client.List(ctx, request) {
		if err != nil {
			return nil, err
		}
		if byField.Matches(workflowFields(workflow)) {
			workflows = append(workflows, workflow)
		}
	}
	return workflows, nil
}

// Among gives those of some workflows that are selected. An empty namespace means any.
func (w *Workflows) Among(workflows []*landfallv1.Workflow, namespace string) ([]*landfallv1.Workflow, error) {
	byField, err := w.fieldSelector()
	if err != nil {
		return nil, err
	}
	text, err := w.labelSelector()
	if err != nil {
		return nil, err
	}
	byLabel, err := labels.Parse(text)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(workflows, func(one *landfallv1.Workflow) bool {
		return !w.AllNamespaces && namespace != "" && namespace != one.GetNamespace() || !strings.HasPrefix(one.GetName(), w.prefix) ||
			!byField.Matches(workflowFields(one)) || !byLabel.Matches(labels.Set(one.GetLabels())) ||
			w.Since.Time != nil && one.GetCreatedAt().AsTime().Before(w.Since.Time.AsTime()) ||
			w.older.Time != nil && (one.GetFinishedAt() == nil || one.GetFinishedAt().AsTime().After(w.older.Time.AsTime()))
	}), nil
}

// CheckArgs requires either names or flags that select workflows.
func (w *Workflows) CheckArgs(_ *cobra.Command, names []string) error {
	switch selectors := w.given(); {
	case len(names) > 0 && len(selectors) > 0:
		return usage.NamesAndSelectors(selectors...)
	case len(names) == 0 && len(selectors) == 0:
		return errors.New("give " + WorkflowArg + ", or a flag that selects workflows")
	case len(names) > 0 && w.AllNamespaces:
		return errors.New("a name means one workflow in one namespace: use --namespace, not --all-namespaces")
	}
	return nil
}

// ForEach does something once to each workflow that is named or selected.
func (w *Workflows) ForEach(ctx context.Context, s cli.Session, names []string, do func(*landfallv1.Workflow) error) error {
	targets, missing, err := w.targets(ctx, s, names)
	if err != nil {
		return err
	}
	if len(targets) == 0 && missing == nil {
		fmt.Fprintln(s.Stderr, NoneFound)
	}
	seen := map[string]bool{}
	return errors.Join(missing, cli.Each(targets, func(workflow *landfallv1.Workflow) error {
		if seen[workflow.GetUid()] {
			return nil
		}
		seen[workflow.GetUid()] = true
		return do(workflow)
	}))
}

// targets finds every workflow before any is touched, so that @latest means one workflow throughout.
func (w *Workflows) targets(ctx context.Context, s cli.Session, names []string) (targets []*landfallv1.Workflow, missing, err error) {
	if len(names) == 0 {
		targets, err = w.Find(ctx, s)
		return targets, nil, err
	}
	for _, name := range names {
		switch workflow, err := w.Scope.find(ctx, s, name); {
		case status.Code(err) == codes.NotFound:
			missing = errors.Join(missing, err)
		case err != nil:
			return nil, nil, err
		default:
			targets = append(targets, workflow)
		}
	}
	return targets, missing, nil
}

// phaseName gives Argo's spelling of one of the phases, written in any case.
func phaseName(word string, phases ...string) (string, error) {
	for _, phase := range phases {
		if strings.EqualFold(word, phase) {
			return phase, nil
		}
	}
	return "", usage.Errorf("--status %q: want one of %s", word, strings.Join(phases, ", "))
}

var workflowPhases = []string{"Pending", "Running", "Succeeded", "Failed", "Error"}
