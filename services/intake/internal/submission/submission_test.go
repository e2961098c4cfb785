package submission

import (
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func newObject(phase string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"metadata": map[string]any{"uid": "first"}, "spec": map[string]any{"entrypoint": "main"}, "status": map[string]any{"phase": phase},
	}}
}

func TestNothingThatMayHaveRunIsSubmittedOnceItsKeyMayBeForgotten(t *testing.T) {
	now := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	recently, longAgo := now.Add(-10*time.Minute), now.Add(-59*time.Minute)
	for name, c := range map[string]struct {
		phase  string
		record *Record
		want   Step
	}{
		"new":                       {"", nil, Take},
		"running under Argo":        {"Running", nil, Leave},
		"ended under Argo":          {"Succeeded", nil, Leave},
		"taken just before a kill":  {"Pending", &Record{TakenAt: recently}, Submit},
		"taken before a long stop":  {"Pending", &Record{TakenAt: longAgo}, GiveUp},
		"given up":                  {"Error", &Record{TakenAt: recently, Closed: true}, Leave},
		"had a run":                 {"Succeeded", &Record{TakenAt: recently, Run: "r"}, FindRun},
		"had a run, status removed": {"", &Record{TakenAt: recently, Run: "r"}, FindRun},
		"refused":                   {"Error", &Record{TakenAt: recently, Refused: SpecDigest(newObject(""))}, Leave},
		"refused, and mended":       {"Error", &Record{TakenAt: longAgo, Refused: "another spec"}, Take},
	} {
		object := newObject(c.phase)
		if c.record != nil {
			c.record.Attach(object)
		}
		if got := Next(object, now); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestACopyRunsOnlyIfItsStatusWasLeftOut(t *testing.T) {
	for phase, want := range map[string]Step{"": Take, "Succeeded": Leave} {
		object := newObject(phase)
		Record{Run: "r"}.Attach(object)
		object.SetUID("second")
		if got := Next(object, time.Now()); got != want {
			t.Errorf("with the phase %q: got %q, want %q", phase, got, want)
		}
	}
}
