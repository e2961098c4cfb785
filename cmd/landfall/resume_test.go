//go:build unix

package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
)

// resume runs a workflow from standard input, and gives the words that its steps have printed, in order.
func resume(t *testing.T, name, spec string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "landfall", "run", "-", "--resume", "--runtime", "process")
	command.Stdin = strings.NewReader("apiVersion: argoproj.io/v1alpha1\nkind: Workflow\nmetadata: {name: " + name + "}\nspec:\n  entrypoint: main" + spec)
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%v:\n%s", err, output)
	}
	var words []string
	for _, match := range regexp.MustCompile(`(?m): ran (\w+)$`).FindAllSubmatch(output, -1) {
		words = append(words, string(match[1]))
	}
	return strings.Join(words, " ")
}

func TestResumeFetchesWhatComesFromOutside(t *testing.T) {
	t.Parallel()
	var page atomic.Value
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, page.Load()) }))
	defer site.Close()
	spec := `
  templates:
    - name: main
      steps:
        - - {name: fetch, template: fetch}
        - - {name: use, template: use}
    - name: fetch
      inputs: {artifacts: [{name: page, path: /tmp/resume-page, http: {url: "` + site.URL + `"}}]}
      container: {image: alpine, command: [echo, ran fetch]}
      outputs: {parameters: [{name: page, globalName: page, valueFrom: {path: /tmp/resume-page}}]}
    - name: use
      container: {image: alpine, command: [echo, "ran {{workflow.outputs.parameters.page}}"]}
`
	for i, c := range []struct{ page, want string }{{"ebb", "fetch ebb"}, {"ebb", "fetch"}, {"flood", "fetch flood"}} {
		if page.Store(c.page); resume(t, "outside", spec) != c.want {
			t.Errorf("run %d did not run just %q", i, c.want)
		}
	}
}

func TestResumeKnowsAStepWhereverItStands(t *testing.T) {
	t.Parallel()
	spec := func(groups ...string) string {
		steps := regexp.MustCompile(`\w+`).ReplaceAllString(strings.Join(groups, "], ["), `{name: $0, template: say}`)
		return `
  parallelism: 1
  templates:
    - {name: main, steps: [[` + steps + `]]}
    - {name: say, container: {image: alpine, command: [echo, "ran {{steps.name}}"]}}
`
	}
	for _, c := range []struct {
		groups []string
		want   string
	}{
		{[]string{"a, b, c, d", "e", "f"}, "a b c d e f"}, // They start in order, as with no journal.
		{[]string{"d, c, a", "f, g"}, "g"},
		{[]string{"d", "h", "f"}, "h f"},
	} {
		if got := resume(t, "places", spec(c.groups...)); got != c.want {
			t.Errorf("of %q, %q ran, want %q", c.groups, got, c.want)
		}
	}
}
