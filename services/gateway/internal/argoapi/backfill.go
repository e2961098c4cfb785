package argoapi

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/pkg/argo/argojson"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// backfillIn recognises the workflow that `argo cron backfill` submits, and returns nil for any other.
// That one loops over the slots' times and creates a Workflow object in Kubernetes for each, which
// nothing here would run.
func backfillIn(monitor *spec.Workflow) *landfallv1.BackfillCronRequest {
	cron, templates := monitor.Labels[spec.LabelBackfill], monitor.Spec.Templates
	if cron == "" || len(templates) != 2 || templates[1].Name != "create-workflow" || templates[1].Resource == nil ||
		len(templates[0].Steps) != 1 || len(templates[0].Steps[0]) != 1 {
		return nil
	}
	var times []string
	if json.Unmarshal([]byte(templates[0].Steps[0][0].WithParam), &times) != nil {
		return nil
	}
	request := &landfallv1.BackfillCronRequest{Name: cron}
	if len(times) == 0 {
		return request // The CLI sends an empty batch after a full one.
	}
	first, firstErr := parseSlot(times[0])
	last, lastErr := parseSlot(times[len(times)-1])
	if firstErr != nil || lastErr != nil {
		return nil
	}
	request.Start, request.End = timestamppb.New(first.Add(-time.Second)), timestamppb.New(last)
	// The manifest has apiVersion twice, which is an error that does not keep the rest from being read.
	documents, _ := spec.LoadLenient("", []byte(templates[1].Resource.Manifest))
	if len(documents) != 1 || documents[0].Workflow == nil {
		return nil
	}
	each := documents[0].Workflow.Spec
	if parameters := each.Arguments.Parameters; len(parameters) > 0 {
		request.Parameter = parameters[len(parameters)-1].Name
	}
	// To run them one at a time, the CLI gives them a mutex and the highest priority.
	request.Parallel = each.Priority == nil || *each.Priority != 1<<31-1
	return request
}

// parseSlot reads what time.Time.String wrote, less the zone's name.
func parseSlot(text string) (time.Time, error) {
	return time.Parse("2006-01-02 15:04:05 -0700", text[:max(0, strings.LastIndex(text, " "))])
}

// backfill has the scheduler queue the slots. The reply only names the cron workflow.
func (a *api) backfill(ctx context.Context, request *landfallv1.BackfillCronRequest) (*argojson.Workflow, error) {
	if request.GetStart() != nil {
		if _, err := a.Crons.BackfillCron(ctx, request); err != nil {
			return nil, err
		}
	}
	return argojson.Summary(&landfallv1.Workflow{Namespace: request.GetNamespace(), Name: "cronwf/" + request.GetName()}), nil
}
