//go:build unix

package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/landfall-workflows/landfall/pkg/artifact/bucket"
	"github.com/landfall-workflows/landfall/pkg/artifact/bucket/buckettest"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// runSpec runs a workflow whose entry point is main, and requires some of what is printed.
func runSpec(t *testing.T, rest string, wantCode int, want ...string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), "landfall", "run", "-", "--runtime", "process")
	if os.Getenv("STORAGE_EMULATOR_HOST") != "" {
		command.Args = append(command.Args, "--env", "STORAGE_EMULATOR_HOST")
	}
	command.Stdin = strings.NewReader("apiVersion: argoproj.io/v1alpha1\nkind: Workflow\nmetadata: {name: test}\nspec:\n  entrypoint: main" + rest)
	output, _ := command.CombinedOutput()
	missing := slices.DeleteFunc(want, func(text string) bool { return strings.Contains(string(output), text) })
	if code := command.ProcessState.ExitCode(); code != wantCode || len(missing) > 0 {
		t.Errorf("got exit code %d, and no %q in:\n%s", code, missing, output)
	}
}

func TestAnHTTPStepGivesItsResponseEvenIfItFails(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusTeapot)
		fmt.Fprint(w, "no coffee for ", r.Header.Get("Token"))
	}))
	defer server.Close()
	runSpec(t, `
  templates:
  - name: main
    steps:
    - - {name: call, template: call, continueOn: {failed: true}}
    - - {name: say, template: say, arguments: {parameters: [{name: text, value: "{{steps.call.outputs.result}}"}]}}
  - name: call
    http: {url: "`+server.URL+`", headers: [{name: Token, valueFrom: {secretKeyRef: {name: api, key: token}}}]}
  - name: say
    inputs: {parameters: [{name: text}]}
    container: {image: alpine, command: [echo, "{{inputs.parameters.text}}"]}
---
{apiVersion: v1, kind: Secret, metadata: {name: api}, stringData: {token: mate}}`, 0, ": no coffee for mate\n", "received non-2xx response code: 418")
}

func TestRunCollectsArtifactsBeforeItExits(t *testing.T) {
	path := t.TempDir() + "/file"
	store, err := bucket.Open(&spec.ArtifactLocation{GCS: buckettest.GCS(t)}, nil)
	if err != nil {
		t.Fatal(err)
	}
	runSpec(t, `
  artifactGC: {strategy: OnWorkflowCompletion}
  templates:
  - name: main
    container: {image: alpine, command: [touch, `+path+`]}
    outputs:
      artifacts:
      - {name: gone, path: `+path+`, gcs: {bucket: test, key: gone}}
      - {name: kept, path: `+path+`, gcs: {bucket: test, key: kept}, artifactGC: {strategy: Never}}`, 0)
	var keys []string
	for object, err := range store.List(t.Context(), "") {
		if err != nil {
			t.Fatal(err)
		}
		keys = append(keys, object.Key)
	}
	if !slices.Equal(keys, []string{"kept"}) {
		t.Errorf("what is left is %q", keys)
	}
}
