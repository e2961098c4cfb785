package spec

import (
	"fmt"
	"maps"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The values of concurrencyPolicy.
const (
	ConcurrencyAllow   = "Allow"
	ConcurrencyForbid  = "Forbid"
	ConcurrencyReplace = "Replace"
)

const (
	// LabelBackfill marks the runs that a backfill started.
	LabelBackfill = "workflows.argoproj.io/backfill"
	// LabelCronCompleted is "true" on a CronWorkflow whose stopStrategy holds.
	LabelCronCompleted = "cronworkflows.argoproj.io/completed"
	// AnnotationCatchUp, on a CronWorkflow, says how many overdue slots still run: "latest", "all" or a number.
	AnnotationCatchUp = "landfall.io/catch-up"
	// MaxCatchUp is what "all" stands for.
	MaxCatchUp = 1000
)

// CronWorkflow runs a workflow on a schedule.
type CronWorkflow struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec CronWorkflowSpec `json:"spec"`
}

// CronWorkflowSpec says what to run, when, and what to do if the last run has not ended.
type CronWorkflowSpec struct {
	// Schedules are cron expressions, such as "0 6 * * 1-5".
	Schedules []string `json:"schedules,omitempty"`
	// Timezone is the zone that the schedules are read in, such as Europe/Paris.
	Timezone string `json:"timezone,omitempty"`
	// When is a condition that a slot must meet to start a workflow.
	When string `json:"when,omitempty"`
	// Suspend keeps slots from starting workflows.
	Suspend bool `json:"suspend,omitempty"`
	// ConcurrencyPolicy says what a slot does while an earlier run has not ended. The default is Allow.
	ConcurrencyPolicy string `json:"concurrencyPolicy,omitempty"`
	// StartingDeadlineSeconds is how late a run may still start. The default is 15 minutes.
	StartingDeadlineSeconds *int64 `json:"startingDeadlineSeconds,omitempty"`

	// SuccessfulJobsHistoryLimit is how many successful runs are kept.
	SuccessfulJobsHistoryLimit *int32 `json:"successfulJobsHistoryLimit,omitempty"`
	// FailedJobsHistoryLimit is how many failed runs are kept.
	FailedJobsHistoryLimit *int32 `json:"failedJobsHistoryLimit,omitempty"`
	// StopStrategy stops the schedule for good once its expression is true, such as "cronworkflow.succeeded >= 1".
	StopStrategy *Computed `json:"stopStrategy,omitempty"`

	// WorkflowMetadata is put on each run.
	WorkflowMetadata *metav1.ObjectMeta `json:"workflowMetadata,omitempty"`
	// WorkflowSpec is the workflow that each slot starts.
	WorkflowSpec WorkflowSpec `json:"workflowSpec"`
}

// CatchUp gives the number of overdue slots that the annotation asks for, or 0 for Argo's behaviour.
func (c *CronWorkflow) CatchUp() (int, error) {
	switch value := c.Annotations[AnnotationCatchUp]; value {
	case "", "latest":
		return 0, nil
	case "all":
		return MaxCatchUp, nil
	default:
		count, err := strconv.Atoi(value)
		if err != nil || count < 1 || count > MaxCatchUp {
			return 0, fmt.Errorf("%.40q is not latest, all, or a number from 1 to %d", value, MaxCatchUp)
		}
		return count, nil
	}
}

// inheritedLabels pass from a CronWorkflow to its runs.
var inheritedLabels = []string{LabelInstanceID, LabelCreator, LabelCreator + LabelSuffixEmail, LabelCreator + LabelSuffixUsername}

// Workflow gives the workflow that a slot starts, with a name yet to be generated. It shares its spec with c.
func (c *CronWorkflow) Workflow() *Workflow {
	meta := metav1.ObjectMeta{
		GenerateName: c.Name + "-", Namespace: c.Namespace,
		Labels: map[string]string{LabelCronWorkflow: c.Name}, Annotations: map[string]string{},
	}
	for _, key := range inheritedLabels {
		if value, ok := c.Labels[key]; ok {
			meta.Labels[key] = value
		}
	}
	if extra := c.Spec.WorkflowMetadata; extra != nil {
		maps.Copy(meta.Labels, WithoutIdentity(extra.Labels))
		maps.Copy(meta.Annotations, extra.Annotations)
	}
	if c.UID != "" {
		meta.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(c, c.GroupVersionKind())}
	}
	return &Workflow{TypeMeta: metav1.TypeMeta{APIVersion: APIVersion, Kind: KindWorkflow}, ObjectMeta: meta, Spec: c.Spec.WorkflowSpec}
}
