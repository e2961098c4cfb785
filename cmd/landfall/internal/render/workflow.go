package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall-workflows/landfall/pkg/argo/argojson"
	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Details gives a workflow's facts, one a line. It leaves out those that are not known.
func Details(workflow *landfallv1.Workflow, view *argojson.Workflow, now time.Time) string {
	rows := [][]line{
		cells("Name:", cmp.Or(view.Name, view.GenerateName)),
		cells("Namespace:", view.Namespace),
		cells("ServiceAccount:", view.Spec.ServiceAccountName),
		cells("Status:", status(workflow)),
		cells("Message:", view.Status.Message),
		cells("Waiting:", notable(workflow.GetWait())),
		cells("Created:", moment(view.CreationTimestamp, now)),
		cells("Started:", moment(view.Status.StartedAt, now)),
		cells("Finished:", moment(view.Status.FinishedAt, now)),
		cells("Archived:", archived(workflow, now)),
		cells("Duration:", elapsed(workflow.GetStartedAt(), workflow.GetFinishedAt(), now)),
		cells("Estimate:", estimate(workflow)),
		cells("Progress:", view.Status.Progress),
		cells("Trace:", workflow.GetTraceId()),
	}
	rows = slices.DeleteFunc(rows, func(row []line) bool { return row[1].width() == 0 })
	for _, template := range workflow.GetTemplates() {
		rows = append(rows, cells("Template:", fmt.Sprintf("%s, revision %d", template.GetName(), template.GetRevision())))
	}
	for _, volume := range view.Status.VolumeClaims {
		rows = append(rows, cells("Volume claim:", volume.PersistentVolumeClaim.ClaimName))
	}
	for _, warning := range workflow.GetWarnings() {
		rows = append(rows, cells("Warning:", warning))
	}
	rows = append(rows, parameters("Parameters:", cmp.Or(view.Status.StoredSpec, &view.Spec).Arguments.Parameters)...)
	if outputs := view.Status.Outputs; outputs != nil {
		rows = append(rows, parameters("Outputs:", outputs.Parameters)...)
		for _, artifact := range outputs.Artifacts {
			rows = append(rows, cells("Artifact:", artifact.Name))
		}
	}
	return Style{}.text(table(rows), unlimited)
}

func archived(workflow *landfallv1.Workflow, now time.Time) string {
	if workflow.GetArchivedAt() == nil {
		return ""
	}
	return moment(metav1.NewTime(workflow.GetArchivedAt().AsTime()), now)
}

func estimate(workflow *landfallv1.Workflow) string {
	if workflow.GetEstimatedDuration() == nil || client.Ended(workflow.GetPhase()) {
		return ""
	}
	return shortDuration(workflow.GetEstimatedDuration().AsDuration())
}

func parameters(heading string, list []spec.Parameter) [][]line {
	var rows [][]line
	for _, parameter := range list {
		if value := cmp.Or(parameter.Value, parameter.Default); value != nil {
			rows = append(rows, cells(heading, parameter.Name+"="+string(*value)))
			heading = ""
		}
	}
	return rows
}

func moment(t metav1.Time, now time.Time) string {
	if t.IsZero() {
		return ""
	}
	return fmt.Sprintf("%s (%s ago)", t.In(now.Location()).Format(time.RFC3339), shortDuration(max(now.Sub(t.Time), 0)))
}

func status(workflow *landfallv1.Workflow) string {
	phase := argojson.Phase(workflow.GetPhase())
	switch {
	case client.Ended(workflow.GetPhase()):
		return phase
	case workflow.GetShutdown() == landfallv1.Shutdown_SHUTDOWN_STOP:
		return phase + " (stopping)"
	case workflow.GetShutdown() == landfallv1.Shutdown_SHUTDOWN_TERMINATE:
		return phase + " (terminating)"
	case workflow.GetSuspended():
		return phase + " (suspended)"
	}
	return phase
}

// Nodes gives the whole tree after an empty line, or nothing if there are no nodes to show.
func (t Tree) Nodes(nodes client.Nodes, now time.Time) string {
	lines := t.lines(nodes, now, unlimited)
	if len(lines) == 0 {
		return ""
	}
	return "\n" + t.text(lines, unlimited)
}

// Headline gives "NAME Phase, 1/2 steps, 3s".
func Headline(workflow *landfallv1.Workflow, now time.Time) string {
	parts := []string{Clean(workflow.GetName()) + " " + status(workflow)}
	if workflow.GetProgress().GetTotal() > 0 {
		parts = append(parts, argojson.Progress(workflow.GetProgress())+" steps")
	}
	if took := elapsed(workflow.GetStartedAt(), workflow.GetFinishedAt(), now); took != "" {
		parts = append(parts, took)
	}
	return strings.Join(parts, ", ")
}

// Listing says how to show a list of workflows.
type Listing struct {
	Namespaces bool
	NoHeaders  bool
	// Wide adds progress and UID.
	Wide bool
}

// Workflows gives a line for each workflow.
func (l Listing) Workflows(workflows []*landfallv1.Workflow, now time.Time) string {
	var rows [][]line
	if !l.NoHeaders {
		rows = append(rows, l.columns("NAMESPACE", "NAME", "STATUS", "AGE", "DURATION", "PRIORITY", "PROGRESS", "UID", "MESSAGE"))
	}
	for _, w := range workflows {
		rows = append(rows, l.columns(w.GetNamespace(), w.GetName(), argojson.Phase(w.GetPhase()),
			elapsed(w.GetCreatedAt(), nil, now), cmp.Or(elapsed(w.GetStartedAt(), w.GetFinishedAt(), now), "0s"),
			fmt.Sprint(w.GetPriority()), argojson.Progress(w.GetProgress()), w.GetUid(), w.GetMessage()))
	}
	return Style{}.text(table(rows), unlimited)
}

func (l Listing) columns(namespace, name, phase, age, duration, priority, progress, uid, message string) []line {
	var row []line
	if l.Namespaces {
		row = cells(namespace)
	}
	row = append(row, cells(name, phase, age, duration, priority)...)
	if l.Wide {
		row = append(row, cells(progress, uid)...)
	}
	return append(row, cells(message)...)
}
