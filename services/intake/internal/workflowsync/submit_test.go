package workflowsync

import (
	"context"
	"testing"
	"time"

	"google.golang.org/grpc"

	"github.com/landfall-workflows/landfall/pkg/api/idempotency"
	"github.com/landfall-workflows/landfall/pkg/client"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/intake/internal/queue"
	"github.com/landfall-workflows/landfall/services/intake/internal/storedsync"
)

// A real cluster does not lose a reply on demand either.
func TestAnObjectThatWasEditedBetweenTwoTriesIsReconciledAgain(t *testing.T) {
	r := &Reconciler{API: &client.Client{Workflows: submittedBefore{}}, Queue: queue.New(time.Second, 1), Templates: &storedsync.Reconciler{}}
	defer r.Queue.ShutDown()
	if err := r.submit(t.Context(), terminating(t, "")); err != nil || r.Queue.Len() != 1 {
		t.Errorf("got %v, and %d objects to reconcile", err, r.Queue.Len())
	}
}

type submittedBefore struct {
	landfallv1.WorkflowServiceClient
}

func (submittedBefore) SubmitWorkflow(context.Context, *landfallv1.SubmitWorkflowRequest, ...grpc.CallOption) (*landfallv1.SubmitWorkflowResponse, error) {
	return nil, idempotency.Key{}.Check([]byte("another digest"), "workflow", "w")
}
