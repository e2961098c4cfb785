// Package workflowtest runs one test of a *.test.yaml file: it plays the workflow on the real engine and a
// virtual clock, and compares what happened with what the test expects.
//
// A mocked pod ends by the real rules of the executor, the pod-manager and the collector, none of which is
// restated here. A step that may really run goes to a pod-manager and a collector that are started for the test.
package workflowtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/manifest"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/server"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/server/config"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/testfile"
	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/simulation"
	"github.com/landfall-workflows/landfall/services/podmanager"
)

// Runner holds what all tests share.
type Runner struct {
	Console cli.Console
	// Local is for the steps that really run.
	Local server.LocalOptions
	// Config is that of Local.ConfigFile.
	Config config.File
	// Timeout bounds the real time that one test takes.
	Timeout time.Duration
}

// Result is what came of a test.
type Result struct {
	// Problems are those of the workflow's files. If they refuse it, it did not start.
	Problems spec.Problems
	Failures []Failure
	// Run is the workflow as it ended or was given up, at the virtual time Now. It is nil if it did not start.
	Run *client.Run
	Now time.Time
	// Notes may explain a failure: the logs of real steps that failed, and the outputs that mocks left out.
	Notes []string
	// Reached has each step that the workflow's files declare, and whether it ran.
	Reached map[Place]bool
}

// Passed reports whether the workflow did all that the test expects.
func (r *Result) Passed() bool { return len(r.Failures) == 0 && !r.Problems.Refuse() }

// Failure is one way in which a test failed.
type Failure struct {
	// Line is in the test's file.
	Line    int
	Message string
	// Expected and Got are empty unless it is of an assertion.
	Expected, Got string
}

// trial is one test while it runs.
type trial struct {
	*Runner

	file   *testfile.File
	test   *testfile.Test
	result *Result

	bundle    *manifest.Bundle
	outline   *outline
	options   simulation.Options
	run       *simulation.Run
	steps     *Steps
	rules     rules
	clock     clock
	artifacts artifactStore
	real      realPods
	// pods has the open attempts, and launches the last launch of each node.
	pods     map[string]pod
	launches map[string]*podmanagerv1.Launch
	// realEndings has the last snapshot of each node that really ran, for a replay.
	realEndings map[string]*orchestratorv1.AttemptSnapshot
	// slow is nil unless this is a replay. It has the names of the nodes whose events come last at each instant.
	slow map[string]bool
	// pending are the fields of the test's requests, such as stopAfter, that have yet to be made.
	pending map[string]bool
}

func (r *Runner) newTrial(file *testfile.File, test *testfile.Test) *trial {
	t := &trial{
		Runner: r, file: file, test: test, result: &Result{}, pods: map[string]pod{}, launches: map[string]*podmanagerv1.Launch{},
		realEndings: map[string]*orchestratorv1.AttemptSnapshot{}, pending: map[string]bool{},
	}
	t.artifacts = artifactStore{file: file, real: &t.real}
	return t
}

// Run runs a test. An error is no fault of the test's or the workflow's.
func (r *Runner) Run(ctx context.Context, file *testfile.File, test *testfile.Test) (_ *Result, err error) {
	t := r.newTrial(file, test)
	defer func() { err = errors.Join(err, t.real.close(), t.artifacts.close()) }()
	if t.load(); !t.result.Passed() {
		return t.result, nil
	}
	if t.admit(ctx); t.run == nil {
		return t.result, nil
	}
	playing, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	switch err := t.play(playing); {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case playing.Err() != nil:
		t.fail(test.Field, "the workflow had not ended after %s of real time (--timeout)%s", r.Timeout, t.waits())
	case err != nil:
		return nil, err
	}
	t.conclude(ctx)
	return t.result, nil
}

func (t *trial) fail(field, format string, args ...any) {
	t.result.Failures = append(t.result.Failures, Failure{Line: t.file.Line(field), Message: fmt.Sprintf(format, args...)})
}

func (t *trial) problem(field, message, fix string) spec.Problem {
	return spec.Problem{File: t.file.Name(), Line: t.file.Line(field), Field: field, Message: message, Fix: fix}
}

func (t *trial) refuse(field, message, fix string) {
	t.result.Problems = append(t.result.Problems, t.problem(field, message, fix))
}

// load reads the workflow's files afresh, since the test changes what they hold.
func (t *trial) load() {
	options := manifest.BundleOptions{
		Command: "a test", Name: t.file.Workflow, HasDefaults: t.Config.WorkflowDefaults != nil,
		Submit: &landfallv1.SubmitOptions{Entrypoint: t.test.Entrypoint, Parameters: parametersOf(t.test.Parameters)},
	}
	for _, name := range slices.Sorted(maps.Keys(t.test.Artifacts)) {
		path, err := t.artifacts.place(t.test.Artifacts[name])
		if err != nil {
			t.refuse(t.test.Field+".artifacts."+name, err.Error(), "")
			return
		}
		options.Artifacts = append(options.Artifacts, name+"="+path)
	}
	paths, problems := t.file.Sources()
	if t.result.Problems = problems; problems.Refuse() {
		return
	}
	t.bundle, t.result.Problems = manifest.ReadBundle(t.Console, paths, options)
	for i, problem := range t.result.Problems {
		if pair, found := strings.CutPrefix(problem.File, "--artifact "); found {
			name, _, _ := strings.Cut(pair, "=")
			t.result.Problems[i] = t.problem(t.test.Field+".artifacts."+name, problem.Message, "")
		} else if t.test.Entrypoint != "" && strings.HasSuffix(problem.Field, ".entrypoint") {
			t.result.Problems[i] = t.problem(t.test.Field+".entrypoint", problem.Message, problem.Fix)
		}
	}
	switch {
	case t.result.Problems.Refuse():
	case t.bundle == nil && t.file.Workflow != "":
		t.refuse("workflow", fmt.Sprintf("the files have no Workflow, CronWorkflow or template named %.80q", t.file.Workflow), "")
	case t.bundle == nil:
		t.refuse("files", "the files have no Workflow, CronWorkflow or WorkflowTemplate", "")
	default:
		t.complete(t.bundle.Workflow.Workflow)
	}
}

func parametersOf(values map[string]testfile.Value) (parameters []*landfallv1.Parameter) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		parameters = append(parameters, &landfallv1.Parameter{Name: name, Value: string(values[name])})
	}
	return parameters
}

// complete gives the workflow and its ConfigMaps what else the test says of them.
func (t *trial) complete(workflow *spec.Workflow) {
	if cron := t.bundle.Workflow.Document.CronWorkflow; cron != nil {
		workflow.Name = fmt.Sprintf("%s-%d", cron.Name, t.test.Start().Unix())
		workflow.Annotations[spec.AnnotationScheduledTime] = t.test.Start().UTC().Format(time.RFC3339)
	}
	workflow.UID = ""
	if slices.ContainsFunc(slices.Concat(t.file.Mocks, t.test.Mocks), func(m testfile.Mock) bool { return m.Run }) {
		workflow.UID = types.UID(uuid.NewString()) // Its attempts must not be taken for those of another test on this machine.
	}
	for _, given := range workflow.Spec.Arguments.Artifacts {
		if content, found := t.test.Artifacts[given.Name]; found {
			t.artifacts.add(given.ArtifactLocation, &storedArtifact{content: &content})
		}
	}
	for name, values := range t.test.ConfigMaps {
		configMap := corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"workflows.argoproj.io/configmap-type": "Parameter"}}}
		for _, declared := range t.bundle.ConfigMaps {
			if declared.Name == name && cmp.Or(declared.Namespace, workflow.Namespace) == workflow.Namespace {
				configMap = declared
			}
		}
		if configMap.Data == nil {
			configMap.Data = map[string]string{}
		}
		for key, value := range values {
			configMap.Data[key] = string(value)
		}
		t.bundle.ConfigMaps = append(t.bundle.ConfigMaps, configMap) // The last counts.
	}
}

// admit leaves no run if the workflow is refused.
func (t *trial) admit(ctx context.Context) {
	workflow := t.bundle.Workflow.Workflow
	t.options = simulation.Options{
		Workflow: workflow, ConfigMaps: podmanager.ConfigMapAnswers(t.bundle.ConfigMaps), Semaphores: t.test.Semaphores,
		Provision: func(question *podmanagerv1.Question) { t.real.provision = question }, Config: t.Config.OrchestratorConfig, Start: t.test.Start(),
	}
	t.bundle.Templates = slices.DeleteFunc(t.bundle.Templates, func(stored *manifest.Submission) bool {
		return cmp.Or(stored.Workflow.Namespace, workflow.Namespace) != workflow.Namespace
	})
	for _, stored := range t.bundle.Templates {
		t.options.Templates = append(t.options.Templates, stored.Workflow)
	}
	run, problems := simulation.New(ctx, t.options)
	if run != nil {
		t.outline = newOutline(t.bundle, run.Definition().Spec())
		t.rules = t.newRules()
		t.checkParameters(run)
		if t.stubComposites() {
			run, problems = simulation.New(ctx, t.options)
		}
	}
	if run == nil {
		t.result.Problems = append(t.result.Problems, t.bundle.Workflow.Document.Locate(problems)...)
	} else if t.result.Passed() {
		t.run, t.steps = run, NewSteps(run.Workflow().GetName())
	}
}

// checkParameters refuses one that would change nothing, where a submission only gets a warning.
func (t *trial) checkParameters(run *simulation.Run) {
	for _, name := range slices.Sorted(maps.Keys(t.test.Parameters)) {
		for _, unused := range run.Definition().UnusedParameters([]string{name}) {
			t.result.Problems = slices.DeleteFunc(t.result.Problems, func(p spec.Problem) bool { return p.Message == unused.Message })
			if !t.outline.parameters[name] {
				t.refuse(t.test.Field+".parameters."+name, unused.Message, unused.Fix)
			}
		}
	}
}

// conclude judges a workflow that has ended, or has been given up.
func (t *trial) conclude(ctx context.Context) {
	t.indexSteps()
	ended, failures := t.result.Passed(), t.result.Failures
	t.result.Failures = nil
	t.checkNames() // A misspelt name is the likely reason for any other failure, so it comes first.
	t.result.Failures = append(t.result.Failures, failures...)
	if ended {
		t.checkUse()
		t.checkExpectations(ctx)
	}
	t.result.Now, t.result.Reached = t.run.Now(), t.outline.reached(t.steps.All)
	t.result.Run = &client.Run{Workflow: t.run.Workflow(), Nodes: client.Nodes{}, Outputs: t.run.Outputs()}
	for _, record := range t.run.Nodes() {
		t.result.Run.Nodes[record.Node.Id] = record.Node
	}
}
