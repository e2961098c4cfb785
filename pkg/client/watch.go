package client

import (
	"context"
	"iter"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/landfall-workflows/landfall/pkg/api/largevalue"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Update is a workflow at one moment.
type Update struct {
	Workflow *landfallv1.Workflow
	// Changed are the nodes that differ from the previous update, oldest first. The first update has them all.
	Changed []*landfallv1.Node
	// StartOver says that the workflow was retried manually, so that Changed has all the nodes that are left.
	StartOver bool
}

// Watch yields a workflow's state and then its changes. The last thing yielded is the update in
// which it has ended, or an error.
func (c *Client) Watch(ctx context.Context, namespace, name string) iter.Seq2[Update, error] {
	return c.watch(ctx, namespace, name, false)
}

// Wait returns a workflow once it has ended, whether well or badly.
func (c *Client) Wait(ctx context.Context, namespace, name string) (*landfallv1.Workflow, error) {
	var last *landfallv1.Workflow
	for update, err := range c.watch(ctx, namespace, name, true) {
		if err != nil {
			return nil, err
		}
		last = update.Workflow
	}
	return last, nil
}

func (c *Client) watch(ctx context.Context, namespace, name string, summaryOnly bool) iter.Seq2[Update, error] {
	return func(yield func(Update, error) bool) {
		request := &landfallv1.WatchWorkflowRequest{Namespace: namespace, Name: name, SummaryOnly: summaryOnly, SeparateLargeValues: true}
		open := func(ctx context.Context) (grpc.ServerStreamingClient[landfallv1.WatchWorkflowResponse], error) {
			return c.Workflows.WatchWorkflow(ctx, request)
		}
		var workflow, yielded *landfallv1.Workflow
		changed, startOver, texts := Nodes{}, false, largevalue.Texts{}
		for message, err := range resume(ctx, c, open) {
			if err == nil {
				err = sameRun(workflow, message.GetWorkflow())
			}
			if err != nil {
				yield(Update{}, err)
				return
			}
			workflow = message.GetWorkflow()
			request.Name, request.Cursor = workflow.GetName(), message.GetCursor()
			if message.GetStartOver() {
				changed, startOver = Nodes{}, true
			}
			fillValues(texts, message)
			changed.Add(message.GetNodes())
			// A server repeats itself to keep a quiet stream alive, and when one is resumed.
			if repeated := len(changed) == 0 && !startOver && proto.Equal(workflow, yielded); repeated || !message.GetCaughtUp() {
				continue
			}
			if !yield(Update{Workflow: workflow, Changed: changed.InOrder(), StartOver: startOver}, nil) || Ended(workflow.GetPhase()) {
				return
			}
			changed, startOver, yielded = Nodes{}, false, workflow
		}
		yield(Update{}, status.Errorf(codes.Internal, "the server closed the watch of %s before the workflow ended", name))
	}
}
