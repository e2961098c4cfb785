package spec

import "encoding/json"

// A loaded CronWorkflow does not say two things that its manifest did: that a schedule was written in
// the older field `schedule`, and that `suspend: false` was written and not left out.

// Schedule gives the `spec.schedule` that a CronWorkflow was written with, or nil.
func (d *Document) Schedule() *string {
	if written := d.specField("schedule"); written != nil {
		return new(written.text)
	}
	return nil
}

// Resumes reports whether a CronWorkflow says `suspend: false`.
func (d *Document) Resumes() bool {
	return d.specField("suspend") != nil && !d.CronWorkflow.Spec.Suspend
}

func (d *Document) specField(key string) *node {
	if d.CronWorkflow == nil || d.root == nil || d.root.field("spec") == nil {
		return nil
	}
	if f := d.root.field("spec").value.field(key); f != nil && f.value.kind != nullNode {
		return f.value
	}
	return nil
}

// JSONWithSchedule encodes the spec with what [Document.Schedule] gave back in its own field.
func (s CronWorkflowSpec) JSONWithSchedule(schedule *string) ([]byte, error) {
	return json.Marshal(s.asWritten(schedule, false))
}

// writtenCronSpec hides the field Suspend of the spec that it embeds.
type writtenCronSpec struct {
	CronWorkflowSpec

	Schedule *string `json:"schedule,omitempty"`
	Suspend  *bool   `json:"suspend,omitempty"`
}

func (s CronWorkflowSpec) asWritten(schedule *string, resumes bool) writtenCronSpec {
	written := writtenCronSpec{CronWorkflowSpec: s}
	if s.Suspend || resumes {
		written.Suspend = &s.Suspend
	}
	switch last := len(s.Schedules) - 1; {
	case schedule == nil || *schedule == "":
		written.Schedule = schedule
	case last >= 0 && s.Schedules[last] == *schedule: // Loading put it there. Otherwise it has been replaced since.
		written.Schedule, written.Schedules = schedule, s.Schedules[:last]
	}
	return written
}
