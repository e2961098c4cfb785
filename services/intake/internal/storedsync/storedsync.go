// Package storedsync keeps the templates and cron workflows that Landfall stores in step with their
// objects, and shows in each object whether it was stored.
package storedsync

import (
	"context"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall-workflows/landfall/pkg/argo/crd"
	"github.com/landfall-workflows/landfall/pkg/argo/objectclient"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/intake/internal/cluster"
	"github.com/landfall-workflows/landfall/services/intake/internal/mirror"
	"github.com/landfall-workflows/landfall/services/intake/internal/queue"
)

// activeCronInterval is how often a cron workflow with an open run is looked at. The API has no watch of them.
const activeCronInterval = 10 * time.Second

// Reconciler reconciles every kind but Workflow. Stored reads and writes the stored copies.
type Reconciler struct {
	Cluster *cluster.Cluster
	Queue   *queue.Queue
	Stored  objectclient.Client

	// withoutWarnings maps the key of each template that has been found to have no warnings to that revision.
	withoutWarnings sync.Map
}

// pair is a template or cron workflow on both sides. Either may be nil.
type pair struct {
	object *unstructured.Unstructured
	stored *objectclient.Stored
	// refusal says why the stored copy is not what the object asks for.
	refusal string
}

// inSync goes by a digest, so that a change through the API, such as a suspension, holds until the object changes.
func (p pair) inSync() bool {
	if p.object == nil || p.stored.MadeFrom() == "" {
		return p.object == nil && p.stored.MadeFrom() == ""
	}
	return p.stored.Metadata.Annotations[spec.AnnotationObjectDigest] == digestOf(p.object)
}

func digestOf(object *unstructured.Unstructured) string {
	return crd.Digest(crd.ManifestWithOrigin(object).String())
}

// Reconcile compares an object with the stored copy of the same name, and brings each up to date.
func (r *Reconciler) Reconcile(ctx context.Context, key crd.Key) (err error) {
	p := pair{object: r.Cluster.Cached(key)}
	if p.stored, err = r.Stored.Get(ctx, key); err != nil {
		return err
	}
	if !p.inSync() {
		if p.object != nil && key.Kind == spec.KindCronWorkflow {
			if _, err := r.StoreTemplatesOf(ctx, p.object); err != nil {
				return err
			}
		}
		if p, err = r.syncStored(ctx, key, p.stored); err != nil {
			return err
		}
	}
	if p.object == nil {
		r.withoutWarnings.Delete(key)
		return nil
	}
	if err := r.markOrigin(ctx, p); err != nil {
		return err
	}
	if p.stored != nil && p.stored.Cron != nil {
		r.requeueCron(key, p.stored.Cron)
	}
	return r.showStored(ctx, p)
}

func (r *Reconciler) showStored(ctx context.Context, p pair) error {
	warnings, err := r.warningsOf(ctx, p)
	if err != nil {
		return err
	}
	sameProblems, oldStatus := !mirror.Warn(p.object, warnings) && mirror.Refusal(p.object) == p.refusal, p.object.Object["status"]
	changed, err := mirror.Stored(p.object, p.stored, p.refusal)
	if err != nil || sameProblems && (!changed || !r.Queue.MayReportProgress(crd.KeyOf(p.object))) {
		return err
	}
	if err := r.Cluster.Update(ctx, p.object); !apierrors.IsInvalid(err) {
		return err
	} else if sameProblems {
		return nil
	}
	// The full definitions of Argo 3.6 take no status without a last run. The annotation still says why it was refused.
	if p.object.Object["status"] = oldStatus; oldStatus == nil {
		delete(p.object.Object, "status")
	}
	return r.Cluster.Update(ctx, p.object)
}

// warningsOf checks a template again each time while it has warnings, since storing another template may end them.
func (r *Reconciler) warningsOf(ctx context.Context, p pair) (spec.Problems, error) {
	key := crd.KeyOf(p.object)
	if key.Kind == spec.KindCronWorkflow || p.refusal != "" || p.stored == nil {
		return nil, nil
	}
	if revision, _ := r.withoutWarnings.Load(key); revision == p.stored.Revision {
		return nil, nil
	}
	warnings, err := r.Stored.Check(ctx, crd.ManifestWithOrigin(p.object))
	if err == nil && len(warnings) == 0 {
		r.withoutWarnings.Store(key, p.stored.Revision)
	}
	return warnings, err
}

// requeueCron has a cron workflow reconciled again when its status is likely to have changed.
func (r *Reconciler) requeueCron(key crd.Key, cron *landfallv1.Cron) {
	if len(cron.GetActive()) > 0 {
		r.Queue.AddAfter(key, max(r.Queue.Interval, activeCronInterval))
	}
	if next := cron.GetNextSlot(); next != nil {
		r.Queue.AddAfter(key, max(time.Until(next.AsTime()), 0)+r.Queue.Interval)
	}
}

// Resync queues every template and cron workflow that was made from an object.
func (r *Reconciler) Resync(ctx context.Context) error {
	for _, kind := range objectclient.Kinds {
		keys, err := r.Stored.List(ctx, kind, spec.LabelObjectUID)
		if err != nil {
			return err
		}
		for _, key := range keys {
			r.Queue.Add(key)
		}
	}
	return nil
}
