package argoapi

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

type templateBody struct {
	Template      object        `json:"template"`
	CreateOptions createOptions `json:"createOptions"`
}

// storedTemplate is any response that holds a template.
type storedTemplate interface {
	GetTemplate() *landfallv1.Template
	GetManifest() string
}

func templateView(response storedTemplate, err error) (*spec.Workflow, error) {
	if err != nil {
		return nil, err
	}
	view := &spec.Workflow{}
	if err := json.Unmarshal([]byte(response.GetManifest()), view); err != nil {
		return nil, err
	}
	if template := response.GetTemplate(); template != nil {
		view.Generation, view.ResourceVersion = template.GetRevision(), strconv.FormatInt(template.GetRevision(), 10)
		view.CreationTimestamp = metav1.NewTime(template.GetCreatedAt().AsTime())
	}
	return view, nil
}

func (a *api) createTemplate(r *http.Request, body templateBody) (*spec.Workflow, error) {
	return a.saveTemplate(r, body, &landfallv1.SaveTemplateRequest{Mode: landfallv1.SaveMode_SAVE_MODE_CREATE, DryRun: body.CreateOptions.dry()})
}

func (a *api) lintTemplate(r *http.Request, body templateBody) (*spec.Workflow, error) {
	return a.saveTemplate(r, body, &landfallv1.SaveTemplateRequest{Mode: landfallv1.SaveMode_SAVE_MODE_CREATE, DryRun: true, Lint: true})
}

func (a *api) updateTemplate(r *http.Request, body templateBody) (*spec.Workflow, error) {
	return a.saveTemplate(r, body, &landfallv1.SaveTemplateRequest{Mode: landfallv1.SaveMode_SAVE_MODE_UPDATE})
}

// saveTemplate fills in the request's namespace and manifest.
func (a *api) saveTemplate(r *http.Request, body templateBody, request *landfallv1.SaveTemplateRequest) (*spec.Workflow, error) {
	namespace := r.PathValue("namespace")
	manifest, document := body.Template.load(spec.WorkflowTemplateRef{ClusterScope: namespace == ""}.Kind())
	if name := r.PathValue("name"); name != "" && document != nil && name != document.Workflow.Name {
		return nil, invalid("the path names %.80q, but metadata.name is %.80q", name, document.Workflow.Name)
	}
	request.Namespace, request.Manifest = namespace, manifest
	return templateView(a.Templates().SaveTemplate(r.Context(), request))
}

func (a *api) getTemplate(r *http.Request) (*spec.Workflow, error) {
	return templateView(a.Template(r.Context(), r.PathValue("namespace"), r.PathValue("name"), 0))
}

func (a *api) deleteTemplate(r *http.Request) (empty, error) {
	_, err := a.Templates().DeleteTemplate(r.Context(), &landfallv1.DeleteTemplateRequest{Namespace: r.PathValue("namespace"), Name: r.PathValue("name")})
	return empty{}, err
}

func (a *api) listTemplates(r *http.Request) (list[*spec.Workflow], error) {
	return a.findTemplates(r, &landfallv1.ListTemplatesRequest{Namespace: r.PathValue("namespace")})
}

func (a *api) listAllTemplates(r *http.Request) (list[*spec.Workflow], error) {
	return a.findTemplates(r, &landfallv1.ListTemplatesRequest{AllNamespaces: true})
}

func (a *api) findTemplates(r *http.Request, request *landfallv1.ListTemplatesRequest) (list[*spec.Workflow], error) {
	query := r.URL.Query()
	request.LabelSelector, request.PageSize = query.Get("listOptions.labelSelector"), largestPage
	all, err := a.ListTemplates(r.Context(), request)
	if err != nil {
		return list[*spec.Workflow]{}, err
	}
	all = slices.DeleteFunc(all, func(t *landfallv1.Template) bool { return !strings.Contains(t.GetName(), query.Get("namePattern")) })
	return pageOf(r, all, func(t *landfallv1.Template) (*spec.Workflow, error) {
		return templateView(a.retrying.Template(r.Context(), t.GetNamespace(), t.GetName(), t.GetRevision()))
	})
}
