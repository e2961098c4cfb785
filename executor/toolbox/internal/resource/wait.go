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
func (j *job) await(ctx context.Context, t *target) error {
	switch {
	case j.flags.dryRun != nil:
		return nil
	case j.Action != "delete":
		return j.awaitConditions(ctx, t)
	case j.flags.wait:
		return j.awaitRemoval(ctx, t)
	}
	return nil
}

func (j *job) awaitConditions(ctx context.Context, t *target) error {
	if met, err := j.conditions.judge(t.object); met || err != nil {
		return err
	}
	fmt.Fprintf(j.log, "waiting for %s to meet %s\n", t, j.SuccessCondition)
	return poll(ctx, func() (bool, error) {
		object, err := t.client.Get(ctx, t.object.GetName(), metav1.GetOptions{}, j.flags.subresources()...)
		if apierrors.IsNotFound(err) || err == nil && object.GetUID() != t.object.GetUID() {
			return false, errors.New("it was deleted before it met a condition")
		}
		if err != nil {
			return false, j.unlessPassing(err)
		}
		t.object = object
		return j.conditions.judge(object)
	})
}

func (j *job) awaitRemoval(ctx context.Context, t *target) error {
	if j.flags.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, j.flags.timeout, fmt.Errorf("it is still there after --timeout (%v)", j.flags.timeout))
		defer cancel()
	}
	return poll(ctx, func() (bool, error) {
		object, err := t.client.Get(ctx, t.object.GetName(), metav1.GetOptions{})
		switch {
		case apierrors.IsNotFound(err), apierrors.IsForbidden(err): // The right to delete is enough for a step.
			return true, nil
		case err != nil:
			return false, j.unlessPassing(err)
		}
		return object.GetDeletionTimestamp() == nil, nil // One that is not being deleted is a successor.
	})
}

// unlessPassing lets a wait outlast an outage of the API server.
func (j *job) unlessPassing(err error) error {
	if !passing(err) {
		return err
	}
	fmt.Fprintln(j.log, "still waiting:", err)
	return nil
}

// poll needs only the right to get, where a watch would need more than workflows were given for Argo.
func poll(ctx context.Context, done func() (bool, error)) error {
	pauses := wait.Backoff{Duration: 100 * time.Millisecond, Factor: 1.5, Steps: 100, Cap: 5 * time.Second}
	err := pauses.DelayFunc().Until(ctx, true, true, func(context.Context) (bool, error) { return done() })
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// retry tries for about six seconds.
func retry(ctx context.Context, again func(error) bool, try func() error) error {
	err := try()
	for pause := 200 * time.Millisecond; err != nil && again(err) && pause < 4*time.Second && ctx.Err() == nil; pause *= 2 {
		time.Sleep(pause)
		err = try()
	}
	return err
}

// notBegun reports whether a request failed for a passing reason, and certainly changed nothing.
func notBegun(err error) bool {
	return apierrors.IsTooManyRequests(err) || apierrors.IsConflict(err) || utilnet.IsConnectionRefused(err)
}

// passing reports whether a request failed for a passing reason.
func passing(err error) bool {
	_, network := errors.AsType[*net.OpError](err)
	return notBegun(err) || network || utilnet.IsTimeout(err) || utilnet.IsHTTP2ConnectionLost(err) || utilnet.IsProbableEOF(err) ||
		errors.Is(err, io.ErrUnexpectedEOF) || apierrors.IsServiceUnavailable(err) || apierrors.IsInternalError(err) ||
		apierrors.IsTimeout(err) || apierrors.IsServerTimeout(err)
}
