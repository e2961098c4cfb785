package argojson

import (
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// CronWorkflow is a cron workflow as Argo shows it.
type CronWorkflow struct {
	spec.CronWorkflow

	Status CronStatus `json:"status"`

	schedule *string
}

// MarshalJSON gives `schedule` back to those who sent it. Clients made for Argo 3.5 require it.
func (c *CronWorkflow) MarshalJSON() ([]byte, error) {
	written, err := c.Spec.JSONWithSchedule(c.schedule)
	if err != nil {
		return nil, err
	}
	return json.Marshal(struct {
		*spec.CronWorkflow

		Spec   json.RawMessage `json:"spec"`
		Status CronStatus      `json:"status"`
	}{&c.CronWorkflow, written, c.Status})
}

// CronStatus is what a cron workflow's slots have come to.
type CronStatus struct {
	Active            []corev1.ObjectReference `json:"active"`
	LastScheduledTime metav1.Time              `json:"lastScheduledTime"`
	Conditions        []Condition              `json:"conditions"`
	Succeeded         int64                    `json:"succeeded"`
	Failed            int64                    `json:"failed"`
	Phase             string                   `json:"phase"`
}

// Cron gives a whole cron workflow.
func Cron(cron *landfallv1.Cron) (*CronWorkflow, error) {
	status := cron.GetStatus()
	object := &CronWorkflow{schedule: cron.Schedule, Status: CronStatus{
		Active: []corev1.ObjectReference{}, Conditions: []Condition{}, Phase: "Active",
		LastScheduledTime: timeOf(status.GetLastScheduledAt()), Succeeded: status.GetSucceeded(), Failed: status.GetFailed(),
	}}
	if err := json.Unmarshal([]byte(cron.GetManifest()), &object.CronWorkflow); err != nil {
		return nil, fmt.Errorf("read the manifest of cron workflow %s: %w", cron.GetName(), err)
	}
	object.ResourceVersion = strconv.FormatInt(cron.GetGeneration(), 10)
	if status.GetStopped() {
		object.Status.Phase = "Stopped"
		object.Labels = labels.Merge(object.Labels, labels.Set{spec.LabelCronCompleted: "true"})
	}
	for _, slot := range cron.GetActive() {
		object.Status.Active = append(object.Status.Active, corev1.ObjectReference{
			APIVersion: spec.APIVersion, Kind: spec.KindWorkflow,
			Namespace: cron.GetNamespace(), Name: slot.GetRunName(), UID: types.UID(slot.GetRunUid()),
		})
	}
	for _, condition := range []Condition{
		{Type: "SpecError", Status: metav1.ConditionTrue, Message: status.GetSpecError()},
		{Type: "SubmissionError", Status: metav1.ConditionTrue, Message: status.GetSubmissionError()},
		{Type: "MissedSlots", Status: metav1.ConditionTrue, Message: missedSlots(status)},
	} {
		if condition.Message != "" {
			object.Status.Conditions = append(object.Status.Conditions, condition)
		}
	}
	return object, nil
}

func missedSlots(status *landfallv1.CronStatus) string {
	if status.GetMissed() == 0 {
		return ""
	}
	text := strconv.FormatInt(status.GetMissed(), 10) + " missed"
	if last := status.GetLastMissed(); last != nil {
		text += fmt.Sprintf(", the last at %s: %s", last.GetInstant().AsTime().Format(time.RFC3339), last.GetReason())
	}
	return text
}
