package apply

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/manifest"
	"github.com/landfall-workflows/landfall/pkg/argo/crd"
	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/language/lint"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// kinds are those that can be applied, each before any that may need it.
var kinds = []string{"Secret", "ConfigMap", spec.KindClusterWorkflowTemplate, spec.KindWorkflowTemplate, spec.KindWorkflowEventBinding, spec.KindCronWorkflow}

// batch is the objects of one command.
type batch struct {
	api *client.Client
	in  *manifest.Input
	// objects has each after those that it needs.
	objects   []*object
	byKey     map[crd.Key]*object
	templates []*manifest.Submission
	// stored has the manifests of the server's other templates that have been looked for.
	stored map[crd.Key]string
}

// newBatch adds to the input's problems all those that show without a server.
func newBatch(s cli.Session, in *manifest.Input) *batch {
	b := &batch{api: s.Client, in: in, byKey: map[crd.Key]*object{}, stored: map[crd.Key]string{}}
	library := manifest.Library{Templates: manifest.Templates(in.Documents), Mode: lint.ClientSide}
	var found []*object
	for _, document := range in.Documents {
		if !slices.Contains(kinds, document.Kind) {
			in.Add(manifest.ProblemAt(document, skipped(document.Kind)))
			continue
		}
		o := newObject(s.Globals, document, library)
		if first := b.byKey[o.key]; first == nil || o.key.Name == "" {
			b.byKey[o.key], found = o, append(found, o)
			in.Add(o.Problems)
		} else {
			message := fmt.Sprintf("the %s at %s:%d is named %q too", document.Kind, first.Document.File, first.Document.Line, o.key.Name)
			in.Add(manifest.ProblemAt(document, spec.Problem{Field: "metadata.name", Message: message}))
		}
		if o.isTemplate() {
			b.templates = append(b.templates, o.Submission)
		}
	}
	slices.SortStableFunc(found, func(x, y *object) int { return slices.Index(kinds, x.key.Kind) - slices.Index(kinds, y.key.Kind) })
	placed := map[*object]bool{}
	for _, o := range found {
		b.place(o, cmp.Or(o.key.Namespace, s.Namespace()), placed)
	}
	return b
}

func skipped(kind string) spec.Problem {
	problem := spec.Problem{Field: "kind", Message: fmt.Sprintf("this %.80s is skipped: Landfall does not store that kind", kind), Warning: true}
	if kind == spec.KindWorkflow {
		problem.Message, problem.Fix = "this Workflow is skipped: apply starts no workflow", "start it with 'landfall submit'"
	}
	return problem
}

// place adds an object after the templates that it calls, so that a run which starts meanwhile finds those.
func (b *batch) place(o *object, namespace string, placed map[*object]bool) {
	if o == nil || placed[o] {
		return
	}
	placed[o] = true
	for _, key := range references(o.text, namespace) {
		b.place(b.byKey[key], namespace, placed)
	}
	b.objects = append(b.objects, o)
}

// pendingTemplates gives the new and changed templates that a cron workflow's runs would use, directly or through others.
func (b *batch) pendingTemplates(ctx context.Context, cron *object) (pending []string, _ error) {
	if cron.key.Kind != spec.KindCronWorkflow || len(b.templates) == 0 {
		return nil, nil
	}
	seen := map[crd.Key]bool{}
	for keys := references(cron.text, cron.key.Namespace); len(keys) > 0; keys = keys[1:] {
		if seen[keys[0]] {
			continue
		}
		seen[keys[0]] = true
		text, err := b.template(ctx, keys[0])
		if err != nil {
			return nil, err
		}
		if o := b.byKey[keys[0]]; o != nil && o.outcome != unchanged {
			pending = append(pending, text)
		}
		keys = append(keys, references(text, cron.key.Namespace)...)
	}
	return pending, nil
}

// template gives a template's manifest as it will be, or "" if there is none that the user may read.
func (b *batch) template(ctx context.Context, key crd.Key) (string, error) {
	if o := b.byKey[key]; o != nil {
		return o.text, nil
	}
	if _, known := b.stored[key]; !known {
		found, err := b.api.Template(ctx, key.Namespace, key.Name, 0)
		if code := status.Code(err); code != codes.OK && code != codes.NotFound && code != codes.PermissionDenied {
			return "", err
		}
		b.stored[key] = found.GetManifest()
	}
	return b.stored[key], nil
}

// references lists the stored templates that a manifest names, in a fixed order.
func references(manifest, namespace string) []crd.Key {
	var parsed unstructured.Unstructured
	_ = json.Unmarshal([]byte(manifest), &parsed.Object) // An empty one names none.
	return slices.SortedFunc(slices.Values(crd.References(&parsed, namespace)), func(x, y crd.Key) int { return cmp.Compare(x.String(), y.String()) })
}
