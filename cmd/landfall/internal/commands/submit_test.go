package commands

import (
	"context"
	"net"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/usage"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// stricterServer refuses what passes here, as a server of another version may.
type stricterServer struct {
	landfallv1.UnimplementedWorkflowServiceServer
}

func (stricterServer) SubmitWorkflow(_ context.Context, request *landfallv1.SubmitWorkflowRequest) (*landfallv1.SubmitWorkflowResponse, error) {
	if !request.GetDryRun() {
		return nil, status.Error(codes.Internal, "submitted for real")
	}
	if !strings.Contains(request.GetManifest(), "banned") {
		return &landfallv1.SubmitWorkflowResponse{}, nil
	}
	problem := &landfallv1.Problem{Line: 1, Field: "spec.templates[0].container.image", Message: "is not allowed"}
	refusal, err := status.New(codes.InvalidArgument, "refused").WithDetails(&landfallv1.Problems{Problems: []*landfallv1.Problem{problem}})
	if err != nil {
		return nil, err
	}
	return nil, refusal.Err()
}

func TestTheServersRefusalHasTheFilesLineAndStopsEverySubmission(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := grpc.NewServer()
	landfallv1.RegisterWorkflowServiceServer(server, stricterServer{})
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()

	const document = "apiVersion: " + spec.APIVersion + `
kind: Workflow
metadata: {generateName: w-}
spec:
  entrypoint: main
  templates:
    - name: main
      container:
        command: [echo]
        image: `
	var stderr strings.Builder
	root := newRootCommand(&cli.Globals{})
	root.SetArgs([]string{"submit", "-", "--server", listener.Addr().String()})
	root.SetIn(strings.NewReader(document + "fine\n---\n" + document + "banned\n"))
	root.SetErr(&stderr)
	err = root.ExecuteContext(t.Context())
	if want := "stdin:21: spec.templates[0].container.image: is not allowed\n"; stderr.String() != want || !usage.Is(err) {
		t.Errorf("got %v after %q, want a refusal after %q", err, stderr.String(), want)
	}
}
