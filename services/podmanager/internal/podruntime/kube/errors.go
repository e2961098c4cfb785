package kube

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

// transientDenials are the words of those denials that go away by themselves. They have the same
// status and reason as firm ones.
var transientDenials = []string{
	"status unknown for quota",
	"not yet ready to handle request",
	// A new namespace gets this account a moment later.
	`serviceaccount "default" not found`,
}

// classify turns a failed request into a refusal, unless another try could succeed. what says what cannot be done.
func classify(what string, err error) error {
	var failure apierrors.APIStatus
	if !errors.As(err, &failure) {
		return fmt.Errorf("%s yet: %w", what, err)
	}
	status := failure.Status()
	if strings.Contains(status.Message, "exceeded quota") {
		return podruntime.NoRoomError{Err: fmt.Errorf("%s yet: %w", what, err)}
	}
	passing := slices.ContainsFunc(transientDenials, func(words string) bool { return strings.Contains(status.Message, words) })
	if passing || !isPermanent(status.Code) {
		return fmt.Errorf("%s yet: %w", what, err)
	}
	return &podruntime.Refusal{Cause: landfallv1.Cause_CAUSE_POD_REFUSED, Message: status.Message}
}

// classifyCreation is classify for an object that was not created. getErr is from a look for it afterwards.
// An API server that answers that, and is not just busy, has a fault such as a failing webhook.
func classifyCreation(what string, createErr, getErr error) error {
	err := classify(what, createErr)
	_, refused := errors.AsType[*podruntime.Refusal](err)
	_, noRoom := errors.AsType[podruntime.NoRoomError](err)
	busy := apierrors.IsTooManyRequests(createErr) || apierrors.IsConflict(createErr) || apierrors.IsAlreadyExists(createErr)
	if refused || noRoom || busy || getErr != nil && !apierrors.IsNotFound(getErr) {
		return err
	}
	return podruntime.BlockedError{Err: err}
}

func isPermanent(code int32) bool {
	switch code {
	case http.StatusUnauthorized, http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests:
		return false
	}
	return code >= http.StatusBadRequest && code < http.StatusInternalServerError
}
