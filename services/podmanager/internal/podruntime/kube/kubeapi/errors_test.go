package kubeapi

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

func TestCreationIsBlockedOnlyIfTheServerAnswersAndIsNotBusy(t *testing.T) {
	absent, away := apierrors.NewNotFound(corev1.Resource("pods"), "p"), errors.New("connection refused")
	internal := apierrors.NewInternalError(errors.New(`failed calling webhook "w"`))
	for _, c := range []struct {
		createErr, getErr error
		blocked           bool
	}{
		{internal, absent, true},
		{apierrors.NewTimeoutError("request did not complete within requested timeout", 0), absent, true},
		{apierrors.NewForbidden(corev1.Resource("pods"), "p", errors.New("status unknown for quota: q")), absent, true},
		{apierrors.NewForbidden(corev1.Resource("pods"), "p", errors.New("exceeded quota: q")), absent, false},
		{apierrors.NewTooManyRequests("try again later", 1), absent, false},
		{apierrors.NewConflict(corev1.Resource("resourcequotas"), "q", errors.New("modified")), absent, false},
		{apierrors.NewBadRequest("denied"), absent, false},
		{internal, away, false},
	} {
		if got := errors.As(ClassifyCreation("it cannot be made", c.createErr, c.getErr), new(podruntime.BlockedError)); got != c.blocked {
			t.Errorf("%v, then %v: blocked = %t", c.createErr, c.getErr, got)
		}
	}
}

func TestOnlyPermanentDenialsAreRefusals(t *testing.T) {
	failure := func(code int32, message string) error {
		return fmt.Errorf("wrapped: %w", &apierrors.StatusError{ErrStatus: metav1.Status{Code: code, Message: message}})
	}
	permanent := []error{
		failure(400, `admission webhook "w" denied the request`),
		failure(403, "violates PodSecurity"),
		failure(403, "failed quota: q: must specify limits.cpu"),
		failure(403, `serviceaccount "typo" not found`),
		failure(404, `namespaces "n" not found`),
		failure(413, "too large"),
		failure(422, "is invalid"),
	}
	transient := []error{
		errors.New("connection refused"),
		failure(401, "Unauthorized"),
		failure(403, "exceeded quota: q"),
		failure(403, `serviceaccount "default" not found`),
		failure(409, "cannot be fulfilled on resourcequotas"),
		failure(429, "too many requests"),
		failure(500, "failed calling webhook"),
	}
	for _, err := range slices.Concat(permanent, transient) {
		if _, refused := errors.AsType[*podruntime.Refusal](Classify("it cannot be done", err)); refused != slices.Contains(permanent, err) {
			t.Errorf("%v: refused = %t", err, refused)
		}
	}
}
