package kubeapi

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

// transientDenials are the words of those denials that go away by themselves. They have the same
// status and reason as permanent ones.
var transientDenials = []string{
	"status unknown for quota",
	"not yet ready to handle request",
	// A new namespace gets this account a moment later.
	`serviceaccount "default" not found`,
	overQuota,
}

const overQuota = "exceeded quota"

// statusOf is empty for an error that is not the API server's.
func statusOf(err error) metav1.Status {
	if failure, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return failure.Status()
	}
	return metav1.Status{}
}

// IsRefusal reports whether a request has failed, and another try could not succeed.
func IsRefusal(err error) bool {
	status := statusOf(err)
	switch status.Code {
	case http.StatusUnauthorized, http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests:
		return false
	}
	return status.Code >= http.StatusBadRequest && status.Code < http.StatusInternalServerError &&
		!slices.ContainsFunc(transientDenials, func(words string) bool { return strings.Contains(status.Message, words) })
}

// Classify turns a failed request into one of podruntime's errors. what says what cannot be done.
func Classify(what string, err error) error {
	message, wait := statusOf(err).Message, fmt.Errorf("%s yet: %w", what, err)
	switch {
	case IsRefusal(err):
		return &podruntime.Refusal{Cause: landfallv1.Cause_CAUSE_POD_REFUSED, Message: message}
	case strings.Contains(message, overQuota):
		return podruntime.NoRoomError{Err: wait}
	}
	return wait
}

// ClassifyCreation is Classify for an object that was not created. getErr is from a Get of it afterwards.
// If the API server answers that, and is not just busy, something such as a failing webhook needs to be fixed.
func ClassifyCreation(what string, createErr, getErr error) error {
	err := Classify(what, createErr)
	busy := apierrors.IsTooManyRequests(createErr) || apierrors.IsConflict(createErr) || apierrors.IsAlreadyExists(createErr)
	if IsRefusal(createErr) || errors.As(err, new(podruntime.NoRoomError)) || busy || getErr != nil && !apierrors.IsNotFound(getErr) {
		return err
	}
	return podruntime.BlockedError{Err: err}
}
