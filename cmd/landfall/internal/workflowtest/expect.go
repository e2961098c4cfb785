package workflowtest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/testfile"
	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager"
)

// subject is the workflow or one step, with the part of the test that is about it.
type subject struct {
	*trial

	// name is as in "the workflow" or "step load(0)".
	name, field string
}

// expect fails the test unless what it expects at a field holds.
func (s subject) expect(holds bool, field string, expected, got any) {
	if !holds {
		s.result.Failures = append(s.result.Failures, Failure{
			Line: s.file.Line(s.field + "." + field), Message: s.name + ": " + field, Expected: fmt.Sprint(expected), Got: fmt.Sprint(got),
		})
	}
}

// match compares text, which is nil if there is none.
func (s subject) match(field string, want *testfile.Match, got *string) {
	const most = 2000
	switch {
	case want == nil:
	case got == nil:
		s.expect(false, field, want, "nothing")
	case len(*got) > most:
		s.expect(want.Holds(*got), field, want, fmt.Sprintf("%q and %d more bytes", (*got)[:most], len(*got)-most))
	case want.WantsJSON() && json.Valid([]byte(*got)) && !strings.Contains(*got, "\n"):
		s.expect(want.Holds(*got), field, want, *got)
	default:
		s.expect(want.Holds(*got), field, want, strconv.Quote(*got))
	}
}

// ended is a workflow or a node.
type ended interface {
	GetPhase() landfallv1.Phase
	GetCause() landfallv1.Cause
	GetMessage() string
	GetStartedAt() *timestamppb.Timestamp
	GetFinishedAt() *timestamppb.Timestamp
}

func (t *trial) checkExpectations(ctx context.Context) {
	e := t.test.Expect
	workflow := subject{t, "the workflow", t.test.Field + ".expect"}
	workflow.checkOutcome(ctx, e.Outcome, t.run.Workflow(), t.run.Outputs())
	for i := 1; i < len(e.Order); i++ {
		workflow.checkOrder(ctx, fmt.Sprintf("order[%d]", i), t.parse(testfile.Selector{Step: e.Order[i-1]}), t.parse(testfile.Selector{Step: e.Order[i]}))
	}
	for _, expected := range e.Steps {
		t.checkSteps(ctx, expected)
	}
}

func (s subject) checkOutcome(ctx context.Context, want testfile.Outcome, got ended, outputs *landfallv1.Values) {
	phase, cause := testfile.Phase(got.GetPhase()), testfile.Cause(got.GetCause())
	s.expect(want.Phase == 0 || want.Phase == phase, "phase", want.Phase, strings.TrimSuffix(phase.String()+": "+got.GetMessage(), ": "))
	s.expect(want.Cause == 0 || want.Cause == cause, "cause", want.Cause, cause)
	s.match("message", want.Message, new(got.GetMessage()))
	took := testfile.Duration(got.GetFinishedAt().AsTime().Sub(cmp.Or(got.GetStartedAt(), got.GetFinishedAt()).AsTime()))
	if ran(got.GetPhase()) {
		s.expect(want.Duration == nil || want.Duration.Holds(took), "duration", want.Duration, took)
	} else {
		s.expect(want.Duration == nil, "duration", want.Duration, "nothing (it was "+phase.String()+")")
	}
	if want.Outputs == nil {
		return
	}
	outputs = cmp.Or(outputs, &landfallv1.Values{})
	s.match("outputs.result", want.Outputs.Result, outputs.Result)
	if code := want.Outputs.ExitCode; code != nil && outputs.ExitCode == nil {
		s.expect(false, "outputs.exitCode", *code, "nothing")
	} else if code != nil {
		s.expect(*code == *outputs.ExitCode, "outputs.exitCode", *code, *outputs.ExitCode)
	}
	s.checkValues(ctx, "outputs", want.Outputs.ExpectedValues, outputs.Parameters, outputs.Artifacts)
}

func (s subject) checkValues(ctx context.Context, field string, want testfile.ExpectedValues, parameters []*landfallv1.Parameter, artifacts []*landfallv1.Artifact) {
	values := map[string]string{}
	for _, parameter := range parameters {
		values[parameter.Name] = parameter.Value
	}
	s.matchAll(field+".parameters.", want.Parameters, values)
	var names []string
	for _, artifact := range artifacts {
		names = append(names, artifact.Name)
	}
	for _, key := range slices.Sorted(maps.Keys(want.Artifacts)) {
		name, inside, _ := strings.Cut(key, "/")
		match, at := want.Artifacts[key], field+".artifacts."+key
		if i := slices.Index(names, name); i < 0 {
			s.expect(false, at, match, "nothing ("+suggest(name, names)+")")
		} else if text, err := s.artifacts.read(ctx, artifacts[i], inside); err != nil {
			s.expect(false, at, match, err)
		} else {
			s.match(at, &match, &text)
		}
	}
}

func (s subject) matchAll(prefix string, want map[string]testfile.Match, got map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(want)) {
		if value, found := got[name]; found {
			s.match(prefix+name, new(want[name]), &value)
		} else {
			s.expect(false, prefix+name, want[name], "nothing ("+suggest(name, slices.Collect(maps.Keys(got)))+")")
		}
	}
}

// picked is a step, or one of its tries.
type picked struct {
	*landfallv1.Node

	tries []*landfallv1.Node
}

// pick returns the steps that a selector means, or their tries if it or try names those.
func (t *trial) pick(s selector, try *int) (all []picked) {
	for _, step := range t.steps.candidates(s) {
		if !s.isAbout(step) || s.Template != "" && s.path == nil && step.Type == landfallv1.NodeType_NODE_TYPE_CONTAINER {
			continue
		}
		whole := s.picks(step, step.Path)
		if whole && try == nil {
			all = append(all, picked{step.Node, step.Tries})
			continue
		}
		for i, n := range step.Tries {
			if (try == nil || *try == i) && (whole || s.picks(step, t.steps.PathOf(n))) {
				all = append(all, picked{n, step.Tries[i : i+1]})
			}
		}
	}
	return all
}

func onlyRan(all []picked) []picked {
	return slices.DeleteFunc(slices.Clone(all), func(p picked) bool { return !ran(p.Phase) })
}

func (t *trial) checkSteps(ctx context.Context, want testfile.StepExpect) {
	chosen := t.parse(want.Selector)
	all, group := t.pick(chosen, want.Try), subject{t, "step " + chosen.String(), want.Field}
	if want.Step == "" {
		group.name = chosen.String()
	}
	if chosen.path == nil && ran(landfallv1.Phase(want.Phase)) {
		all = onlyRan(all) // A step that was skipped has not called its template.
	}
	if want.Count != nil {
		group.expect(*want.Count == len(onlyRan(all)), "count", *want.Count, len(onlyRan(all)))
	}
	if len(all) == 0 && (want.Count == nil || want.Phase != 0) && t.names(chosen) {
		if want.Try != nil {
			group.name = fmt.Sprintf("try %d of %s", *want.Try, group.name)
		}
		t.fail(want.Field, `the workflow never came to %s; if it should not, expect "count: 0" and no phase`, group.name)
	}
	for i, name := range want.After {
		group.checkOrder(ctx, fmt.Sprintf("after[%d]", i), t.parse(testfile.Selector{Step: name}), chosen)
	}
	for before := len(t.result.Failures); len(all) > 0 && len(t.result.Failures) < before+maxReports; all = all[1:] {
		subject{t, "step " + t.steps.title(all[0].Node), want.Field}.checkStep(ctx, want, all[0])
	}
}

func (s subject) checkStep(ctx context.Context, want testfile.StepExpect, got picked) {
	last := got.Node
	if len(got.tries) > 0 {
		last = got.tries[len(got.tries)-1]
	}
	s.checkOutcome(ctx, want.Outcome, got, cmp.Or(got.Outputs, last.Outputs))
	if want.Tries != nil {
		s.expect(*want.Tries == len(got.tries), "tries", *want.Tries, len(got.tries))
	}
	launch := s.launches[last.Id]
	if want.Inputs != nil {
		// A launch has the whole locations, but only of those with a path.
		s.checkValues(ctx, "inputs", *want.Inputs, last.Inputs.GetParameters(), slices.Concat(launch.GetInputArtifacts(), last.Inputs.GetArtifacts()))
	}
	action := actionOf(launch)
	var url, body, manifest *string
	if http := action.HTTP; http != nil {
		url, body = &http.URL, &http.Body
	} else if action.Resource != nil {
		manifest = &action.Resource.Manifest
	}
	s.match("url", want.URL, url)
	s.match("body", want.Body, body)
	s.match("manifest", want.Manifest, manifest)
	if cmp.Or(want.Image, want.Command, want.Source) != nil || want.Env != nil {
		s.checkContainer(want.Request, last)
	}
}

// checkContainer goes by the pod as it would be created, with its patches.
func (s subject) checkContainer(want testfile.Request, n *landfallv1.Node) {
	launch, name := s.launches[n.Id], spec.MainContainer
	if n.Type == landfallv1.NodeType_NODE_TYPE_CONTAINER {
		launch, name = s.launches[n.ParentId], n.Name[strings.LastIndex(n.Name, ".")+1:]
	}
	var image, command, source *string
	env := map[string]string{}
	built, _ := podmanager.SimulatePod(launch, s.run.Workflow().Namespace, s.Config.PodManagerConfig) // With an error, it has no tasks.
	for i, task := range built.Tasks {
		if task.Container != name || task.Action {
			continue
		}
		container := built.Pod.Spec.Containers[i]
		words := append(append([]string{}, container.Command...), container.Args...)
		image, command = &container.Image, new(strings.Join(words, " "))
		if want.Command != nil && want.Command.WantsList() {
			*command, want.Command = listOf(words), textList(*want.Command)
		}
		if task.Script != nil {
			source = new(string(task.Script))
		}
		for _, variable := range container.Env {
			if variable.ValueFrom == nil {
				env[variable.Name] = variable.Value
			}
		}
	}
	s.match("image", want.Image, image)
	s.match("command", want.Command, command)
	s.match("source", want.Source, source)
	s.matchAll("env.", want.Env, env)
}

func listOf[T ~string](words []T) string {
	text, _ := expression.JSON(words) // Text always encodes.
	return text
}

// textList makes text of each word of an expected command, so that its numbers need no quotes.
func textList(m testfile.Match) *testfile.Match {
	m.Equals = spec.Item(listOf(m.Words()))
	return &m
}
