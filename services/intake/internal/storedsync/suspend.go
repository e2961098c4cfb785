package storedsync

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall-workflows/landfall/pkg/argo/crd"
	"github.com/landfall-workflows/landfall/pkg/argo/objectclient"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/intake/internal/submission"
)

// These stand in for the digest of a cron workflow that the intake has suspended, so that it matches
// no object, and is stored again even if its object goes back to what it was.
const (
	digestReleased = ""
	digestRefused  = "refused"
)

// follows reports whether the stored copy has kept in step with this very object.
func (p pair) follows() bool {
	return p.stored.MadeFrom() == string(p.object.GetUID()) && p.stored.Metadata.Annotations[spec.AnnotationObjectDigest] != digestReleased
}

// manifest is what to store. An update leaves a cron workflow suspended, which is wrong for one that
// was suspended only until its object would take over: after an import, or a release.
func (p pair) manifest() crd.Manifest {
	object := p.object
	if object.GetKind() == spec.KindCronWorkflow && p.stored != nil && !p.follows() {
		if suspend, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "suspend"); suspend == nil {
			object = object.DeepCopy()
			_ = unstructured.SetNestedField(object.Object, false, "spec", "suspend") // The API refuses a spec that is no mapping.
		}
	}
	manifest := crd.ManifestWithOrigin(object)
	manifest.Metadata.Annotations[spec.AnnotationObjectDigest] = digestOf(p.object)
	return manifest
}

// suspendIfAsked suspends a cron workflow whose object says so in an edit that was refused. Otherwise
// the version before the edit would go on firing.
func (r *Reconciler) suspendIfAsked(ctx context.Context, p pair) error {
	if p.stored == nil || p.stored.Cron == nil || !submission.ControlsOf(p.object).Suspend {
		return nil
	}
	digest := digestReleased
	if p.follows() {
		digest = digestRefused
	}
	problems, err := r.suspend(ctx, crd.KeyOf(p.object), digest)
	if problems.Refuse() { // That version has become invalid too, but it is suspended.
		return nil
	}
	return err
}

// release suspends a cron workflow whose object has passed to someone else, who will fire it. Its
// history stays, as a template does. It is released only once.
func (r *Reconciler) release(ctx context.Context, key crd.Key, stored *objectclient.Stored) error {
	if stored.Cron == nil || stored.Metadata.Annotations[spec.AnnotationObjectDigest] == digestReleased {
		return nil
	}
	_, err := r.suspend(ctx, key, digestReleased)
	return err
}

// suspend also gives the cron workflow another digest, which is an update and may be refused.
func (r *Reconciler) suspend(ctx context.Context, key crd.Key, digest string) (spec.Problems, error) {
	if _, err := r.Stored.API.Crons.SuspendCron(ctx, &landfallv1.SuspendCronRequest{Namespace: key.Namespace, Name: key.Name}); err != nil {
		return nil, err
	}
	stored, err := r.Stored.Get(ctx, key)
	if stored.MadeFrom() == "" || stored.Metadata.Annotations[spec.AnnotationObjectDigest] == digest {
		return nil, err
	}
	if stored.Metadata.Annotations[spec.AnnotationObjectDigest] = digest; digest == digestReleased {
		delete(stored.Metadata.Annotations, spec.AnnotationObjectDigest)
	}
	r.recheck(key)
	return r.Stored.Save(ctx, stored.Manifest, stored)
}
