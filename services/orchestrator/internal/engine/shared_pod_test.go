package engine_test

import (
	"testing"

	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

func reusing(workflow, outer, own string) *spec.Workflow {
	manifest := loopWorkflow(1)
	manifest.Annotations = map[string]string{spec.AnnotationReusePods: workflow}
	manifest.Spec.Templates[0].Annotations = map[string]string{spec.AnnotationReusePods: outer}
	manifest.Spec.Templates[1].Metadata.Annotations = map[string]string{spec.AnnotationReusePods: own}
	return manifest
}

func TestNearestAnnotationSaysWhetherAPodIsReused(t *testing.T) {
	daemon := reusing("true", "", "")
	daemon.Spec.Templates[1].Daemon = new(true)
	for name, c := range map[string]struct {
		manifest *spec.Workflow
		want     bool
	}{
		"none":               {reusing("", "", ""), false},
		"workflow":           {reusing("true", "", ""), true},
		"enclosing template": {reusing("false", "true", ""), true},
		"own template":       {reusing("true", "true", "false"), false},
		"daemon":             {daemon, false},
	} {
		w := newWorld(t, c.manifest)
		if launch := w.catchUp(nil).Apply(w.now).Orders[0].GetLaunch(); launch.ReusePod != c.want {
			t.Errorf("%s: reuse is %t", name, launch.ReusePod)
		}
	}
}

func TestRepeatedLaunchStillReusesAndAReplacementDoesNot(t *testing.T) {
	w := newWorld(t, reusing("true", "", ""))
	run := w.catchUp(nil)
	w.commit(run.Apply(w.now))
	w.now = w.wakeAt
	repeat := w.deliver(run.Apply(w.now).Orders[0])
	orders := run.Apply(w.now, w.end(repeat, &orchestratorv1.Ending{Cause: landfallv1.Cause_CAUSE_NODE_LOST})).Orders
	if replacement := orders[len(orders)-1].GetLaunch(); !repeat.ReusePod || replacement == nil || replacement.ReusePod {
		t.Errorf("the repeat is %v, and the replacement %v", repeat.Launch, replacement)
	}
}
