package orchestrator_test

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

const endlessExpression = `{{= let r = 1..100000; count(r, count(r, # < 0) > 0) == 0 }}`

// slowLoop runs a pod, and then a loop whose every item has an endless condition.
func slowLoop(name string, width int) string {
	return manifest("name: "+name, "", fmt.Sprintf(`{name: main, steps: [[{name: a, template: pod}],
		[{name: b, template: pod, when: %q, withSequence: {count: "%d"}}]]}`, endlessExpression, width))
}

func TestASlowExpressionEndsItsStepInError(t *testing.T) {
	f := newFixture(t)
	f.submit(slowLoop("later", 1))
	f.succeed(f.launch())
	for name, main := range map[string]string{
		"first": fmt.Sprintf(`steps: [[{name: b, template: pod, when: %q}]]`, endlessExpression),
		"defaulted": fmt.Sprintf(`steps: [[{name: b, template: pod, when: "false"}]], outputs: {parameters: [{name: p, valueFrom: {default: x, expression: %q}}]}`,
			strings.Trim(endlessExpression, "{=}")),
	} {
		submitted := f.submit(manifest("name: "+name, "", `{name: main, `+main+`}`))
		if submitted.Phase != landfallv1.Phase_PHASE_PENDING || submitted.Wait == nil {
			t.Errorf("the submission of %s waited for the expression, or does not say what the workflow waits for: %v", name, submitted)
		}
	}
	for _, name := range []string{"later", "first", "defaulted"} {
		_, nodes := f.await(name)
		stopped := 0
		for _, node := range nodes {
			if node.Phase == landfallv1.Phase_PHASE_ERROR && strings.Contains(node.Message, "an expression may take 2s") {
				stopped++
			}
		}
		if stopped != 1 {
			t.Errorf("%d steps of %s ended at the time limit: %v", stopped, name, nodes)
		}
	}
}

// Each of these loops would compute for half an hour.
func TestSlowExpressionsHoldUpNothingElse(t *testing.T) {
	f := newFixture(t)
	names := []string{"terminated", "deleted"}
	for i := range 8 { // more than PostgreSQL's pool has connections
		names = append(names, fmt.Sprint("left-", i))
	}
	for _, name := range names {
		f.submit(slowLoop(name, 1000))
		f.succeed(f.launch())
	}
	f.submit(manifest("name: healthy", "", `{name: main, steps: [[{name: a, template: pod}], [{name: b, template: pod, when: "{{= sprig.contains('a', 'a') }}"}]]}`))
	f.succeed(f.launch())
	f.succeed(f.launch())
	f.wantEnd("healthy", landfallv1.Phase_PHASE_SUCCEEDED)

	_, err := f.TerminateWorkflow(t.Context(), &landfallv1.TerminateWorkflowRequest{Namespace: namespace, Name: "terminated"})
	f.check(err)
	f.wantEnd("terminated", landfallv1.Phase_PHASE_FAILED)
	_, err = f.DeleteWorkflow(t.Context(), &landfallv1.DeleteWorkflowRequest{Namespace: namespace, Name: "deleted"})
	f.check(err)
	f.stop()
}

// The search for what such a run refers to works its launches out again.
func TestARunFromBeforeTheTimeLimitCanBeDeleted(t *testing.T) {
	f := newFixture(t)
	const old = `{apiVersion: argoproj.io/v1alpha1, kind: Workflow, metadata: {name: old},
		spec: {entrypoint: main, templates: [{name: main, container: {image: sh, command: [%q]}}]}}`
	f.submit(fmt.Sprintf(old, "sh"))
	f.succeed(f.launch())
	stored, err := yaml.YAMLToJSON(fmt.Appendf(nil, old, endlessExpression))
	f.check(err)
	f.check(f.db.Write(t.Context(), func(tx *database.Tx) error {
		return cmp.Or(tx.Exec(`UPDATE orchestrator_manifests SET manifest = $1`, stored), tx.Exec(`UPDATE orchestrator_runs SET searched = FALSE`))
	}))
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	_, err = f.DeleteWorkflow(ctx, &landfallv1.DeleteWorkflowRequest{Namespace: namespace, Name: "old"})
	f.check(err)
}

func TestARunThatCannotBeLoadedFailsAlone(t *testing.T) {
	for name, damage := range map[string]func(tx *database.Tx, uid string) error{
		"a node that makes the engine panic": func(tx *database.Tx, uid string) error {
			stray := &orchestratorv1.NodeRecord{Step: "gone", Node: &landfallv1.Node{Id: "stray", Sequence: 99, ParentId: "nobody"}}
			return tx.Exec(`INSERT INTO orchestrator_nodes VALUES ($1, 99, 1, $2)`, uid, stray)
		},
		"a node that is no record": func(tx *database.Tx, uid string) error {
			return tx.Exec(`INSERT INTO orchestrator_nodes VALUES ($1, 99, 1, $2)`, uid, []byte{0xff})
		},
		"a manifest that is no JSON": func(tx *database.Tx, uid string) error {
			return tx.Exec(`UPDATE orchestrator_manifests SET manifest = $2 WHERE run_uid = $1`, uid, []byte("{"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			uid := f.submit(loop("name: damaged", 2)).Uid
			first, second := f.launch(), f.launch()
			f.submit(loop("name: healthy", 1))
			healthy := f.launch()
			f.check(f.db.Write(t.Context(), func(tx *database.Tx) error { return damage(tx, uid) }))
			f.stop()
			f.replica = f.start()

			f.succeed(first)
			f.succeed(second) // It must be taken, although the run has ended and still cannot be loaded.
			f.succeed(healthy)
			f.wantEnd("healthy", landfallv1.Phase_PHASE_SUCCEEDED)
			got, err := f.GetWorkflow(t.Context(), &landfallv1.GetWorkflowRequest{Namespace: namespace, Name: "damaged", SummaryOnly: true})
			if f.check(err); got.Workflow.Phase != landfallv1.Phase_PHASE_ERROR || got.Workflow.Cause != landfallv1.Cause_CAUSE_INTERNAL {
				t.Errorf("the damaged run is %v", got.Workflow)
			}
			receive(t, f.pods.stopped)
			_, err = f.DeleteWorkflow(t.Context(), &landfallv1.DeleteWorkflowRequest{Namespace: namespace, Name: "damaged"})
			f.check(err)
		})
	}
}
