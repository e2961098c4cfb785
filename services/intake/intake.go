// Package intake turns Argo's objects in a cluster into calls of the public API, and copies status
// back to them. It stores nothing, and no completion passes through it.
//
// All work is one comparison, of an object with what the API has under the same name. A change on
// either side asks for one, and every name is compared again every five minutes. So there is no
// finalizer and no leader: what was made from an object is marked, and goes once the object is
// found to be deleted, by whichever replica and however much later. An object that is merely missing,
// because the database has come from another cluster, takes nothing with it.
//
// Replicas may interleave freely, because of the order of reads. Before the API is changed, the
// object is read afresh after the API was. Before an object is changed, the API is read after the
// object was, and the write carries the object's version.
package intake

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/time/rate"
	"google.golang.org/grpc"
	utilcache "k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"

	"github.com/landfall-workflows/landfall/pkg/argo/crd"
	"github.com/landfall-workflows/landfall/pkg/argo/objectclient"
	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/services/intake/internal/scope"
)

const (
	workers = 8
	// reviewInterval must be well within the hour for which the API remembers a deletion.
	reviewInterval = 5 * time.Minute
	firstRetry     = 50 * time.Millisecond
	longestRetry   = 30 * time.Second
)

// Options are what the service is made from.
type Options struct {
	// API leads to the public API, with the right to do anything.
	API        *grpc.ClientConn
	Settings   Settings
	InstanceID string
}

// Service is one replica of the intake.
type Service struct {
	scope        scope.Scope
	cluster      crd.Cluster
	api          *client.Client
	objectClient objectclient.Client

	feeds        map[scope.Source]cache.SharedIndexInformer
	queue        workqueue.TypedRateLimitingInterface[crd.Key]
	templateWait time.Duration
	// deletions has the UIDs of objects that a watch saw go, and absences of those logged as missing.
	deletions, absences *utilcache.Expiring
	// interval and budget limit the writes that only report progress.
	interval time.Duration
	budget   *rate.Limiter
	// flawless maps the key of each template that has been found to have no warnings to that revision.
	flawless sync.Map
}

// New uses KUBECONFIG or ~/.kube/config, or else the service account of the pod that it runs in.
func New(options Options) (*Service, error) {
	if err := options.Settings.Validate(); err != nil {
		return nil, fmt.Errorf("intake.%w", err)
	}
	cluster, err := crd.Connect("", "")
	if err != nil {
		return nil, err
	}
	api := client.New(options.API)
	api.Patience = 0 // The queue tries again, with fresh facts.
	s := &Service{
		scope: options.Settings.scope(options.InstanceID), cluster: cluster, api: api, objectClient: objectclient.Client{API: api},
		feeds: map[scope.Source]cache.SharedIndexInformer{}, templateWait: options.Settings.templateWait(),
		interval: options.Settings.statusInterval(), budget: options.Settings.statusBudget(),
		deletions: utilcache.NewExpiring(), absences: utilcache.NewExpiring(),
	}
	for source, selector := range s.scope.Sources() {
		if s.feeds[source], err = s.newFeed(source, selector); err != nil {
			return nil, fmt.Errorf("watch %ss: %w", source.Kind, err)
		}
	}
	return s, nil
}

// Run works until ctx ends. It waits out a cluster that is down, or that lacks the definitions.
func (s *Service) Run(ctx context.Context) error {
	slog.Info("taking objects from Kubernetes", "namespaces", s.scope.Namespaces, "withoutArgo", s.scope.WithoutArgo, "instanceID", s.scope.InstanceID)
	s.queue = workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[crd.Key](firstRetry, longestRetry))
	context.AfterFunc(ctx, s.queue.ShutDown)
	var running sync.WaitGroup
	for _, feed := range s.feeds {
		running.Go(func() { feed.RunWithContext(ctx) })
	}
	for range workers {
		running.Go(func() { s.work(ctx) })
	}
	running.Go(func() { s.keepReviewing(ctx, "runs", s.followRuns) })
	running.Go(func() { s.keepReviewing(ctx, "templates and cron workflows", s.reviewStored) })
	running.Wait()
	return nil
}
