package intake

import (
	"context"
	"testing"

	"google.golang.org/grpc"
	"k8s.io/client-go/util/workqueue"

	"github.com/landfall-workflows/landfall/pkg/api/idempotency"
	"github.com/landfall-workflows/landfall/pkg/argo/crd"
	"github.com/landfall-workflows/landfall/pkg/client"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// A real cluster does not lose a reply on demand either.
func TestAnObjectThatWasEditedBetweenTwoTriesIsComparedAgain(t *testing.T) {
	s := &Service{
		api:   &client.Client{Workflows: submittedBefore{}},
		queue: workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[crd.Key]()),
	}
	defer s.queue.ShutDown()
	if err := s.submit(t.Context(), terminating(t, "")); err != nil || s.queue.Len() != 1 {
		t.Errorf("got %v, and %d objects to compare", err, s.queue.Len())
	}
}

type submittedBefore struct {
	landfallv1.WorkflowServiceClient
}

func (submittedBefore) SubmitWorkflow(context.Context, *landfallv1.SubmitWorkflowRequest, ...grpc.CallOption) (*landfallv1.SubmitWorkflowResponse, error) {
	return nil, idempotency.Key{}.Check([]byte("another digest"), "workflow", "w")
}
