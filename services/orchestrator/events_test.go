package orchestrator_test

import (
	"fmt"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"

	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

func binding(name, selector, template string) *landfallv1.SaveEventBindingRequest {
	return &landfallv1.SaveEventBindingRequest{Namespace: namespace, Manifest: fmt.Sprintf(`
apiVersion: argoproj.io/v1alpha1
kind: WorkflowEventBinding
metadata: {name: %s}
spec:
  event: {selector: %q}
  submit:
    workflowTemplateRef: {name: %s}
    metadata: {generateName: '"by-" + discriminator + "-"', labels: {branch: payload.branch}}
    arguments:
      parameters:
        - {name: id, valueFrom: {event: payload.id}}
        - {name: note, valueFrom: {event: payload.note, default: none}}`, name, selector, template)}
}

func TestEventStartsOneWorkflowForEachBindingThatSelectsIt(t *testing.T) {
	f := newFixture(t)
	events := landfallv1.NewEventServiceClient(f.conn)
	_, err := landfallv1.NewTemplateServiceClient(f.conn).SaveTemplate(t.Context(), &landfallv1.SaveTemplateRequest{
		Namespace: namespace, Manifest: strings.Replace(loop("name: build", 1), "kind: Workflow", "kind: WorkflowTemplate", 1),
	})
	f.check(err)
	for _, request := range []*landfallv1.SaveEventBindingRequest{
		binding("broken", "true", "missing"),
		binding("pull", `metadata["x-kind"] == ["pull"]`, "build"),
		binding("push", `metadata["x-kind"] == ["push"] && payload.id > 1`, "build"),
	} {
		_, err := events.SaveEventBinding(t.Context(), request)
		f.check(err)
	}
	event := &landfallv1.SendEventRequest{
		Namespace: namespace, Discriminator: "hub", Payload: `{"branch": "main", "id": 9007199254740993}`,
		Metadata: []*landfallv1.Parameter{{Name: "x-kind", Value: "push"}}, IdempotencyKey: "delivery-1",
	}
	sent, err := events.SendEvent(t.Context(), event)
	f.check(err)
	if len(sent.Outcomes) != 2 || !strings.Contains(sent.Outcomes[0].Error, `no WorkflowTemplate "missing"`) {
		t.Fatalf("got %v", sent)
	}
	started := sent.Outcomes[1].Workflow
	if !strings.HasPrefix(started.GetName(), "by-hub-") || started.Labels["branch"] != "main" || started.Labels[spec.LabelEventBinding] != "push" {
		t.Fatalf("got %v", sent)
	}
	run, err := f.GetWorkflow(t.Context(), &landfallv1.GetWorkflowRequest{Namespace: namespace, Name: started.Name})
	if want := `[{"name":"id","value":"9007199254740993"},{"name":"note","value":"none"}]`; !strings.Contains(run.GetManifest(), want) {
		t.Errorf("got %s, %v", run.GetManifest(), err)
	}
	again, err := events.SendEvent(t.Context(), event)
	if f.check(err); again.Outcomes[1].Workflow.GetUid() != started.Uid {
		t.Errorf("a repeat gave %v", again)
	}
	event.Namespace = "elsewhere"
	if sent, err := events.SendEvent(t.Context(), event); err != nil || len(sent.Outcomes) > 0 {
		t.Errorf("another namespace gave %v, %v", sent, err)
	}
}

func TestInvalidBindingsAndEventsAreRefused(t *testing.T) {
	f := newFixture(t)
	events := landfallv1.NewEventServiceClient(f.conn)
	for _, selector := range []string{"", "payload.a ==", "paylod.a == 1"} {
		_, err := events.SaveEventBinding(t.Context(), binding("faulty", selector, "build"))
		f.wantCode(err, codes.InvalidArgument)
	}
	_, err := events.SendEvent(t.Context(), &landfallv1.SendEventRequest{Namespace: namespace, Payload: "{} and more"})
	f.wantCode(err, codes.InvalidArgument)
}
