package cli

import (
	"strings"
	"testing"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/pkg/client"
)

func TestAServersOwnUnavailableIsNotTakenForItsAbsence(t *testing.T) {
	const text = "the gateway cannot reach the orchestrator"
	answer, err := status.New(codes.Unavailable, text).WithDetails(&errdetails.ResourceInfo{ResourceName: "orchestrator"})
	if err != nil {
		t.Fatal(err)
	}
	s := Session{Console{Globals: &Globals{}}, client.New(nil)}
	if got := s.Explain(answer.Err()); got != "Error: "+text {
		t.Errorf("the error is %q", got)
	}
	if got := s.describeOutage(answer.Err()); !strings.Contains(got, text) {
		t.Errorf("the note is %q", got)
	}
}
