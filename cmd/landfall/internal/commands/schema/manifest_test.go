package schema

import (
	"bytes"
	"flag"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

var rewrite = flag.Bool("rewrite", false, "write the schemas")

const draft = "http://json-schema.org/draft-07/schema#"

var manifestEnums = map[string][]string{
	"ArtifactGC.Strategy":                {spec.OnWorkflowCompletion, spec.OnWorkflowDeletion, spec.NeverCollected},
	"CronWorkflowSpec.ConcurrencyPolicy": {spec.ConcurrencyAllow, spec.ConcurrencyForbid, spec.ConcurrencyReplace},
	"Gauge.Operation":                    {"Set", "Add", "Sub"},
	"PodGC.Strategy":                     {"OnPodCompletion", "OnPodSuccess", "OnWorkflowCompletion", "OnWorkflowSuccess"},
	"Resource.Action":                    {"get", "create", "apply", "delete", "replace", "patch"},
	"Resource.MergeStrategy":             {"strategic", "merge", "json"},
	"RetryStrategy.RetryPolicy":          {string(spec.RetryAlways), string(spec.RetryOnFailure), string(spec.RetryOnError), string(spec.RetryOnTransientError)},
	"S3Artifact.AddressingStyle":         {"path", "virtual-hosted"},
	"VolumeClaimGC.Strategy":             {"OnWorkflowSuccess", "OnWorkflowCompletion"},
	"WorkflowSpec.Shutdown":              {"Stop", "Terminate"},
}

// required leaves out what templateDefaults or a stored template may fill in.
var required = map[string][]string{
	"Workflow": {"spec"}, "CronWorkflow": {"spec"}, "EventBinding": {"spec"}, "CronWorkflowSpec": {"workflowSpec"},
	"Parameter": {"name"}, "Step": {"name"}, "Task": {"name"},
}

// removed are the fields that Argo once had, and that the loader takes with a warning.
var removed = map[string]string{
	"CronWorkflowSpec.schedule":            "Write it as an item of schedules.",
	"Synchronization.mutex":                "Write it as an item of mutexes.",
	"Synchronization.semaphore":            "Write it as an item of semaphores.",
	"WorkflowSpec.ttlSecondsAfterFinished": "Write it as ttlStrategy.secondsAfterCompletion.",
	"WorkflowSpec.podPriority":             "It has no effect: use podPriorityClassName.",
	"Template.priority":                    "It has no effect: use priorityClassName.",
	"Template.arguments":                   "It has no effect.",
	"Template.template":                    "It has no effect.",
	"Template.templateRef":                 "It has no effect.",
	"Template.resubmitPendingPods":         "It has no effect.",
	"TemplateRef.runtimeResolution":        "It has no effect.",
}

func generateManifestSchema(g *generator) *schema {
	root := &schema{
		Draft: draft, Title: "Landfall manifest", Type: []string{"object", "null"}, Required: []string{"apiVersion", "kind"},
		Properties: map[string]*schema{
			"apiVersion": {Description: "The version of the kind's API.", Type: []string{"string"}, Examples: []string{spec.APIVersion, "v1"}},
			"kind":       {Description: "What the document is. Landfall ignores the kinds of other APIs.", Type: []string{"string"}},
		},
		Definitions: g.definitions,
	}
	having := func(key string, words ...string) *schema {
		return &schema{Required: []string{key}, Properties: map[string]*schema{key: {Enum: words}}}
	}
	addKinds := func(object reflect.Type, apiVersion string, kinds ...string) {
		ref := g.of(object)
		fields := g.definitions[strings.TrimPrefix(ref.Ref, "#/definitions/")].Properties
		fields["apiVersion"] = &schema{Enum: []string{apiVersion}}
		fields["kind"], fields["status"] = &schema{}, &schema{Description: "What a server has added. It is ignored."}
		root.AllOf = append(root.AllOf, &schema{If: having("kind", kinds...), Then: ref})
		root.Properties["kind"].Examples = append(root.Properties["kind"].Examples, kinds...)
	}
	addKinds(reflect.TypeFor[spec.Workflow](), spec.APIVersion, spec.KindWorkflow, spec.KindWorkflowTemplate, spec.KindClusterWorkflowTemplate)
	addKinds(reflect.TypeFor[spec.CronWorkflow](), spec.APIVersion, spec.KindCronWorkflow)
	addKinds(reflect.TypeFor[spec.EventBinding](), spec.APIVersion, spec.KindWorkflowEventBinding)
	ours := slices.Clone(root.Properties["kind"].Examples)
	addKinds(reflect.TypeFor[corev1.Secret](), "v1", "Secret")
	addKinds(reflect.TypeFor[corev1.ConfigMap](), "v1", "ConfigMap")
	// An item of a list may leave its apiVersion and kind implied.
	item := &schema{If: &schema{Required: root.Required}, Then: &schema{Ref: "#"}}
	root.AllOf = append(root.AllOf,
		&schema{If: having("apiVersion", spec.APIVersion), Then: &schema{Properties: map[string]*schema{"kind": {AnyOf: []*schema{{Enum: ours}, {Pattern: "List$"}}}}}},
		&schema{If: &schema{Required: []string{"items"}}, Then: &schema{Properties: map[string]*schema{"items": {Items: item}}}})

	for name, keys := range required {
		g.definitions[name].Required = keys
	}
	for field, advice := range removed {
		name, key, _ := strings.Cut(field, ".")
		g.definitions[name].Properties[key] = &schema{Description: "Argo has removed this field.", Deprecation: "Argo has removed this field. " + advice}
	}
	for _, definition := range g.definitions {
		for _, property := range definition.Properties {
			if strings.HasPrefix(property.Description, "Not supported") {
				property.Deprecation = property.Description
			}
		}
	}
	return root
}

func TestSchemasAreCurrent(t *testing.T) {
	compare(t, "manifest.schema.json", manifestSchema, generateManifestSchema(&generator{t, map[string]*schema{}, map[string]*source{}, manifestEnums}))
	compare(t, "test.schema.json", testSchema, generateTestSchema(&generator{t, map[string]*schema{}, map[string]*source{}, nil}))
}

func compare(t *testing.T, file string, embedded []byte, generated *schema) {
	var text bytes.Buffer
	check(t, render.JSON(&text, generated))
	if *rewrite {
		check(t, os.WriteFile(file, text.Bytes(), 0o600))
	} else if !bytes.Equal(bytes.ReplaceAll(embedded, []byte("\r\n"), []byte("\n")), text.Bytes()) {
		t.Errorf("%s is not current; run `make docs`", file)
	}
}
