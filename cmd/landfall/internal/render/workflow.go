package render

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/pkg/argo/argojson"
	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Details gives a workflow's facts, one a line. It leaves out those that are not known.
func Details(workflow *landfallv1.Workflow, object *argojson.Workflow, now time.Time) string {
	rows := [][]line{
		cells("Name:", cmp.Or(object.Name, object.GenerateName)),
		cells("Namespace:", object.Namespace),
		cells("ServiceAccount:", object.Spec.ServiceAccountName),
		cells("Status:", status(workflow)),
		cells("Message:", object.Status.Message),
		cells("Waiting:", waitMessage(workflow.GetWait())),
		cells("Created:", timeAgo(timestamppb.New(object.CreationTimestamp.Time), now)),
		cells("Started:", timeAgo(workflow.GetStartedAt(), now)),
		cells("Finished:", timeAgo(workflow.GetFinishedAt(), now)),
		cells("Archived:", timeAgo(workflow.GetArchivedAt(), now)),
		cells("Duration:", elapsed(workflow.GetStartedAt(), workflow.GetFinishedAt(), now)),
		cells("Estimate:", estimate(workflow)),
		cells("Progress:", object.Status.Progress),
		cells("Trace:", workflow.GetTraceId()),
	}
	rows = withValues(rows)
	for _, template := range workflow.GetTemplates() {
		rows = append(rows, cells("Template:", fmt.Sprintf("%s, revision %d", template.GetName(), template.GetRevision())))
	}
	for _, volume := range object.Status.VolumeClaims {
		rows = append(rows, cells("Volume claim:", volume.PersistentVolumeClaim.ClaimName))
	}
	for _, warning := range workflow.GetWarnings() {
		rows = append(rows, cells("Warning:", warning))
	}
	rows = append(rows, parameters("Parameters:", cmp.Or(object.Status.StoredSpec, &object.Spec).Arguments.Parameters)...)
	if outputs := object.Status.Outputs; outputs != nil {
		rows = append(rows, parameters("Outputs:", outputs.Parameters)...)
		for _, artifact := range outputs.Artifacts {
			rows = append(rows, cells("Artifact:", artifact.Name))
		}
	}
	return plainTable(rows)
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

// Workflows gives a line for each workflow.
func (l Listing) Workflows(workflows []*landfallv1.Workflow, now time.Time) string {
	rows := [][]line{cells("NAMESPACE", "NAME", "STATUS", "AGE", "DURATION", "PRIORITY", "PROGRESS", "UID", "MESSAGE")}
	for _, w := range workflows {
		rows = append(rows, cells(w.GetNamespace(), w.GetName(), argojson.Phase(w.GetPhase()),
			elapsed(w.GetCreatedAt(), nil, now), cmp.Or(elapsed(w.GetStartedAt(), w.GetFinishedAt(), now), "0s"),
			fmt.Sprint(w.GetPriority()), argojson.Progress(w.GetProgress()), w.GetUid(), w.GetMessage()))
	}
	return l.text(rows, "PROGRESS", "UID")
}
