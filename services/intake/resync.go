package intake

import (
	"context"
	"log/slog"
	"time"

	"github.com/landfall-workflows/landfall/pkg/argo/crd"
	"github.com/landfall-workflows/landfall/pkg/argo/objectclient"
	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

const (
	// resyncInterval must be well within the hour for which the API remembers a deletion.
	resyncInterval = 5 * time.Minute
	resyncRetry    = 2 * time.Second
)

// keepResyncing starts a resync at each interval, and soon after one fails. A resync queues all that
// was made from objects, which is how a deletion is found that no watch saw.
func (s *Service) keepResyncing(ctx context.Context, what string, resync func(context.Context) error) {
	for ctx.Err() == nil {
		round, end := context.WithTimeout(ctx, resyncInterval)
		var retry <-chan time.Time
		if err := resync(round); err != nil && round.Err() == nil {
			slog.WarnContext(ctx, "the intake cannot read the "+what+", and will try again", "error", err)
			retry = time.After(resyncRetry)
		}
		select {
		case <-round.Done():
		case <-retry:
		}
		end()
	}
}

// watchRuns queues every run that was made from an object, and then each that changes.
func (s *Service) watchRuns(ctx context.Context) error {
	stream, err := s.api.Workflows.WatchWorkflows(ctx, &landfallv1.WatchWorkflowsRequest{LabelSelector: spec.LabelObjectUID})
	for err == nil {
		var message *landfallv1.WatchWorkflowsResponse
		message, err = stream.Recv()
		for _, change := range message.GetChanges() {
			run := change.GetWorkflow()
			key := crd.Key{Kind: spec.KindWorkflow, Namespace: run.GetNamespace(), Name: run.GetName()}
			if change.GetType() == landfallv1.ChangeType_CHANGE_TYPE_CHANGED && !client.Ended(run.GetPhase()) {
				s.queue.AddLater(key)
			} else {
				s.queue.Add(key)
			}
		}
	}
	return err
}

func (s *Service) listStored(ctx context.Context) error {
	for _, kind := range objectclient.Kinds {
		keys, err := objectclient.Client{API: s.api}.List(ctx, kind, spec.LabelObjectUID)
		if err != nil {
			return err
		}
		for _, key := range keys {
			s.queue.Add(key)
		}
	}
	return nil
}
