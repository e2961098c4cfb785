package argoapi

import (
	"context"
	"net/http"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/landfall-workflows/landfall/pkg/argo/argojson"
	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// archived selects what Argo would have in its archive: the workflows that have ended, whether or not they are still listed.
const archived = spec.LabelCompleted + "=true"

func (a *api) listArchived(r *http.Request) (list[*argojson.Workflow], error) { return a.list(r, true) }

func (a *api) locate(ctx context.Context, uid string) (target, error) {
	found, err := a.Workflows.LocateWorkflow(ctx, &landfallv1.LocateWorkflowRequest{Uid: uid})
	return target{namespace: found.GetNamespace(), uid: uid}, err
}

func (a *api) findArchived(r *http.Request) (target, error) {
	t, err := a.locate(r.Context(), r.PathValue("uid"))
	if err != nil {
		return t, err
	}
	found, err := a.Workflows.GetWorkflow(r.Context(), &landfallv1.GetWorkflowRequest{Namespace: t.namespace, Uid: t.uid, SummaryOnly: true})
	if err == nil && !client.Ended(found.GetWorkflow().GetPhase()) {
		err = status.Errorf(codes.NotFound, "workflow %q is not archived, since it has not ended", found.GetWorkflow().GetName())
	}
	return targetFor(found.GetWorkflow()), err
}

func (a *api) getArchived(r *http.Request) (*argojson.Workflow, error) {
	t, err := a.findArchived(r)
	if err != nil {
		return nil, err
	}
	return t.view(r.Context(), a.Client)
}

func (a *api) deleteArchived(r *http.Request) (empty, error) {
	t, err := a.findArchived(r)
	if err != nil {
		return empty{}, err
	}
	_, err = a.Workflows.DeleteWorkflow(r.Context(), &landfallv1.DeleteWorkflowRequest{Namespace: t.namespace, Name: t.name, Uid: t.uid, Purge: true})
	return empty{}, err
}

func actOnArchived(do action) handler {
	return withBody(func(a *api, r *http.Request, body actionBody) (*argojson.Workflow, error) {
		t, err := a.findArchived(r)
		if err != nil {
			return nil, err
		}
		return do.on(r.Context(), a, t, body)
	})
}

type labelList struct {
	Items []string `json:"items"`
}

func (a *api) listLabelKeys(r *http.Request) (labelList, error) { return a.listLabels(r, "") }

func (a *api) listLabelValues(r *http.Request) (labelList, error) {
	key := r.URL.Query().Get("listOptions.labelSelector")
	values, err := a.listLabels(r, key)
	if err == nil && len(validation.IsQualifiedName(key)) > 0 {
		err = invalid("listOptions.labelSelector: %.80q is not the key of one label", key)
	}
	return values, err
}

func (a *api) listLabels(r *http.Request, key string) (labelList, error) {
	all := labelList{Items: []string{}}
	for request := (&landfallv1.ListLabelsRequest{Namespace: r.URL.Query().Get("namespace"), LabelSelector: archived, IncludeArchived: true, Key: key}); ; {
		page, err := a.Workflows.ListLabels(r.Context(), request)
		all.Items = append(all.Items, page.GetItems()...)
		if request.PageToken = page.GetNextPageToken(); request.PageToken == "" {
			return all, err
		}
	}
}
