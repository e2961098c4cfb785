package argoapi

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall-workflows/landfall/pkg/argo/argojson"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

type createWorkflowBody struct {
	Workflow      object        `json:"workflow"`
	ServerDryRun  bool          `json:"serverDryRun"`
	CreateOptions createOptions `json:"createOptions"`
}

func (a *api) createWorkflow(r *http.Request, body createWorkflowBody) (*argojson.Workflow, error) {
	manifest, document := body.Workflow.load(spec.KindWorkflow)
	request := &landfallv1.SubmitWorkflowRequest{
		Namespace: r.PathValue("namespace"), Manifest: manifest, DryRun: body.ServerDryRun || body.CreateOptions.dry(),
	}
	if document != nil && !request.DryRun {
		if backfill := backfillIn(document.Workflow); backfill != nil {
			backfill.Namespace = request.Namespace
			return a.backfill(r.Context(), backfill)
		}
	}
	return a.submit(r.Context(), request)
}

func (a *api) lintWorkflow(r *http.Request, body createWorkflowBody) (*argojson.Workflow, error) {
	manifest, _ := body.Workflow.load(spec.KindWorkflow)
	return a.submit(r.Context(), &landfallv1.SubmitWorkflowRequest{Namespace: r.PathValue("namespace"), Manifest: manifest, DryRun: true, Lint: true})
}

func (a *api) submit(ctx context.Context, request *landfallv1.SubmitWorkflowRequest) (*argojson.Workflow, error) {
	response, err := a.Workflows.SubmitWorkflow(ctx, request)
	if err != nil {
		return nil, err
	}
	return viewOfManifest(response.GetWorkflow(), response.GetManifest())
}

type submitFromBody struct {
	ResourceKind string        `json:"resourceKind"`
	ResourceName string        `json:"resourceName"`
	Options      submitOptions `json:"submitOptions"`
}

type submitOptions struct {
	Name                 string                 `json:"name"`
	GenerateName         string                 `json:"generateName"`
	EntryPoint           string                 `json:"entryPoint"`
	Parameters           []string               `json:"parameters"`
	Labels               string                 `json:"labels"`
	Annotations          string                 `json:"annotations"`
	ServiceAccount       string                 `json:"serviceAccount"`
	Priority             *int32                 `json:"priority"`
	DryRun               bool                   `json:"dryRun"`
	ServerDryRun         bool                   `json:"serverDryRun"`
	OwnerReference       *metav1.OwnerReference `json:"ownerReference"`
	PodPriorityClassName string                 `json:"podPriorityClassName"`
	Artifacts            []string               `json:"artifacts"`
}

func (a *api) submitFrom(r *http.Request, body submitFromBody) (*argojson.Workflow, error) {
	ctx, namespace, given := r.Context(), r.PathValue("namespace"), body.Options
	options, err := given.translate()
	if err != nil {
		return nil, err
	}
	dryRun := given.DryRun || given.ServerDryRun
	var workflow *spec.Workflow
	switch strings.ToLower(body.ResourceKind) {
	case "workflowtemplate", "workflowtemplates", "wftmpl":
		workflow = spec.WorkflowTemplateRef{Name: body.ResourceName}.Workflow()
	case "clusterworkflowtemplate", "clusterworkflowtemplates", "cwftmpl", "cwft":
		workflow = spec.WorkflowTemplateRef{Name: body.ResourceName, ClusterScope: true}.Workflow()
	case "cronworkflow", "cronworkflows", "cronwf", "cwf":
		if len(given.Artifacts) > 0 {
			return nil, invalid("submitOptions: artifacts cannot be set on the run of a cron workflow")
		}
		if !dryRun {
			return a.trigger(ctx, &landfallv1.TriggerCronRequest{Namespace: namespace, Name: body.ResourceName, Options: options}, given)
		}
		cron, err := cronView(a.Crons.GetCron(ctx, &landfallv1.GetCronRequest{Namespace: namespace, Name: body.ResourceName}))
		if err != nil {
			return nil, err
		}
		workflow = cron.Workflow()
	default:
		return nil, invalid("resourceKind: %.80q is not WorkflowTemplate, ClusterWorkflowTemplate or CronWorkflow", body.ResourceKind)
	}
	if err := a.setUploads(ctx, namespace, workflow, given.Artifacts); err != nil {
		return nil, err
	}
	if given.PodPriorityClassName != "" {
		workflow.Spec.PodPriorityClassName = given.PodPriorityClassName
	}
	if given.OwnerReference != nil {
		workflow.OwnerReferences = append(workflow.OwnerReferences, *given.OwnerReference)
	}
	manifest, err := json.Marshal(workflow)
	if err != nil {
		return nil, err
	}
	return a.submit(ctx, &landfallv1.SubmitWorkflowRequest{Namespace: namespace, Manifest: string(manifest), Options: options, DryRun: dryRun})
}

// trigger sends a cron workflow's run through the scheduler, so that its ledger knows of it.
func (a *api) trigger(ctx context.Context, request *landfallv1.TriggerCronRequest, given submitOptions) (*argojson.Workflow, error) {
	if given.PodPriorityClassName != "" || given.OwnerReference != nil {
		return nil, invalid("submitOptions: podPriorityClassName and ownerReference cannot be set on the run of a cron workflow")
	}
	slot, err := a.TriggerCron(ctx, request)
	if err != nil {
		return nil, err
	}
	if slot.GetFate() != landfallv1.Fate_FATE_STARTED {
		return nil, status.Errorf(codes.FailedPrecondition, "the run did not start: %s", slot.GetReason())
	}
	return a.viewAfter(ctx, &landfallv1.Workflow{Namespace: request.GetNamespace(), Name: slot.GetRunName(), Uid: slot.GetRunUid()}), nil
}

func (o submitOptions) translate() (options *landfallv1.SubmitOptions, err error) {
	options = &landfallv1.SubmitOptions{
		Name: o.Name, GenerateName: o.GenerateName, Entrypoint: o.EntryPoint, ServiceAccount: o.ServiceAccount, Priority: o.Priority,
	}
	if options.Parameters, err = parsePairs("parameters", o.Parameters); err != nil {
		return nil, err
	}
	if options.Labels, err = parseMap("labels", o.Labels); err != nil {
		return nil, err
	}
	options.Annotations, err = parseMap("annotations", o.Annotations)
	return options, err
}

func parsePairs(field string, texts []string) (pairs []*landfallv1.Parameter, err error) {
	for _, text := range texts {
		name, value, ok := strings.Cut(text, "=")
		if !ok || name == "" {
			return nil, invalid("%s: %.80q is not NAME=VALUE", field, text)
		}
		pairs = append(pairs, &landfallv1.Parameter{Name: name, Value: value})
	}
	return pairs, nil
}

func parseMap(field, text string) (map[string]string, error) {
	pairs, err := parsePairs(field, strings.FieldsFunc(text, func(r rune) bool { return r == ',' }))
	values := map[string]string{}
	for _, pair := range pairs {
		values[pair.GetName()] = pair.GetValue()
	}
	return values, err
}
