package argoapi

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/argo/argojson"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// actionBody has the fields of every action's request.
type actionBody struct {
	NodeFieldSelector string   `json:"nodeFieldSelector"`
	Message           string   `json:"message"`
	Phase             string   `json:"phase"`
	RestartSuccessful bool     `json:"restartSuccessful"`
	Memoized          bool     `json:"memoized"`
	Parameters        []string `json:"parameters"`
	// OutputParameters holds a JSON object.
	OutputParameters string `json:"outputParameters"`
}

// actionResponse is the response of any action.
type actionResponse interface{ GetWorkflow() *landfallv1.Workflow }

type action func(*api, context.Context, target, actionBody) (actionResponse, error)

func act(do action) handler {
	return withBody(func(a *api, r *http.Request, body actionBody) (*argojson.Workflow, error) {
		return do.on(r.Context(), a, targetOf(r), body)
	})
}

func (do action) on(ctx context.Context, a *api, t target, body actionBody) (*argojson.Workflow, error) {
	response, err := do(a, ctx, t, body)
	if err != nil {
		return nil, err
	}
	return a.viewAfter(ctx, response.GetWorkflow()), nil
}

func (a *api) suspend(ctx context.Context, t target, _ actionBody) (actionResponse, error) {
	return a.Workflows.SuspendWorkflow(ctx, &landfallv1.SuspendWorkflowRequest{Namespace: t.namespace, Name: t.name})
}

func (a *api) resume(ctx context.Context, t target, body actionBody) (actionResponse, error) {
	return a.Workflows.ResumeWorkflow(ctx, &landfallv1.ResumeWorkflowRequest{Namespace: t.namespace, Name: t.name, NodeSelector: body.NodeFieldSelector})
}

// stop, given a selector, only fails the Suspend nodes that it selects.
func (a *api) stop(ctx context.Context, t target, body actionBody) (actionResponse, error) {
	if body.NodeFieldSelector != "" {
		return a.set(ctx, t, actionBody{NodeFieldSelector: body.NodeFieldSelector, Message: body.Message, Phase: "Failed"})
	}
	return a.Workflows.StopWorkflow(ctx, &landfallv1.StopWorkflowRequest{Namespace: t.namespace, Name: t.name, Message: body.Message})
}

func (a *api) terminate(ctx context.Context, t target, _ actionBody) (actionResponse, error) {
	return a.Workflows.TerminateWorkflow(ctx, &landfallv1.TerminateWorkflowRequest{Namespace: t.namespace, Name: t.name})
}

func (a *api) set(ctx context.Context, t target, body actionBody) (actionResponse, error) {
	phase, known := landfallv1.Phase_value["PHASE_"+strings.ToUpper(body.Phase)]
	if !known && body.Phase != "" {
		return nil, invalid("phase: %.80q is not Succeeded, Failed or Error", body.Phase)
	}
	var outputs map[string]string
	if body.OutputParameters != "" && json.Unmarshal([]byte(body.OutputParameters), &outputs) != nil {
		return nil, invalid("outputParameters: want a JSON object whose values are strings")
	}
	request := &landfallv1.SetNodesRequest{
		Namespace: t.namespace, Name: t.name, NodeSelector: body.NodeFieldSelector, Phase: landfallv1.Phase(phase), Message: body.Message,
	}
	for _, name := range slices.Sorted(maps.Keys(outputs)) {
		request.OutputParameters = append(request.OutputParameters, &landfallv1.Parameter{Name: name, Value: outputs[name]})
	}
	return a.Workflows.SetNodes(ctx, request)
}

func (a *api) retry(ctx context.Context, t target, body actionBody) (actionResponse, error) {
	parameters, err := parsePairs("parameters", body.Parameters)
	if err != nil {
		return nil, err
	}
	return a.Workflows.RetryWorkflow(ctx, &landfallv1.RetryWorkflowRequest{
		Namespace: t.namespace, Name: t.name, Uid: t.uid, RestartSuccessful: body.RestartSuccessful, NodeSelector: body.NodeFieldSelector, Parameters: parameters,
	})
}

func (a *api) resubmit(ctx context.Context, t target, body actionBody) (actionResponse, error) {
	parameters, err := parsePairs("parameters", body.Parameters)
	if err != nil {
		return nil, err
	}
	return a.Workflows.ResubmitWorkflow(ctx, &landfallv1.ResubmitWorkflowRequest{
		Namespace: t.namespace, Name: t.name, Uid: t.uid, Memoized: body.Memoized, Parameters: parameters,
	})
}
