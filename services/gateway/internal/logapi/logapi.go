// Package logapi serves LogService. It joins what the orchestrator knows of a workflow with the lines
// that the collector keeps.
package logapi

import (
	"context"
	"errors"
	"io"
	"time"

	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// logWait is how long the collector may hold one request for new lines.
const logWait = 20 * time.Second

// Server implements [landfallv1.LogServiceServer].
type Server struct {
	landfallv1.UnimplementedLogServiceServer

	Workflows landfallv1.WorkflowServiceClient
	Collector collectorv1.CollectorServiceClient
}

func (s *Server) ReadLogs(request *landfallv1.ReadLogsRequest, client landfallv1.LogService_ReadLogsServer) error {
	ctx := client.Context()
	// One watch gives both the UID and the end, so the two cannot be of different workflows of one name.
	watch, err := s.Workflows.WatchWorkflow(ctx, &landfallv1.WatchWorkflowRequest{
		Namespace: request.GetNamespace(), Name: request.GetName(), Uid: request.GetUid(), SummaryOnly: true,
	})
	if err != nil {
		return err
	}
	first, err := watch.Recv()
	if err != nil {
		return err
	}
	logs := &logCopy{collector: s.Collector, client: client, uid: first.GetWorkflow().GetUid(), filter: request.GetFilter(), cursor: request.GetCursor()}
	if err := logs.drain(ctx); err != nil || !request.GetFollow() {
		return err
	}
	// Without a cursor, a client that resumed would take the tail again, and miss the lines in between.
	if !logs.sent {
		if err := client.Send(&landfallv1.ReadLogsResponse{Cursor: logs.cursor}); err != nil {
			return err
		}
	}
	if err := logs.follow(ctx, watch); err != nil {
		return err
	}
	// Lines are stored before their step's report is, so all of them are there by now.
	return logs.drain(ctx)
}

// logCopy moves one run's lines from the collector to a client.
type logCopy struct {
	collector collectorv1.CollectorServiceClient
	client    landfallv1.LogService_ReadLogsServer
	uid       string
	filter    *landfallv1.LogFilter
	cursor    string
	sent      bool
}

// drain copies all that is stored.
func (c *logCopy) drain(ctx context.Context) error {
	for {
		if more, err := c.copyPage(ctx, 0); err != nil || !more {
			return err
		}
	}
}

// follow copies lines as they come, until the watch says that the workflow has ended.
func (c *logCopy) follow(ctx context.Context, watch landfallv1.WorkflowService_WatchWorkflowClient) error {
	running, end := context.WithCancelCause(ctx)
	defer end(nil)
	go func() { end(lastError(watch)) }()
	for {
		_, err := c.copyPage(running, logWait)
		switch cause := context.Cause(running); {
		case ctx.Err() != nil:
			return status.FromContextError(ctx.Err()).Err()
		case errors.Is(cause, io.EOF):
			return nil
		case cause != nil:
			return cause
		case err != nil:
			return err
		}
	}
}

func (c *logCopy) copyPage(ctx context.Context, wait time.Duration) (more bool, err error) {
	page, err := c.collector.ReadLogs(ctx, &collectorv1.ReadLogsRequest{RunUid: c.uid, Filter: c.filter, Cursor: c.cursor, Wait: durationpb.New(wait)})
	if err != nil {
		return false, err
	}
	if len(page.GetLines()) > 0 {
		if err := c.client.Send(&landfallv1.ReadLogsResponse{Lines: page.GetLines(), Cursor: page.GetCursor()}); err != nil {
			return false, err
		}
		c.sent = true
	}
	c.cursor = page.GetCursor()
	return page.GetMore(), nil
}

// lastError reads a watch to its end, which is io.EOF if the workflow has ended.
func lastError(watch landfallv1.WorkflowService_WatchWorkflowClient) error {
	for {
		if _, err := watch.Recv(); err != nil {
			return err
		}
	}
}
