package argoapi

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/pkg/argo/argojson"
	"github.com/landfall-workflows/landfall/pkg/client"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

type watchEvent struct {
	Type   string          `json:"type"`
	Object json.RawMessage `json:"object"`
}

var eventTypes = map[landfallv1.ChangeType]string{
	landfallv1.ChangeType_CHANGE_TYPE_ADDED:   "ADDED",
	landfallv1.ChangeType_CHANGE_TYPE_CHANGED: "MODIFIED",
	landfallv1.ChangeType_CHANGE_TYPE_REMOVED: "DELETED",
}

func (a *api) watchWorkflows(w http.ResponseWriter, r *http.Request) error {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	s, err := a.parseWatch(r)
	if err != nil {
		return err
	}
	request := &landfallv1.WatchWorkflowsRequest{Namespace: s.request.Namespace, LabelSelector: s.request.LabelSelector, NamePrefix: s.request.NamePrefix}
	// A list's version is a cursor. One that is a number, such as "0" or a workflow's own, is not.
	if version := r.URL.Query().Get("listOptions.resourceVersion"); strings.Trim(version, "0123456789") != "" {
		request.Cursor = version
	}
	source, err := a.Workflows.WatchWorkflows(ctx, request)
	if err != nil {
		return err
	}
	wanted := parseFields(strings.ReplaceAll(r.URL.Query().Get("fields"), "result.object.", ""))
	var pending []*landfallv1.WorkflowChange
	started := false
	return serveStream(ctx, w, r, func() ([]watchEvent, error) {
		if len(pending) == 0 {
			message, err := source.Recv()
			if started && wantsEvents(r) && status.Code(err) == codes.Unavailable {
				return nil, io.EOF // The argo CLI then watches again, but would take an error for the end.
			} else if err != nil {
				return nil, err
			}
			pending, started = message.GetChanges(), true
			return nil, nil
		}
		change := pending[0]
		if pending = pending[1:]; !s.matches(change.GetWorkflow()) {
			return nil, nil
		}
		return a.eventOf(ctx, change, wanted)
	})
}

// parseWatch, as Argo does, refuses to wait for a workflow by a name that none has.
func (a *api) parseWatch(r *http.Request) (*selection, error) {
	s, err := parseSelection(r)
	if err != nil || s.name == "" || s.request.Namespace == "" {
		return s, err
	}
	workflow, err := a.Summary(r.Context(), s.request.Namespace, s.name)
	if workflow.GetArchivedAt() != nil {
		return nil, status.Errorf(codes.NotFound, "workflow %q is archived, and so has no changes to watch", s.name)
	}
	if err == nil && s.name == client.Latest {
		s.tests = nil
		s.requireName(workflow.GetName(), "Exact")
	}
	return s, err
}

func (a *api) eventOf(ctx context.Context, change *landfallv1.WorkflowChange, wanted fields) ([]watchEvent, error) {
	view := argojson.Summary(change.GetWorkflow())
	if change.GetType() != landfallv1.ChangeType_CHANGE_TYPE_REMOVED && (wanted.wants("spec") || wanted.wants(nodeFields...)) {
		whole, err := targetFor(change.GetWorkflow()).view(ctx, a.retrying)
		if err != nil && !isNotFound(err) {
			return nil, err
		}
		view = cmp.Or(whole, view)
	}
	object, err := wanted.encode(view)
	if err != nil {
		return nil, err
	}
	return []watchEvent{{eventTypes[change.GetType()], object}}, nil
}
