package schema

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"github.com/landfall-workflows/landfall/pkg/spec"
)

// validator checks each document of a file. Like an editor, it reads YAML 1.2.
func validator(t *testing.T, text []byte) func(file []byte) error {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	check(t, err)
	compiler := jsonschema.NewCompiler()
	check(t, compiler.AddResource("schema.json", document))
	compiled, err := compiler.Compile("schema.json")
	check(t, err)
	return func(file []byte) error {
		for decoder := yaml.NewDecoder(bytes.NewReader(file)); ; {
			var value any
			if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				t.Fatal(err)
			}
			if err := compiled.Validate(value); err != nil {
				return err
			}
		}
	}
}

func TestExamplesAreValid(t *testing.T) {
	ofManifests, ofTests, examples, found := validator(t, manifestSchema), validator(t, testSchema), os.DirFS("../../../../../docs/examples"), 0
	check(t, fs.WalkDir(examples, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".yaml") {
			return err
		}
		validate := ofManifests
		if strings.HasSuffix(name, ".test.yaml") {
			validate = ofTests
		}
		file, err := fs.ReadFile(examples, name)
		if found++; err == nil {
			if err := validate(file); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
		return err
	}))
	if found == 0 {
		t.Error("there are no examples")
	}
}

const header = "apiVersion: argoproj.io/v1alpha1\nmetadata: {name: a}\n"

func workflow(fields string) string { return header + "kind: Workflow\nspec: {" + fields + "}" }

func template(fields string) string { return workflow("templates: [{name: a, " + fields + "}]") }

func TestSchemaAgreesWithTheLoader(t *testing.T) {
	validate := validator(t, manifestSchema)
	for file, valid := range map[string]bool{
		workflow("arguments: {parameters: [{name: a, value: 2.10}, {name: b, default: true, enum: [1, x]}]}"): true,
		workflow("suspend: yes, ttlSecondsAfterFinished: 3, podPriority: 1, templates: "):                     true,
		workflow("synchronization: {mutex: {name: a}, semaphore: {database: {key: a}}}"):                      true,
		template("retryStrategy: {limit: '{{inputs.parameters.n}}', retryPolicy: '{{item}}'}, priority: 1"):   true,
		template("container: {imagePullPolicy: '{{item}}', resources: {limits: {cpu: 0.5, memory: 1Gi}}}"):    true,
		template("steps: [[{name: a, withItems: [1, null, {a: [b]}], withSequence: {count: 3}}]]"):            true,
		template("script: {image: a, source: b}, suspend: {}, inputs: "):                                      true,
		template("metrics: {prometheus: [{histogram: {buckets: [1, 2.5, '3']}}]}"):                            true,
		workflow("") + "\nstatus: {phase: Running}\n---\napiVersion: apps/v1\nkind: Deployment\nspec: {a: b}": true,
		header + "kind: CronWorkflow\nspec: {schedule: '@daily', workflowSpec: {entrypoint: a}}":              true,
		header + "kind: WorkflowEventBinding\nspec: {event: {selector: 'true'}}":                              true,
		header + "kind: WorkflowList\nitems: [{spec: {}}]":                                                    true,
		"apiVersion: v1\nkind: Secret\nstringData: {a: b}":                                                    true,

		workflow("entrypiont: a"):                                                      false,
		workflow("parallelism: '{{workflow.parameters.n}}'"):                           false,
		workflow("suspend: 'true'"):                                                    false,
		workflow("arguments: {parameters: [{name: a, value: [1]}]}"):                   false,
		template("steps: [{name: a, template: b}]"):                                    false,
		template("container: {command: echo}"):                                         false,
		template("container: {env: [{name: A, value: 1}]}"):                            false,
		template("container: {resources: {limits: {memory: '{{item}}'}}}"):             false,
		template("container: {resources: {limits: {memory: 1GB}}}"):                    false,
		template("container: {source: a}"):                                             false,
		template("dag: {tasks: [{name: a, dependencies: b}]}"):                         false,
		header + "kind: Workflw\nspec: {}":                                             false,
		header + "spec: {}":                                                            false,
		"apiVersion: v1\nkind: Workflow\nspec: {}":                                     false,
		"apiVersion: v1\nkind: ConfigMap\ndata: {limit: 3}":                            false,
		"apiVersion: v1\nkind: List\nitems: [{apiVersion: v1, kind: Secret, dta: {}}]": false,
	} {
		_, problems := spec.Load("", []byte(file))
		if err := validate([]byte(file)); (err == nil) != valid || problems.Refuse() == valid {
			t.Errorf("want valid to be %t for\n%s\nThe schema says: %v\nThe loader says: %v", valid, file, err, problems)
		}
	}
}

func TestSchemaFindsWhatTheLoaderLeavesToLaterChecks(t *testing.T) {
	validate := validator(t, manifestSchema)
	for _, file := range []string{
		template("retryStrategy: {retryPolicy: always}"),
		template("container: {imagePullPolicy: IfMissing}"),
		template("inputs: {parameters: [{value: a}]}"),
		workflow("podGC: {strategy: OnSuccess}"),
		header + "kind: CronWorkflow\nspec: {concurrencyPolicy: Skip, workflowSpec: {}}",
	} {
		if validate([]byte(file)) == nil {
			t.Errorf("the schema accepts\n%s", file)
		}
	}
}
