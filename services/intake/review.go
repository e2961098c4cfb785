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

const reviewRetry = 2 * time.Second

// keepReviewing starts a review at each interval, and soon after one fails. A review queues all that
// was made from objects, which is how a deletion is found that no watch saw.
func (s *Service) keepReviewing(ctx context.Context, what string, review func(context.Context) error) {
	for ctx.Err() == nil {
		round, end := context.WithTimeout(ctx, reviewInterval)
		var retry <-chan time.Time
		if err := review(round); err != nil && round.Err() == nil {
			slog.WarnContext(ctx, "the intake cannot read the "+what+", and will try again", "error", err)
			retry = time.After(reviewRetry)
		}
		select {
		case <-round.Done():
		case <-retry:
		}
		end()
	}
}

// followRuns queues every run that was made from an object, and then each that changes.
func (s *Service) followRuns(ctx context.Context) error {
	stream, err := s.api.Workflows.WatchWorkflows(ctx, &landfallv1.WatchWorkflowsRequest{LabelSelector: spec.LabelObjectUID})
	for err == nil {
		var news *landfallv1.WatchWorkflowsResponse
		news, err = stream.Recv()
		for _, change := range news.GetChanges() {
			run := change.GetWorkflow()
			key := crd.Key{Kind: spec.KindWorkflow, Namespace: run.GetNamespace(), Name: run.GetName()}
			if change.GetType() == landfallv1.ChangeType_CHANGE_TYPE_CHANGED && !client.Ended(run.GetPhase()) {
				s.queue.AddAfter(key, s.interval)
			} else {
				s.queue.Add(key)
			}
		}
	}
	return err
}

func (s *Service) reviewStored(ctx context.Context) error {
	for _, kind := range objectclient.Kinds {
		keys, err := s.objectClient.List(ctx, kind, spec.LabelObjectUID)
		if err != nil {
			return err
		}
		for _, key := range keys {
			s.queue.Add(key)
		}
	}
	return nil
}
