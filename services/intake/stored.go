package intake

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall-workflows/landfall/pkg/argo/crd"
	"github.com/landfall-workflows/landfall/pkg/argo/objectclient"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/intake/internal/mirror"
)

// activeCronInterval is how often a cron workflow with an open run is looked at. The API has no watch of them.
const activeCronInterval = 10 * time.Second

// pair is a template or cron workflow on both sides. Either may be nil.
type pair struct {
	object *unstructured.Unstructured
	stored *objectclient.Stored
	// refusal says why the stored copy is not what the object asks for.
	refusal string
}

// agrees goes by a digest, so that a change through the API, such as a suspension, holds until the object changes.
func (p pair) agrees() bool {
	if p.object == nil || p.stored.MadeFrom() == "" {
		return p.object == nil && p.stored.MadeFrom() == ""
	}
	return p.stored.Metadata.Annotations[spec.AnnotationObjectDigest] == digestOf(p.object)
}

func digestOf(object *unstructured.Unstructured) string {
	return crd.Digest(crd.ManifestWithOrigin(object).String())
}

func (s *Service) compareStored(ctx context.Context, key crd.Key) (err error) {
	p := pair{object: s.cached(key)}
	if p.stored, err = s.objectClient.Get(ctx, key); err != nil {
		return err
	}
	if !p.agrees() {
		if p.object != nil && key.Kind == spec.KindCronWorkflow {
			if _, err := s.storeTemplatesOf(ctx, p.object); err != nil {
				return err
			}
		}
		if p, err = s.settle(ctx, key, p.stored); err != nil {
			return err
		}
	}
	if p.object == nil {
		s.flawless.Delete(key)
		return nil
	}
	if err := s.markOrigin(ctx, p); err != nil {
		return err
	}
	if p.stored != nil && p.stored.Cron != nil {
		s.revisit(key, p.stored.Cron)
	}
	return s.showStored(ctx, p)
}

func (s *Service) showStored(ctx context.Context, p pair) error {
	warnings, err := s.warningsOf(ctx, p)
	if err != nil {
		return err
	}
	sameVerdict, oldStatus := !mirror.Warn(p.object, warnings) && mirror.Refusal(p.object) == p.refusal, p.object.Object["status"]
	changed, err := mirror.Stored(p.object, p.stored, p.refusal)
	if err != nil || sameVerdict && (!changed || !s.mayReportProgress(crd.KeyOf(p.object))) {
		return err
	}
	if err := s.write(ctx, p.object); !apierrors.IsInvalid(err) {
		return err
	} else if sameVerdict {
		return nil
	}
	// The full definitions of Argo 3.6 take no status without a last run. The annotation still tells the verdict.
	if p.object.Object["status"] = oldStatus; oldStatus == nil {
		delete(p.object.Object, "status")
	}
	return s.write(ctx, p.object)
}

// warningsOf asks anew for those of a template that has some, since storing another template may end them.
func (s *Service) warningsOf(ctx context.Context, p pair) (spec.Problems, error) {
	key := crd.KeyOf(p.object)
	if key.Kind == spec.KindCronWorkflow || p.refusal != "" || p.stored == nil {
		return nil, nil
	}
	if revision, _ := s.flawless.Load(key); revision == p.stored.Revision {
		return nil, nil
	}
	warnings, err := s.objectClient.Check(ctx, crd.ManifestWithOrigin(p.object))
	if err == nil && len(warnings) == 0 {
		s.flawless.Store(key, p.stored.Revision)
	}
	return warnings, err
}

// revisit has a cron workflow compared again when its status is likely to have changed.
func (s *Service) revisit(key crd.Key, cron *landfallv1.Cron) {
	if len(cron.GetActive()) > 0 {
		s.queue.AddAfter(key, max(s.interval, activeCronInterval))
	}
	if next := cron.GetNextSlot(); next != nil {
		s.queue.AddAfter(key, max(time.Until(next.AsTime()), 0)+s.interval)
	}
}
