package resource

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/wait"
)

// await returns once the action on a target is complete.
func (o *operation) await(ctx context.Context, t *target) error {
	switch {
	case o.flags.dryRun != nil:
		return nil
	case o.Action != "delete":
		return o.awaitConditions(ctx, t)
	case o.flags.wait:
		return o.awaitRemoval(ctx, t)
	}
	return nil
}

func (o *operation) awaitConditions(ctx context.Context, t *target) error {
	if met, err := o.conditions.evaluate(t.object); met || err != nil {
		return err
	}
	fmt.Fprintf(o.log, "waiting for %s to meet %s\n", t, o.SuccessCondition)
	return poll(ctx, func() (bool, error) {
		object, err := t.client.Get(ctx, t.object.GetName(), metav1.GetOptions{}, o.flags.subresources()...)
		if apierrors.IsNotFound(err) || err == nil && object.GetUID() != t.object.GetUID() {
			return false, errors.New("it was deleted before it met a condition")
		}
		if err != nil {
			return false, o.ignoreTransient(err)
		}
		t.object = object
		return o.conditions.evaluate(object)
	})
}

func (o *operation) awaitRemoval(ctx context.Context, t *target) error {
	if o.flags.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, o.flags.timeout, fmt.Errorf("it is still there after --timeout (%v)", o.flags.timeout))
		defer cancel()
	}
	return poll(ctx, func() (bool, error) {
		object, err := t.client.Get(ctx, t.object.GetName(), metav1.GetOptions{})
		switch {
		case apierrors.IsNotFound(err), apierrors.IsForbidden(err): // Permission to delete is enough for a step.
			return true, nil
		case err != nil:
			return false, o.ignoreTransient(err)
		}
		return object.GetDeletionTimestamp() == nil, nil // One that is not being deleted is a new object of the same name.
	})
}

// ignoreTransient lets a wait outlast an outage of the API server, and its token.
func (o *operation) ignoreTransient(err error) error {
	if expired := apierrors.IsUnauthorized(err) && o.cluster.signer.awaitsRenewal(); !expired && !isTransient(err) {
		return err
	}
	fmt.Fprintln(o.log, "still waiting:", err)
	return nil
}

// poll needs only permission to get, where a watch would need more than workflows were given for Argo.
func poll(ctx context.Context, done func() (bool, error)) error {
	pauses := wait.Backoff{Duration: 100 * time.Millisecond, Factor: 1.5, Steps: 100, Cap: 5 * time.Second}
	err := pauses.DelayFunc().Until(ctx, true, true, func(context.Context) (bool, error) { return done() })
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// retry tries for about six seconds.
func retry(ctx context.Context, retriable func(error) bool, try func() error) error {
	err := try()
	for pause := 200 * time.Millisecond; err != nil && retriable(err) && pause < 4*time.Second && ctx.Err() == nil; pause *= 2 {
		time.Sleep(pause)
		err = try()
	}
	return err
}

// isSafeToRepeat reports whether a request failed for a transient reason, and certainly changed nothing.
func isSafeToRepeat(err error) bool {
	return apierrors.IsTooManyRequests(err) || apierrors.IsConflict(err) || utilnet.IsConnectionRefused(err)
}

// isTransient reports whether a request failed for a transient reason.
func isTransient(err error) bool {
	_, network := errors.AsType[*net.OpError](err)
	return isSafeToRepeat(err) || network || utilnet.IsTimeout(err) || utilnet.IsHTTP2ConnectionLost(err) || utilnet.IsProbableEOF(err) ||
		errors.Is(err, io.ErrUnexpectedEOF) || apierrors.IsServiceUnavailable(err) || apierrors.IsInternalError(err) ||
		apierrors.IsTimeout(err) || apierrors.IsServerTimeout(err)
}
