package toolbox

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/executor/toolbox/internal/resource"
	"github.com/landfall-workflows/landfall/executor/toolbox/internal/transfer"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// SimulatedAction is what an action that is not carried out is said to have met.
type SimulatedAction struct {
	// Takes is how long the answer takes to come.
	Takes time.Duration
	// Response and Body answer an http template, Object a resource template, and Keys a data template.
	// Without that, the action has the outcome Given.
	Response *http.Response
	Body     string
	Object   json.RawMessage
	Keys     []string
	Given    startup.Outcome
}

// ErrStillWaiting says that a resource template's object meets neither of its conditions.
var ErrStillWaiting = resource.ErrStillWaiting

// Outcome judges the answer by the template's own conditions, outputs and timeout, and says when the action ends.
func (a SimulatedAction) Outcome(ctx context.Context, template *spec.Template) (outcome startup.Outcome, after time.Duration, _ error) {
	var failure error
	switch outcome, after = a.Given, a.Takes; {
	case template.HTTP != nil:
		if timeout := template.HTTP.Timeout(); timeout > 0 {
			after = min(after, timeout)
		}
		outcome.Result, failure = a.request(ctx, template.HTTP, after < a.Takes)
	case template.Data != nil && a.Keys != nil:
		outcome.Result, failure = transform(template.Data, a.Keys)
	case template.Resource != nil && outcome.Failure == "":
		outcome.Parameters, failure = resource.Simulate(ctx, template.Resource, template.Outputs.Parameters, a.Object, outcome.Parameters)
	}
	if errors.Is(failure, ErrStillWaiting) {
		return outcome, after, failure
	} else if failure != nil {
		outcome.Failure = failure.Error()
	}
	return outcome, after, nil
}

func (a SimulatedAction) request(ctx context.Context, template *spec.HTTP, late bool) (*string, error) {
	sent, err := newRequest(ctx, template, func(*corev1.SecretKeySelector) ([]byte, error) { return nil, nil })
	switch {
	case err != nil:
		return nil, err
	case late:
		return nil, transfer.RequestError(sent, timedOut(template))
	case a.Response == nil:
		return a.Given.Result, nil
	}
	return &a.Body, checkResponse(template, sent, a.Response, a.Body)
}
