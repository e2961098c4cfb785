package client

import (
	"cmp"
	"context"
	"crypto/rand"

	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Submit starts a workflow. A request with no idempotency key is given a random one, so that a
// lost reply never starts a second run. [Refusal] says why a manifest was refused.
func (c *Client) Submit(ctx context.Context, request *landfallv1.SubmitWorkflowRequest) (*landfallv1.SubmitWorkflowResponse, error) {
	if request.GetIdempotencyKey() == "" {
		request = proto.CloneOf(request)
		request.IdempotencyKey = rand.Text()
	}
	return call(ctx, c, c.Workflows.SubmitWorkflow, request)
}

// Resubmit starts a new workflow from the manifest of another. As in [Client.Submit], a lost reply
// never starts a second run.
func (c *Client) Resubmit(ctx context.Context, request *landfallv1.ResubmitWorkflowRequest) (*landfallv1.Workflow, error) {
	request = proto.CloneOf(request)
	request.IdempotencyKey = cmp.Or(request.IdempotencyKey, rand.Text())
	response, err := call(ctx, c, c.Workflows.ResubmitWorkflow, request)
	return response.GetWorkflow(), err
}

// Refusal gives the problems for which the server refused a manifest, or nil for any other error.
func Refusal(err error) spec.Problems {
	for _, detail := range status.Convert(err).Details() {
		if problems, ok := detail.(*landfallv1.Problems); ok {
			return Problems(problems.GetProblems())
		}
	}
	return nil
}

// Problems converts the API's problems, such as the warnings of a submission.
func Problems(messages []*landfallv1.Problem) spec.Problems {
	var problems spec.Problems
	for _, p := range messages {
		problems = append(problems, spec.Problem{
			Line: int(p.GetLine()), Field: p.GetField(), Message: p.GetMessage(), Fix: p.GetFix(), Warning: p.GetWarning(),
		})
	}
	return problems
}
