package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// selection is the flags that pick workflows. A workflow must match them all.
type selection struct {
	labels, fields, prefix string
	phases                 []string
	since, older           age

	running, completed, resubmitted bool

	all, allNamespaces bool
	pageSize           int32
}

func (f *selection) addSelectorFlags(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&f.labels, "selector", "l", "", "only workflows whose labels match a `SELECTOR`, such as team=data,env!=dev")
	cmd.Flags().StringVar(&f.fields, "field-selector", "", "only workflows that match a `SELECTOR` on metadata.name or metadata.namespace")
}

func (f *selection) addFlags(cmd *cobra.Command) {
	f.addSelectorFlags(cmd)
	flags := cmd.Flags()
	flags.BoolVarP(&f.allNamespaces, "all-namespaces", "A", false, "look in every namespace")
	flags.StringSliceVar(&f.phases, "status", nil, "only workflows in one of these `PHASES`, such as Failed,Error")
	flags.BoolVar(&f.completed, "completed", false, "only workflows that have ended")
	flags.BoolVar(&f.resubmitted, "resubmitted", false, "only workflows that were resubmitted from another")
	flags.StringVar(&f.prefix, "prefix", "", "only workflows whose name starts with `PREFIX`")
	flags.Var(&f.older, "older", "only workflows that ended longer ago than this, such as 10m, 3h or 7d")
}

// given names the flags that select something. Saying where to look is not enough.
func (f *selection) given() (flags []string) {
	for flag, selects := range map[string]bool{
		"--all": f.all, "--completed": f.completed, "--resubmitted": f.resubmitted, "--older": f.older.time != nil, "--status": len(f.phases) > 0,
		"--selector": strings.TrimSpace(f.labels) != "", "--field-selector": strings.Trim(f.fields, ",") != "", "--prefix": f.prefix != "",
	} {
		if selects {
			flags = append(flags, flag)
		}
	}
	slices.Sort(flags)
	return flags
}

func (f *selection) labelSelector() (string, error) {
	own, err := labels.Parse(f.labels)
	if err != nil {
		return "", refuse("--selector: %w", err)
	}
	var terms []string
	add := func(wanted bool, term string) {
		if wanted {
			terms = append(terms, term)
		}
	}
	phases := make([]string, len(f.phases))
	for i, word := range f.phases {
		if phases[i], err = phaseName(word, workflowPhases...); err != nil {
			return "", err
		}
	}
	add(!own.Empty(), own.String())
	add(len(phases) > 0, spec.LabelPhase+" in ("+strings.Join(phases, ",")+")")
	add(f.running, spec.LabelCompleted+"!=true")
	add(f.completed, endedSelector)
	add(f.resubmitted, spec.LabelResubmittedFrom)
	return strings.Join(terms, ","), nil
}

func (f *selection) fieldSelector() (fields.Selector, error) {
	selector, err := fields.ParseSelector(f.fields)
	if err != nil {
		return nil, refuse("--field-selector: %w", err)
	}
	for _, term := range selector.Requirements() {
		if !workflowFields(nil).Has(term.Field) {
			return nil, refuse("--field-selector: unknown field %q: want metadata.name or metadata.namespace", term.Field)
		}
	}
	return selector, nil
}

func workflowFields(workflow *landfallv1.Workflow) fields.Set {
	return fields.Set{"metadata.name": workflow.GetName(), "metadata.namespace": workflow.GetNamespace()}
}

// find gives the selected workflows, newest first.
func (f *selection) find(ctx context.Context, s session) ([]*landfallv1.Workflow, error) {
	request := &landfallv1.ListWorkflowsRequest{
		NamePrefix: f.prefix, CreatedAfter: f.since.time, FinishedBefore: f.older.time, PageSize: f.pageSize,
	}
	if s.archive != nil {
		f.completed, request.IncludeArchived = true, true
	}
	if !f.allNamespaces {
		request.Namespace = s.namespace()
	}
	byField, err := f.fieldSelector()
	if err != nil {
		return nil, err
	}
	if request.LabelSelector, err = f.labelSelector(); err != nil {
		return nil, err
	}
	var workflows []*landfallv1.Workflow
	for workflow, err := range s.client.List(ctx, request) {
		if err != nil {
			return nil, err
		}
		if byField.Matches(workflowFields(workflow)) {
			workflows = append(workflows, workflow)
		}
	}
	return workflows, nil
}
