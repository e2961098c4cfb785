// Package intake turns Argo's objects in a cluster into calls of the public API, and copies status
// back to them. It stores nothing, and no step's result passes through it.
//
// All work is reconciling an object with what the API has under the same name. A change on
// either side queues the name, and every name is reconciled again every five minutes. So there is no
// finalizer and no leader: what was made from an object is marked, and goes once the object is
// found to be deleted, by whichever replica and however much later. An object that is merely missing,
// because the database has come from another cluster, takes nothing with it.
//
// Replicas may interleave freely, because of the order of reads. Before the API is changed, the
// object is read again after the API was. Before an object is changed, the API is read after the
// object was, and the write carries the object's version.
package intake

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"google.golang.org/grpc"

	"github.com/landfall-workflows/landfall/pkg/argo/crd"
	"github.com/landfall-workflows/landfall/pkg/argo/objectclient"
	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/spec"
	"github.com/landfall-workflows/landfall/services/intake/internal/cluster"
	"github.com/landfall-workflows/landfall/services/intake/internal/queue"
	"github.com/landfall-workflows/landfall/services/intake/internal/storedsync"
	"github.com/landfall-workflows/landfall/services/intake/internal/workflowsync"
)

const (
	workers = 8
	// resyncInterval must be well within the hour for which the API remembers a deletion.
	resyncInterval = 5 * time.Minute
	resyncRetry    = 2 * time.Second
)

// Options are what the service is made from.
type Options struct {
	// API leads to the public API, with permission to do anything.
	API        *grpc.ClientConn
	Settings   Settings
	InstanceID string
}

// Service is one replica of the intake.
type Service struct {
	queue     *queue.Queue
	cluster   *cluster.Cluster
	workflows *workflowsync.Reconciler
	stored    *storedsync.Reconciler
}

// New uses KUBECONFIG or ~/.kube/config, or else the service account of the pod that it runs in.
func New(options Options) (*Service, error) {
	if err := options.Settings.Validate(); err != nil {
		return nil, fmt.Errorf("intake.%w", err)
	}
	connection, err := crd.Connect("", "")
	if err != nil {
		return nil, err
	}
	api := client.New(options.API)
	api.Patience = 0 // The queue retries, and reads both sides again when it does.
	s := &Service{queue: options.Settings.newQueue()}
	if s.cluster, err = cluster.New(connection, options.Settings.scope(options.InstanceID), s.queue, resyncInterval); err != nil {
		s.queue.ShutDown()
		return nil, err
	}
	s.stored = &storedsync.Reconciler{Cluster: s.cluster, Queue: s.queue, Stored: objectclient.Client{API: api}}
	s.workflows = &workflowsync.Reconciler{API: api, Cluster: s.cluster, Queue: s.queue, Templates: s.stored, TemplateWait: options.Settings.templateWait()}
	return s, nil
}

// Run works until ctx ends. It waits out a cluster that is down, or that lacks Argo's CRDs.
func (s *Service) Run(ctx context.Context) error {
	context.AfterFunc(ctx, s.queue.ShutDown)
	var running sync.WaitGroup
	running.Go(func() { s.cluster.Run(ctx) })
	for range workers {
		running.Go(func() { s.queue.Work(ctx, s.reconcile) })
	}
	running.Go(func() { keepResyncing(ctx, "runs", s.workflows.Resync) })
	running.Go(func() { keepResyncing(ctx, "templates and cron workflows", s.stored.Resync) })
	running.Wait()
	return nil
}

func (s *Service) reconcile(ctx context.Context, key crd.Key) error {
	switch {
	case !s.cluster.Scope.Watches(key):
		return nil
	case key.Kind == spec.KindWorkflow:
		return s.workflows.Reconcile(ctx, key)
	}
	return s.stored.Reconcile(ctx, key)
}

// keepResyncing starts a resync at each interval, and soon after one fails. A resync queues all that
// was made from objects, which is how a deletion is found that no watch saw.
func keepResyncing(ctx context.Context, what string, resync func(context.Context) error) {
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
