package engine_test

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/landfall-workflows/landfall/pkg/argo/nodeselector"
	"github.com/landfall-workflows/landfall/pkg/spec"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
)

// retriedPipeline has succeeded, and then had its last step run again by a manual retry.
func retriedPipeline(t *testing.T) *world {
	t.Helper()
	documents, problems := spec.Load("", []byte(`{apiVersion: argoproj.io/v1alpha1, kind: Workflow, metadata: {name: wf}, spec: {
  entrypoint: main, serviceAccountName: etl, volumes: [{name: mounted, emptyDir: {}}, {name: unused, emptyDir: {}}], templates: [
  {name: main, dag: {tasks: [{name: a, template: make},
    {name: b, depends: a, template: use, arguments: {artifacts: [{name: in, from: "{{tasks.a.outputs.artifacts.out}}"}]}}]}},
  {name: make, retryStrategy: {limit: 1}, outputs: {artifacts: [{name: out, path: /out}]},
    container: {image: sh, command: [echo], volumeMounts: [{name: mounted, mountPath: /m}]}},
  {name: use, inputs: {artifacts: [{name: in, path: /in}]}, outputs: {artifacts: [{name: out, path: /out}]}, container: {image: sh, command: [echo]}}]}}`))
	if problems.Refuse() {
		t.Fatal(problems)
	}
	w := newWorld(t, documents[0].Workflow)
	finish := func(changes engine.Changes) {
		w.commit(changes)
		for !changes.Ended {
			events := w.Inbox
			w.Inbox = nil
			for _, order := range changes.Orders {
				if order.GetLaunch() != nil {
					events = append(events, w.finish(w.deliver(order)))
				}
			}
			changes = w.catchUp(nil).Apply(w.now, events...)
			w.commit(changes)
		}
	}
	finish(w.catchUp(nil).Apply(w.now))
	selector, _ := nodeselector.Parse("displayName=b")
	changes, err := w.catchUp(nil).Retry(w.now, &selector)
	if err != nil {
		t.Fatal(err)
	}
	finish(changes)
	return w
}

// A resubmission keeps these in its definition, and later releases read them.
func TestReusableResultsKeepTheirStoredForm(t *testing.T) {
	w := retriedPipeline(t)
	want, err := os.ReadFile("testdata/reusable.txt")
	if err != nil {
		t.Fatal(err)
	}
	steps, got := w.catchUp(nil).Reusable().Steps, ""
	for _, name := range slices.Sorted(maps.Keys(steps)) {
		got += fmt.Sprintf("%s %s\n", name, steps[name])
	}
	if diff := gocmp.Diff(string(want), got); diff != "" {
		t.Error(diff)
	}
}

func TestHistoryHasTheKeysOfAttemptsThatAManualRetryRemoved(t *testing.T) {
	history := retriedPipeline(t).catchUp(nil).History()
	slices.Sort(history.GeneratedKeys)
	const want = "uid/wf-make-669262296/out.tgz uid/wf-use-2911782600-m1/out.tgz uid/wf-use-2911782600/out.tgz"
	if got := strings.Join(history.GeneratedKeys, " "); got != want || len(history.Orders) != 3 || len(history.Nodes) != 4 {
		t.Errorf("%d nodes and %d launches have the keys %s", len(history.Nodes), len(history.Orders), got)
	}
}
