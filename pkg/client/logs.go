package client

import (
	"context"
	"iter"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// ReadLogs yields each log line that the request selects, once. An error comes last.
func (c *Client) ReadLogs(ctx context.Context, request *landfallv1.ReadLogsRequest) iter.Seq2[*landfallv1.LogLine, error] {
	return c.ReadLogsUntil(ctx, context.Background(), request)
}

// ReadLogsUntil is [Client.ReadLogs], but follows only until another context is done. It then yields the lines that are stored.
func (c *Client) ReadLogsUntil(ctx, until context.Context, request *landfallv1.ReadLogsRequest) iter.Seq2[*landfallv1.LogLine, error] {
	return func(yield func(*landfallv1.LogLine, error) bool) {
		following, stop := context.WithCancel(ctx)
		defer stop()
		defer context.AfterFunc(until, stop)()
		request, err := c.resolveLatest(ctx, request)
		if err == nil {
			if err = c.yieldLines(following, request, yield); err != nil && until.Err() != nil {
				request.Follow = false
				err = c.yieldLines(ctx, request, yield)
			}
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

// yieldLines moves the request's cursor past the lines that it yields.
func (c *Client) yieldLines(ctx context.Context, request *landfallv1.ReadLogsRequest, yield func(*landfallv1.LogLine, error) bool) error {
	open := func(ctx context.Context) (grpc.ServerStreamingClient[landfallv1.ReadLogsResponse], error) {
		return c.Logs.ReadLogs(ctx, request)
	}
	for message, err := range resume(ctx, c, open) {
		if err != nil {
			return err
		}
		request.Cursor = message.GetCursor()
		for _, line := range message.GetLines() {
			if !yield(line, nil) {
				return nil
			}
		}
	}
	return nil
}

// resolveLatest copies a request and resolves [Latest], which may mean another workflow after a reconnection.
func (c *Client) resolveLatest(ctx context.Context, request *landfallv1.ReadLogsRequest) (*landfallv1.ReadLogsRequest, error) {
	request = proto.CloneOf(request)
	if request.GetName() != Latest {
		return request, nil
	}
	workflow, err := c.Summary(ctx, request.GetNamespace(), Latest)
	request.Name = workflow.GetName()
	return request, err
}
