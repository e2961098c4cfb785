package argoapi

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/pkg/argo/argojson"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// largestPage is the most that the API gives at once.
const largestPage = 1000

func isNotFound(err error) bool { return status.Code(err) == codes.NotFound }

func (a *api) listWorkflows(r *http.Request) (list[*argojson.Workflow], error) {
	return a.list(r, false)
}

func (a *api) list(r *http.Request, inArchive bool) (list[*argojson.Workflow], error) {
	out := list[*argojson.Workflow]{Items: []*argojson.Workflow{}}
	s, err := parseSelection(r)
	if err != nil {
		return out, err
	}
	if s.request.IncludeArchived = inArchive; inArchive {
		s.request.LabelSelector = strings.TrimPrefix(s.request.LabelSelector+","+archived, ",")
	}
	w, err := parseWindow(r)
	if err != nil {
		return out, err
	}
	wanted := parseFields(r.URL.Query().Get("fields")).below("items")
	// Nodes take a call for each workflow, so they come only if they are asked for by name.
	whole := wanted.keep && slices.ContainsFunc(wanted.paths, func(path string) bool {
		return slices.ContainsFunc(nodeFields, func(field string) bool { return within(path, field) })
	})
	request, passed := s.request, int(w.offset)
	request.Skip, request.WithManifests = w.offset, !whole && wanted.wants("spec", "metadata.generateName", "metadata.ownerReferences")
	for {
		if request.PageSize = largestPage; w.limit > 0 {
			request.PageSize = w.limit - int32(len(out.Items)) // There are fewer than the limit.
		}
		page, err := a.Workflows.ListWorkflows(r.Context(), request)
		if err != nil {
			return out, err
		}
		views, err := a.viewsOf(r, page, s, whole)
		if err != nil {
			return out, err
		}
		out.Items, passed = append(out.Items, views...), passed+len(page.GetWorkflows())
		out.Metadata.ResourceVersion = cmp.Or(out.Metadata.ResourceVersion, page.GetCursor())
		if request.CountRemaining {
			out.Metadata.RemainingItemCount = new(page.GetRemaining())
		}
		if request.Skip, request.PageToken = 0, page.GetNextPageToken(); request.PageToken == "" {
			return out, nil
		}
		if w.limit > 0 && len(out.Items) == int(w.limit) {
			out.Metadata.Continue = strconv.Itoa(passed)
			return out, nil
		}
	}
}

func (a *api) viewsOf(r *http.Request, page *landfallv1.ListWorkflowsResponse, s *selection, whole bool) (views []*argojson.Workflow, err error) {
	for _, workflow := range page.GetWorkflows() {
		if !s.matches(workflow) {
			continue
		}
		var view *argojson.Workflow
		if whole {
			view, err = targetFor(workflow).view(r.Context(), a.retrying)
		} else {
			view, err = viewOfManifest(workflow, page.GetManifests()[workflow.GetUid()])
		}
		if err == nil {
			views = append(views, view)
		} else if !isNotFound(err) {
			return nil, err
		}
	}
	return views, nil
}
