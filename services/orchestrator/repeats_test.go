package orchestrator_test

import (
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	"github.com/landfall-workflows/landfall/pkg/api/idempotency"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

func (f *fixture) wantReused(err error, made string) {
	f.t.Helper()
	if f.wantCode(err, codes.AlreadyExists); !idempotency.Reused(err) || !strings.Contains(err.Error(), made) {
		f.t.Errorf("got %v, want a reused key that made %s", err, made)
	}
}

func (f *fixture) wantWorkflows(want int) {
	f.t.Helper()
	if got := f.list(&landfallv1.ListWorkflowsRequest{}); len(got) != want {
		f.t.Errorf("got the workflows %v, want %d", got, want)
	}
}

func TestAKeyThatComesWithOtherContentIsRefused(t *testing.T) {
	f := newFixture(t)
	request := &landfallv1.SubmitWorkflowRequest{
		Namespace: namespace, Manifest: loop("generateName: a-", 1), IdempotencyKey: "key",
		Options: &landfallv1.SubmitOptions{Labels: map[string]string{"a": "1", "b": "2", "c": "3", "d": "4"}},
	}
	first, err := f.SubmitWorkflow(t.Context(), request)
	f.check(err)
	f.restart()
	for _, change := range []*landfallv1.SubmitWorkflowRequest{
		{Manifest: loop("generateName: a-", 2)},
		{Manifest: "kind: Faulty"},
		{Options: &landfallv1.SubmitOptions{Parameters: newWord}},
		{Options: &landfallv1.SubmitOptions{Name: "b"}},
	} {
		other := proto.CloneOf(request)
		proto.Merge(other, change)
		_, err := f.SubmitWorkflow(t.Context(), other)
		f.wantReused(err, first.Workflow.Name)
		if again, err := f.SubmitWorkflow(t.Context(), request); err != nil || again.Workflow.Uid != first.Workflow.Uid {
			t.Errorf("the repeat gave %v, %v", again, err)
		}
	}
	_, err = f.ResubmitWorkflow(t.Context(), &landfallv1.ResubmitWorkflowRequest{Namespace: namespace, Name: first.Workflow.Name, IdempotencyKey: "key"})
	f.wantReused(err, first.Workflow.Name)
	f.wantWorkflows(1)
}

func TestAKeyThatWasStoredWithoutADigestStillGivesItsWorkflow(t *testing.T) {
	f := newFixture(t)
	request := &landfallv1.SubmitWorkflowRequest{Namespace: namespace, Manifest: loop("generateName: a-", 1), IdempotencyKey: "key"}
	first, err := f.SubmitWorkflow(t.Context(), request)
	f.check(err)
	f.check(f.db.Write(t.Context(), func(tx *database.Tx) error { return tx.Exec(`UPDATE orchestrator_runs SET request_digest = NULL`) }))
	if again, err := f.SubmitWorkflow(t.Context(), request); err != nil || again.Workflow.Uid != first.Workflow.Uid {
		t.Errorf("the repeat gave %v, %v", again, err)
	}
}

func TestARepeatedResubmissionIsAnsweredAfterItsSourceHasGone(t *testing.T) {
	f := newFixture(t)
	f.submit(loop("name: wf", 1))
	request := &landfallv1.ResubmitWorkflowRequest{Namespace: namespace, Name: "wf", IdempotencyKey: "key"}
	first, err := f.ResubmitWorkflow(t.Context(), request)
	f.check(err)
	_, err = f.ResubmitWorkflow(t.Context(), &landfallv1.ResubmitWorkflowRequest{Namespace: namespace, Name: "wf", IdempotencyKey: "key", Parameters: newWord})
	f.wantReused(err, first.Workflow.Name)
	f.delete("wf")
	if again, err := f.ResubmitWorkflow(t.Context(), request); err != nil || again.Workflow.Uid != first.Workflow.Uid {
		t.Errorf("the repeat gave %v, %v", again, err)
	}
}

func TestAnotherEventWithTheSameKeyStartsNothing(t *testing.T) {
	f := newFixture(t)
	events := landfallv1.NewEventServiceClient(f.conn)
	f.save(stored(namespace, "name: build", "sh"))
	bind := func(name, selector string) {
		_, err := events.SaveEventBinding(t.Context(), binding(name, selector, "build"))
		f.check(err)
	}
	send := func(id string) (*landfallv1.SendEventResponse, error) {
		return events.SendEvent(t.Context(), &landfallv1.SendEventRequest{
			Namespace: namespace, Discriminator: "hub", Payload: `{"branch": "main", "id": ` + id + `}`, IdempotencyKey: "delivery",
		})
	}
	bind("earlier", "payload.id == 2")
	bind("later", "payload.id == 1")
	first, err := send("1")
	f.check(err)
	_, err = send("2")
	f.wantReused(err, first.Outcomes[0].Workflow.Name)
	if again, err := send("1"); err != nil || again.Outcomes[0].Workflow.GetUid() != first.Outcomes[0].Workflow.Uid {
		t.Errorf("the repeat gave %v, %v", again, err)
	}
	f.wantWorkflows(1)
}
