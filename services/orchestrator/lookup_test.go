package orchestrator_test

import (
	"testing"

	"github.com/google/uuid"
	"google.golang.org/grpc/codes"

	"github.com/landfall-workflows/landfall/pkg/api/apierror"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

func TestADeletedWorkflowIsToldFromAnUnknownOneInItsOwnNamespace(t *testing.T) {
	f := newFixture(t)
	uid := f.submit(loop("name: a", 1)).Uid
	_, err := f.DeleteWorkflow(t.Context(), &landfallv1.DeleteWorkflowRequest{Namespace: namespace, Name: "a"})
	f.check(err)
	for request, want := range map[*landfallv1.GetWorkflowRequest]bool{
		{Namespace: namespace, Uid: uid}:              true,
		{Namespace: namespace, Uid: uuid.NewString()}: false,
		{Namespace: "other", Uid: uid}:                false,
	} {
		_, err := f.GetWorkflow(t.Context(), request)
		if f.wantCode(err, codes.NotFound); apierror.WasDeleted(err) != want {
			t.Errorf("%v: got %v", request, err)
		}
	}
}
