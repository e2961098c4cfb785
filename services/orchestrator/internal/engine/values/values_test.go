package values_test

import (
	"errors"
	"fmt"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/lookup"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/values"
)

func parse[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := yaml.UnmarshalStrict([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

var scope = expression.Vars{"inputs": expression.Vars{
	"parameters": expression.Vars{"a": "1", "none": nil},
	"artifacts":  expression.Vars{"code": `{"name":"code","s3":{"key":"dir"}}`, "none": nil},
}}

func TestParameter(t *testing.T) {
	absent := func(*orchestratorv1.Question) (string, error) { return "", lookup.ErrAbsent }
	for declared, want := range map[string]string{
		`{value: "v{{inputs.parameters.a}}", default: d}`: "v1",
		`{default: d}`: "d",
		`{valueFrom: {parameter: inputs.parameters.a}}`:                      "1",
		`{valueFrom: {expression: "asInt(inputs.parameters.a) + 1"}}`:        "2",
		`{valueFrom: {parameter: "{{inputs.parameters.none}}", default: d}}`: "d",
		`{valueFrom: {configMapKeyRef: {name: c, key: k}, default: d}}`:      "d",
		`{valueFrom: {configMapKeyRef: {name: c, key: k, optional: true}}}`:  "",
	} {
		if got, found, err := values.Parameter(parse[spec.Parameter](t, declared), scope, absent); got != want || !found || err != nil {
			t.Errorf("%s gives %q, %v, want %q", declared, got, err, want)
		}
	}
}

func TestNoDefaultStandsInForAPendingLookup(t *testing.T) {
	pending := func(*orchestratorv1.Question) (string, error) { return "", lookup.ErrPending }
	declared := parse[spec.Parameter](t, `{valueFrom: {configMapKeyRef: {name: c, key: k}, default: d}}`)
	if _, _, err := values.Parameter(declared, scope, pending); !errors.Is(err, lookup.ErrPending) {
		t.Errorf("got %v", err)
	}
}

func TestArtifactFromAnother(t *testing.T) {
	artifact, err := values.Artifact(spec.Artifact{From: "inputs.artifacts.code", SubPath: "file"}, scope)
	if err != nil || artifact.Key() != "dir/file" {
		t.Errorf("got %s, %v", values.JSON(artifact), err)
	}
	declared := spec.Artifact{From: "{{inputs.artifacts.none}}"}
	if _, err := values.Artifact(declared, scope); !values.MeansAbsent(err, declared) {
		t.Errorf("got %v", err)
	}
}

func TestOutputsThatHaveAValueArePublishedDespiteAnError(t *testing.T) {
	declared := parse[*spec.Arguments](t, `parameters: [{name: file, globalName: g, valueFrom: {path: /f}},
  {name: broken, valueFrom: {parameter: "{{inputs.parameters.none}}"}}, {name: own, value: x, globalName: h}]`)
	outputs, err := values.Outputs(declared, &landfallv1.Values{Parameters: []*landfallv1.Parameter{{Name: "file", Value: "new"}}}, scope)
	if !errors.Is(err, expression.ErrNoValue) {
		t.Errorf("got %v", err)
	}
	global := values.Publish(&landfallv1.Values{Parameters: []*landfallv1.Parameter{{Name: "g", Value: "old"}}}, declared, outputs)
	if got := fmt.Sprint(len(global.Parameters), values.ByName(global)); got != "2 map[g:new h:x]" {
		t.Errorf("published %s", got)
	}
}

func TestSuspendOutputs(t *testing.T) {
	declared := parse[*spec.Arguments](t, `parameters: [{name: given, valueFrom: {supplied: {}}}, {name: input, valueFrom: {supplied: {}}}]`)
	inputs := &landfallv1.Values{Parameters: []*landfallv1.Parameter{{Name: "input", Value: "in"}}}
	if _, err := values.SuspendOutputs(declared, inputs, nil, scope); err == nil {
		t.Error("an output with no default need not be supplied")
	}
	if _, err := values.Supply(declared, nil, []*landfallv1.Parameter{{Name: "other"}}); err == nil {
		t.Error("an unknown output can be supplied")
	}
	supplied, _ := values.Supply(declared, nil, []*landfallv1.Parameter{{Name: "given", Value: "yes"}})
	if outputs, err := values.SuspendOutputs(declared, inputs, supplied, scope); fmt.Sprint(values.ByName(outputs)) != "map[given:yes input:in]" {
		t.Errorf("got %v, %v", outputs, err)
	}
}
