package apply

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/manifest"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/pkg/argo/crd"
	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// The outcomes, in kubectl's words.
const (
	created    = "created"
	configured = "configured"
	unchanged  = "unchanged"
)

// object is one document to apply.
type object struct {
	*manifest.Submission

	key crd.Key
	// text is its manifest as JSON. It is empty for a Secret or a ConfigMap, whose fields are sent one by one.
	text string
	// outcome is set by check.
	outcome string
}

func newObject(g *cli.Globals, document *spec.Document, library manifest.Library) *object {
	o := &object{Submission: &manifest.Submission{Document: document}}
	var meta metav1.ObjectMeta
	var text []byte
	var err error
	switch {
	case document.Secret != nil:
		meta = document.Secret.ObjectMeta
	case document.ConfigMap != nil:
		meta = document.ConfigMap.ObjectMeta
	case document.EventBinding != nil:
		meta = document.EventBinding.ObjectMeta
		text, err = json.Marshal(document.EventBinding)
	case document.CronWorkflow != nil:
		meta = document.CronWorkflow.ObjectMeta
		text, err = document.VersionedJSON()
	default:
		o.Submission = manifest.Prepare(g, document, nil, library)
		meta = o.Workflow.ObjectMeta
		text, err = document.VersionedJSON()
	}
	o.key, o.text = crd.Key{Kind: document.Kind, Namespace: meta.Namespace, Name: meta.Name}, string(text)
	var problems spec.Problems
	if !o.isTemplate() {
		o.key.Namespace, problems = cmp.Or(meta.Namespace, g.Namespace()), manifest.CheckNamespace(g, meta.Namespace)
	}
	if meta.Name == "" && (meta.GenerateName != "" || !o.isTemplate()) {
		problems = append(problems, spec.Problem{Field: "metadata.name", Message: "is missing", Fix: "apply needs a name, by which it finds the object again"})
	}
	if err != nil {
		problems = append(problems, spec.Problem{Message: err.Error()})
	}
	o.Problems = append(o.Problems, document.Locate(problems)...)
	return o
}

func (o *object) isTemplate() bool { return manifest.IsTemplate(o.Document) }

// String names it as kubectl does.
func (o *object) String() string {
	kind := strings.ToLower(o.key.Kind)
	if o.text != "" {
		kind += ".argoproj.io"
	}
	return render.Clean(kind + "/" + o.key.Name)
}

// forecast is the server's answer to a dry run.
type forecast interface {
	GetCreated() bool
	GetUnchanged() bool
}

// check sets the outcome, and returns the server's warnings.
func (o *object) check(ctx context.Context, api *client.Client, pendingTemplates []string) (warnings spec.Problems, err error) {
	var answer forecast
	switch o.key.Kind {
	case spec.KindCronWorkflow:
		request := &landfallv1.CheckCronRequest{Namespace: o.key.Namespace, Manifest: o.text, PendingTemplates: pendingTemplates}
		answer, err = client.Repeat(ctx, api, api.Crons.CheckCron, request)
	case spec.KindWorkflowEventBinding:
		answer, err = client.Repeat(ctx, api, api.Events().CheckEventBinding, &landfallv1.CheckEventBindingRequest{Namespace: o.key.Namespace, Manifest: o.text})
	default:
		answer, err = o.send(ctx, api, true)
	}
	switch {
	case answer.GetCreated():
		o.outcome = created
	case answer.GetUnchanged():
		o.outcome = unchanged
	default:
		o.outcome = configured
	}
	if warned, ok := answer.(interface{ GetWarnings() []*landfallv1.Problem }); ok {
		warnings = client.Problems(warned.GetWarnings())
	}
	return warnings, err
}

func (o *object) save(ctx context.Context, api *client.Client) (err error) {
	switch {
	case o.key.Kind == spec.KindCronWorkflow && o.outcome == created:
		_, err = api.CreateCron(ctx, &landfallv1.CreateCronRequest{Namespace: o.key.Namespace, Manifest: o.text})
	case o.key.Kind == spec.KindCronWorkflow:
		_, err = client.Repeat(ctx, api, api.Crons.UpdateCron, &landfallv1.UpdateCronRequest{Namespace: o.key.Namespace, Name: o.key.Name, Manifest: o.text})
	case o.key.Kind == spec.KindWorkflowEventBinding:
		_, err = client.Repeat(ctx, api, api.Events().SaveEventBinding, &landfallv1.SaveEventBindingRequest{Namespace: o.key.Namespace, Manifest: o.text})
	default:
		_, err = o.send(ctx, api, false)
	}
	return err
}

// send is for the kinds whose one call both checks and saves.
func (o *object) send(ctx context.Context, api *client.Client, dryRun bool) (forecast, error) {
	if s := o.Document.Secret; s != nil {
		return client.Repeat(ctx, api, api.Objects().SaveSecret, &landfallv1.SaveSecretRequest{
			Namespace: o.key.Namespace, Name: s.Name, Labels: s.Labels, Annotations: s.Annotations,
			Type: string(s.Type), Data: s.Data, StringData: s.StringData, Immutable: ptr.Deref(s.Immutable, false), DryRun: dryRun,
		})
	}
	if c := o.Document.ConfigMap; c != nil {
		return client.Repeat(ctx, api, api.Objects().SaveConfigMap, &landfallv1.SaveConfigMapRequest{
			Namespace: o.key.Namespace, Name: c.Name, Labels: c.Labels, Annotations: c.Annotations,
			Data: c.Data, BinaryData: c.BinaryData, Immutable: ptr.Deref(c.Immutable, false), DryRun: dryRun,
		})
	}
	return client.Repeat(ctx, api, api.Templates().SaveTemplate, &landfallv1.SaveTemplateRequest{Namespace: o.key.Namespace, Manifest: o.text, DryRun: dryRun})
}
