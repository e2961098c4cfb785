package orchestrator_test

import (
	"fmt"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/landfall-workflows/landfall/pkg/api/largevalue"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

const bigValue = 64 << 10

// passOn gives a large value to each item of a loop, which publishes it and then waits.
func passOn(width int, value string) string {
	return manifest("name: big", fmt.Sprintf(`arguments: {parameters: [{name: big, value: %s}]},`, strings.Repeat("x", bigValue)),
		fmt.Sprintf(`{name: main, steps: [[{name: each, template: use, withSequence: {count: "%d"}, arguments: {parameters: [{name: p, value: %q}]}}]]},
  {name: use, inputs: {parameters: [{name: p}]}, suspend: {},
    outputs: {parameters: [{name: p, globalName: last, valueFrom: {supplied: {}}}]}}`, width, value))
}

func TestALargeValueIsStoredAndSentOnce(t *testing.T) {
	const width = 50
	f := newFixture(t)
	f.submit(passOn(width, "{{workflow.parameters.big}}"))
	f.stop()
	f.replica = f.start() // What follows needs the value from the database.
	_, err := f.ResumeWorkflow(t.Context(), &landfallv1.ResumeWorkflowRequest{Namespace: namespace, Name: "big"})
	f.check(err)
	f.wantEnd("big", landfallv1.Phase_PHASE_SUCCEEDED)

	stored, err := database.Column[int](f.db.Read(t.Context()).Get(`SELECT CAST((SELECT sum(length(record)) FROM orchestrator_nodes) +
		(SELECT sum(length(record)) FROM orchestrator_runs) + (SELECT sum(length(value)) FROM orchestrator_values) AS BIGINT)`))
	if f.check(err); stored > 2*bigValue {
		t.Errorf("a value of %d bytes takes %d in the database", bigValue, stored)
	}
	for _, separate := range []bool{false, true} {
		request := &landfallv1.GetWorkflowRequest{Namespace: namespace, Name: "big", SeparateLargeValues: separate}
		sent, whole := 0, 0
		for more := true; more; more = request.PageToken != "" {
			page, err := f.GetWorkflow(t.Context(), request)
			f.check(err)
			sent, request.PageToken = sent+proto.Size(page)-len(page.Manifest), page.NextPageToken
			if largevalue.Texts(page.LargeValues).Fill(largevalue.Fields(page.Outputs)); len(page.Outputs.Parameters[0].Value) != bigValue {
				t.Errorf("the workflow's output is %.40v", page.Outputs)
			}
			for _, node := range page.Nodes {
				largevalue.Texts(page.LargeValues).Fill(largevalue.Of(node))
				for field := range largevalue.Of(node) {
					whole += len(*field.Text)
				}
			}
		}
		if whole != 2*width*bigValue || (separate && sent > 2*bigValue) {
			t.Errorf("with separate values %t, %d bytes were sent for values of %d, want values of %d", separate, sent, whole, 2*width*bigValue)
		}
	}
}

func TestAMemoizedResubmissionCarriesALargeValueOverOnce(t *testing.T) {
	const width = 20
	f := newFixture(t)
	big := strings.Repeat("x", bigValue)
	f.submit(manifest("name: big", "", fmt.Sprintf(`{name: main, steps: [[{name: each, template: gives, withSequence: {count: "%d"}}], [{name: last, template: pod}]]},
  {name: gives, container: {image: sh, command: [sh]}, outputs: {parameters: [{name: p, valueFrom: {path: /p}}]}}`, width)))
	for range width {
		snapshot := ending(f.launch(), landfallv1.Cause_CAUSE_UNSPECIFIED)
		snapshot.GetEnding().Outputs = &landfallv1.Values{Parameters: []*landfallv1.Parameter{{Name: "p", Value: big}}}
		f.report(snapshot)
	}
	f.failNextStep("big")
	again, err := f.ResubmitWorkflow(t.Context(), &landfallv1.ResubmitWorkflowRequest{Namespace: namespace, Name: "big", Memoized: true})
	f.check(err)
	f.succeed(f.launch())

	_, nodes := f.await(again.Workflow.Name)
	carried := 0
	for _, node := range nodes {
		if outputs := node.Outputs.GetParameters(); node.Phase == landfallv1.Phase_PHASE_SKIPPED && len(outputs) == 1 && outputs[0].Value == big {
			carried++
		}
	}
	stored, err := database.Column[int](f.db.Read(t.Context()).Get(`SELECT max(length(frozen)) FROM orchestrator_manifests`))
	if f.check(err); carried != width || stored > 2*bigValue {
		t.Errorf("%d of %d steps were carried over with their value of %d bytes, in a definition of %d", carried, width, bigValue, stored)
	}
}
