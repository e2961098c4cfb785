//go:build linux

package main

import (
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"text/template"
)

var (
	resumeSeed    = flag.Uint64("resume.seed", 1, "the seed of the first workflow to edit and resume")
	resumeSeeds   = flag.Uint64("resume.seeds", 1, "how many workflows to edit and resume")
	resumeEdits   = flag.Int("resume.edits", 2, "how often to edit each")
	resumeRuntime = flag.String("resume.runtime", "process", "where their steps run")
)

// TestResumeAgreesWithAFreshRun edits random workflows. After each edit, a resumed run must give the outputs of one
// that reuses nothing, and may run only the steps that the edit reaches.
func TestResumeAgreesWithAFreshRun(t *testing.T) {
	t.Parallel()
	for seed := *resumeSeed; seed < *resumeSeed+*resumeSeeds; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			dir, w := t.TempDir(), newRandomWorkflow(seed)
			last, reused := w.run(t, dir, "5Gi"), 0
			for i := range *resumeEdits {
				for range w.random.IntN(3) {
					w.edit()
				}
				resumed, fresh := w.run(t, dir, "5Gi"), w.run(t, dir, "0")
				if !maps.Equal(resumed.outputs, fresh.outputs) || resumed.exitCode != fresh.exitCode {
					t.Fatalf("edit %d: resumed, it gives\n%q\nbut afresh\n%q\n%s", i, resumed.outputs, fresh.outputs, resumed.log)
				}
				for _, s := range w.Steps {
					if resumed.ran(s.Name) && !w.reaches(s, last, resumed) {
						t.Fatalf("edit %d does not reach %s:\n%s", i, s.Name, resumed.log)
					}
				}
				last, reused = resumed, reused+strings.Count(resumed.log, ": reused from")
			}
			t.Logf("%d steps were reused", reused)
		})
	}
}

// randomWorkflow is one whose steps each write all that they were given into an artifact.
type randomWorkflow struct {
	random *rand.Rand

	DAG, ExitHandler bool
	// Values are those of the parameter, the ConfigMap and so on.
	Values map[string]int
	// Steps are in the order of their levels.
	Steps []*randomStep
	made  int
}

// randomStep follows and takes only from steps of lower levels.
type randomStep struct {
	Name string
	// Version changes its outputs, and Comment does not.
	Level, Version, Comment int
	Items                   []int
	// Has says which of stepFeatures it has.
	Has map[string]bool
	// Needs are by the other step's name: a "parameter", an "artifact", a "global" one of each, or only its "end".
	Needs map[string]string
}

var (
	workflowValues = []string{"parameter", "configMap", "unreadKey", "secret", "patch", "defaults"}
	stepFeatures   = []string{"parameter", "configMap", "secret", "patch", "claim", "nested", "script", "failure"}
	needs          = []string{"parameter", "artifact", "global", "end", ""}
)

func newRandomWorkflow(seed uint64) *randomWorkflow {
	w := &randomWorkflow{random: rand.New(rand.NewPCG(seed, 0)), DAG: seed%2 == 1, Values: map[string]int{}}
	for range 5 {
		w.addStep()
	}
	for range 15 {
		w.edit()
	}
	return w
}

func pick[T any](w *randomWorkflow, among []T) T { return among[w.random.IntN(len(among))] }

func (w *randomWorkflow) addStep() {
	w.made++
	s := &randomStep{Name: fmt.Sprint("s", w.made), Level: w.random.IntN(4), Has: map[string]bool{}, Needs: map[string]string{}}
	for _, other := range w.Steps {
		s.Needs[other.Name], other.Needs[s.Name] = pick(w, needs), pick(w, needs)
	}
	w.Steps = append(w.Steps, s)
}

// edit draws from few values, so that it often undoes an earlier edit.
func (w *randomWorkflow) edit() {
	s := pick(w, w.Steps)
	delete(s.Has, "failure") // Or most runs would end early.
	switch w.random.IntN(14) {
	case 0:
		s.Version ^= 1
	case 1, 2:
		s.Comment ^= 1
	case 3, 4:
		w.Values[pick(w, workflowValues)] ^= 1
	case 5, 6, 7, 8:
		feature := pick(w, stepFeatures)
		s.Has[feature] = !s.Has[feature]
	case 9:
		s.Items = w.random.Perm(3)[:w.random.IntN(3)]
	case 10:
		s.Needs[pick(w, w.Steps).Name] = pick(w, needs)
	case 11:
		s.Level = w.random.IntN(4)
	case 12:
		if w.Steps = slices.DeleteFunc(w.Steps, func(other *randomStep) bool { return other == s }); len(w.Steps) < 4 || w.random.IntN(2) == 0 {
			w.addStep()
		}
	case 13:
		w.ExitHandler = !w.ExitHandler
	}
	slices.SortStableFunc(w.Steps, func(a, b *randomStep) int { return a.Level - b.Level })
}

// Mounts lets only one pod at a time have the claim, so that the workflow has one right result.
func (w *randomWorkflow) Mounts(s *randomStep) bool {
	first := slices.IndexFunc(w.Steps, func(other *randomStep) bool { return other.Level == s.Level && other.Has["claim"] })
	return len(s.Items) == 0 && first >= 0 && w.Steps[first] == s
}

// NeedsOf gives the needs of a step that the workflow's shape allows, and those that it implies.
func (w *randomWorkflow) NeedsOf(s *randomStep) map[string]string {
	all := map[string]string{}
	for _, other := range w.Steps {
		switch need := s.Needs[other.Name]; {
		case other.Level >= s.Level:
		case need != "" && len(other.Items) > 0 && need != "end":
			all[other.Name] = "parameter"
		case need != "":
			all[other.Name] = need
		case !w.DAG || w.Mounts(s) && w.Mounts(other):
			all[other.Name] = "end"
		}
	}
	return all
}

// before names all the steps that must have ended before one starts.
func (w *randomWorkflow) before(s *randomStep) (names []string) {
	for _, other := range w.Steps {
		if w.NeedsOf(s)[other.Name] != "" {
			names = append(append(names, other.Name), w.before(other)...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// reaches reports whether docs/write/resume.md lets a step run again.
func (w *randomWorkflow) reaches(s *randomStep, last, now randomRun) bool {
	changed := func(name string) bool {
		return last.outputs[name] != now.outputs[name] || last.shapes[name] != now.shapes[name]
	}
	if changed(s.Name) || s.Has["failure"] {
		return true
	}
	if w.Mounts(s) { // It shares the fate of all that mount the claim, of which those that cannot be foreseen count as run.
		return last.shapes["claim"] != now.shapes["claim"] || slices.ContainsFunc(w.Steps, func(other *randomStep) bool {
			return changed(other.Name) || other.Has["failure"]
		})
	}
	return slices.ContainsFunc(w.before(s), func(name string) bool {
		need := w.NeedsOf(s)[name]
		return changed(name) && !now.ran(name) || now.ran(name) && (need == "" || need == "end")
	})
}

type randomRun struct {
	log      string
	exitCode int
	// outputs has the files in each directory of --output-dir, and shapes what else there is to each step.
	outputs, shapes map[string]string
}

func (r randomRun) ran(step string) bool { return strings.Contains(r.log, ": ran "+step+"\n") }

func (w *randomWorkflow) run(t *testing.T, dir, cacheSize string) randomRun {
	t.Helper()
	var manifest strings.Builder
	file, out := filepath.Join(dir, "random.yaml"), t.TempDir()
	if err := randomManifest.Execute(&manifest, w); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(manifest.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	command := exec.CommandContext(t.Context(), "landfall", "run", file, "--resume", "--runtime", *resumeRuntime, "--output-dir", out)
	command.Env = append(os.Environ(), "LANDFALL_CACHE_DIR="+dir, "LANDFALL_CACHE_SIZE="+cacheSize)
	log, err := command.CombinedOutput()
	r := randomRun{string(log), command.ProcessState.ExitCode(), map[string]string{}, map[string]string{}}
	if err != nil && !strings.Contains(r.log, "exit code 7") {
		t.Fatalf("%v:\n%s\n%s", err, log, &manifest)
	}
	err = fs.WalkDir(os.DirFS(out), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(out, path))
		top, _, _ := strings.Cut(path, "/")
		r.outputs[top] += path + ": " + string(content)
		return err
	})
	if err != nil || len(r.outputs) == 0 {
		t.Fatalf("it has no outputs: %v\n%s", err, log)
	}
	for _, s := range w.Steps {
		if r.shapes[s.Name] = fmt.Sprint(s.Comment, s.Has, w.Mounts(s), w.NeedsOf(s), w.before(s)); w.Mounts(s) {
			r.shapes["claim"] += s.Name
		}
	}
	return r
}

// A step gives only one digit of what it has seen to the others, so that they often get the same after an edit.
var randomManifest = template.Must(template.New("").Delims("<<", ">>").Option("missingkey=zero").Parse(`
{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {read: "<<.Values.configMap>>", unread: "<<.Values.unreadKey>>"}}
---
{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {read: "<<.Values.secret>>"}}
---
<<$w := .>><<$scope := "steps">><<if .DAG>><<$scope = "tasks">><<end>>
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata: {generateName: random-}
spec:
  entrypoint: main
  <<if .ExitHandler>>onExit: last<<end>>
  arguments: {parameters: [{name: p, value: "<<.Values.parameter>>"}]}
  templateDefaults:
    container: {env: [{name: V_DEFAULT, value: "<<.Values.defaults>>"}]}
  volumeClaimTemplates: [{metadata: {name: work}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}]
  templates:
    - name: last
      container: {image: "alpine:3.23", command: [sh, -c, "echo {{workflow.status}} > /tmp/random-status"]}
      outputs: {artifacts: [{name: status, path: /tmp/random-status}]}
    - name: main
      <<if .DAG>>dag:
        failFast: false
        tasks:<<else>>steps:<<end>>
<<- $level := -1>><<range .Steps>>
        <<if and (not $w.DAG) (ne $level .Level)>>-<<else>> <<end>><<$level = .Level>> - name: <<.Name>>
            template: <<.Name>><<if .Has.nested>>-outer<<end>>
            <<if $w.DAG>>dependencies: [<<range $name, $_ := $w.NeedsOf .>><<$name>>, <<end>>]<<end>>
            <<if .Items>>withItems: [<<range .Items>><<.>>, <<end>>]<<end>>
            arguments:
              parameters:
                - name: in
                  value: '<<if .Items>>{{item}}<<end>> <<range $name, $need := $w.NeedsOf .>>
                    <<- if eq $need "parameter">>{{<<$scope>>.<<$name>>.outputs.parameters.digit}}<<end>>
                    <<- if eq $need "global">>{{workflow.outputs.parameters.p-<<$name>>}}<<end>><<end>>'
              artifacts: [<<range $name, $need := $w.NeedsOf .>>
                <<- if eq $need "artifact">>{name: <<$name>>, from: "{{<<$scope>>.<<$name>>.outputs.artifacts.digit}}"}, <<end>>
                <<- if eq $need "global">>{name: <<$name>>, from: "{{workflow.outputs.artifacts.a-<<$name>>}}"}, <<end>><<end>>]
<<- end>>
<<- range .Steps>>
    - name: <<.Name>>-outer
      inputs:
        parameters: [{name: in}]
        artifacts: [<<range $name, $need := $w.NeedsOf .>><<if eq $need "artifact" "global">>{name: <<$name>>}, <<end>><<end>>]
      steps:
        - - name: inner
            template: <<.Name>>
            arguments:
              parameters: [{name: in, value: "{{inputs.parameters.in}}"}]
              artifacts: [<<range $name, $need := $w.NeedsOf .>>
                <<- if eq $need "artifact" "global">>{name: <<$name>>, from: "{{inputs.artifacts.<<$name>>}}"}, <<end>><<end>>]
      outputs:
        parameters: [{name: digit, valueFrom: {parameter: "{{steps.inner.outputs.parameters.digit}}"}}]
        artifacts: [{name: digit, from: "{{steps.inner.outputs.artifacts.digit}}"}]
    - name: <<.Name>>
      inputs:
        parameters: [{name: in}]
        artifacts: [<<range $name, $need := $w.NeedsOf .>>
          <<- if eq $need "artifact" "global">>{name: <<$name>>, path: /tmp/random-in/<<$name>>}, <<end>><<end>>]
      <<if .Has.patch>>podSpecPatch: '{containers: [{name: main, env: [{name: V_PATCH, value: "<<$w.Values.patch>>"}]}]}'<<end>>
      outputs:
        parameters: [{name: digit, valueFrom: {path: /tmp/random-out/digit}<<if not .Items>>, globalName: p-<<.Name>><<end>>}]
        artifacts: [{name: seen, path: /tmp/random-seen}, {name: digit, path: /tmp/random-out<<if not .Items>>, globalName: a-<<.Name>><<end>>}]
      <<if .Has.script>>script<<else>>container<<end>>:
        image: alpine:3.23
        <<if $w.Mounts .>>volumeMounts: [{name: work, mountPath: /tmp/random-work}]<<end>>
        env:
          - {name: V_IN, value: "{{inputs.parameters.in}} <<.Version>><<if .Has.parameter>> {{workflow.parameters.p}}<<end>>"}
          <<if .Has.configMap>>- {name: V_CONFIG, valueFrom: {configMapKeyRef: {name: c, key: read}}}<<end>>
          <<if .Has.secret>>- {name: V_SECRET, valueFrom: {secretKeyRef: {name: s, key: read}}}<<end>>
        <<if .Has.script>>command: [sh]
        source: |<<else>>command: [sh, -c]
        args:
         - |<<end>>
          echo ran <<.Name>> # <<.Comment>>
          mkdir -p /tmp/random-out
          { env | grep ^V_ | sort; cat /tmp/random-in/*/digit /tmp/random-work/* 2> /dev/null; } > /tmp/random-seen
          sha256sum < /tmp/random-seen | cut -c 1 | tr 0-9a-f 0101010101010101 > /tmp/random-out/digit
          <<if $w.Mounts .>>sha256sum < /tmp/random-seen > /tmp/random-work/<<.Name>><<end>>
          <<if .Has.failure>>exit 7<<end>>
<<- end>>
`))
