package fingerprint_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/pkg/spec"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/fingerprint"
)

func step() fingerprint.Step {
	s := fingerprint.Step{Workflow: "wf", Template: spec.Template{Name: "load", Container: &corev1.Container{Image: "sh"}}}
	s.Template.Outputs.Artifacts = []spec.Artifact{{Name: "rows", Path: "/rows"}}
	return s
}

func TestDifferencesNameWhatCanChangeAResult(t *testing.T) {
	for i, c := range []struct {
		change func(*fingerprint.Step)
		want   string
	}{
		{func(s *fingerprint.Step) { s.Workflow, s.Template.Name, s.Template.Timeout = "other", "other", "1h" }, ""},
		{func(s *fingerprint.Step) { s.Template.RetryStrategy = &spec.RetryStrategy{} }, ""},
		{func(s *fingerprint.Step) { s.Shared.Volumes = []corev1.Volume{{Name: "unmounted"}} }, ""},
		{func(s *fingerprint.Step) { s.Template.Container.Image = "bash" }, "the template"},
		{func(s *fingerprint.Step) { s.Template.Outputs.Artifacts[0].Stored = &spec.StoredArtifact{Key: "k"} }, "the output rows"},
		{func(s *fingerprint.Step) { s.Shared.ServiceAccountName = "admin" }, "the workflow's pod settings"},
		{func(s *fingerprint.Step) { s.Volumes, s.Repository = []corev1.Volume{{Name: "v"}}, "{}" }, "the artifact repository, the volume v"},
	} {
		changed := step()
		c.change(&changed)
		if got := strings.Join(fingerprint.Differences(fingerprint.Of(step()), fingerprint.Of(changed)), ", "); got != c.want {
			t.Errorf("case %d: got %q, want %q", i, got, c.want)
		}
	}
}

func TestAStepThatReadsItsWorkflowsNameDiffersInEachWorkflow(t *testing.T) {
	first := step()
	field := &corev1.ObjectFieldSelector{FieldPath: "metadata.labels['" + spec.LabelWorkflow + "']"}
	first.Template.Container.Env = []corev1.EnvVar{{Name: "RUN", ValueFrom: &corev1.EnvVarSource{FieldRef: field}}}
	second := first
	second.Workflow = "other"
	if got := fingerprint.Differences(fingerprint.Of(first), fingerprint.Of(second)); len(got) != 1 {
		t.Errorf("got %q, want the workflow's name", got)
	}
}

// Stored fingerprints are compared with those that later releases work out.
func TestAFingerprintStaysAsItWasStored(t *testing.T) {
	stored := fingerprint.Fingerprint{"the template": "yz2ZCQZk2KZ/WcCtc8zskw", "the output rows": "bX4qr01PDKGSJupTMCZLFw"}
	if got := fingerprint.Of(step()); len(fingerprint.Differences(got, stored)) > 0 {
		t.Errorf("got %v, want %v", got, stored)
	}
}
