// Package recording makes a test out of a real run: mocks that end each step as it ended, and expectations that
// the workflow does the same again. It does no I/O, and keeps Secrets' values out of the test.
package recording

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/testfile"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/workflowtest"
	"github.com/landfall-workflows/landfall/pkg/argo/nodeselector"
	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Options say what to record.
type Options struct {
	// Run has ended.
	Run *client.Run
	// Entrypoint is that of the workflow's files.
	Entrypoint string
	// Secrets are the values that are known to be secret.
	Secrets []string
	// PassedEnv says that every step was given variables of the user's, which may be as secret.
	PassedEnv bool
	// KeepOutputs trusts that steps which can read a Secret have put none in their outputs.
	KeepOutputs bool
	// Replay runs the one test of a file.
	Replay func(*testfile.File) (*workflowtest.Result, error)
}

// Recording is a test of a run.
type Recording struct {
	File *testfile.File
	// Result is that of its replay. It fails if the workflow's files do not do again what the run did.
	Result *workflowtest.Result
	// Redacted counts the values that the test has stand-ins for.
	Redacted int
}

// recorder holds one run, as its steps.
type recorder struct {
	Options

	workflow  spec.Workflow
	templates map[string]*spec.Template
	steps     []*workflowtest.Step
	// groups are the steps that differ only in their items and in the tries around them, oldest first.
	groups   []*group
	redactor *redactor
	// members are the containers of each pod that has a container set.
	members map[string][]*landfallv1.Node
	// expected has the step of each expectation, or nil for one of a whole group.
	expected []*workflowtest.Step
	// precision is how closely durations are recorded.
	precision time.Duration
}

type group struct {
	testfile.Selector

	steps []*workflowtest.Step
}

// Record gives a test that has been replayed.
func Record(options Options) (recording Recording, err error) {
	r := &recorder{Options: options, steps: stepsOf(options.Run), members: map[string][]*landfallv1.Node{}}
	if err := r.readTemplates(); err != nil {
		return recording, fmt.Errorf("read the workflow's manifest: %w", err)
	}
	r.groupSteps()
	r.redactor, r.precision = newRedactor(r.Secrets, encode(r.templates)), time.Second
	r.distrust(nil)
	for {
		recording.File = r.file()
		recording.Redacted = len(r.redactor.standIns)
		if recording.Result, err = r.Replay(recording.File); err != nil || recording.Result.Run == nil {
			return recording, err
		}
		switch replay := byPath(recording.Result.Run); {
		case r.distrust(replay):
		case recording.Result.Passed():
			r.expectValues(&recording.File.Tests[0].Expect, replay, recording.Result.Run.Outputs)
			recording.Result, err = r.Replay(recording.File)
			return recording, err
		case r.precision == time.Second: // Whole seconds read better, but the run may have raced with a timer.
			r.precision = time.Millisecond
		default:
			return recording, nil
		}
	}
}

func byPath(run *client.Run) map[string]*workflowtest.Step {
	steps := map[string]*workflowtest.Step{}
	for _, s := range stepsOf(run) {
		steps[spell(s.Path, true)] = s
	}
	return steps
}

// Workflow gives a run's manifest with all that was merged into it, and without what the server or a submitter added.
func Workflow(run *client.Run) (workflow spec.Workflow, err error) {
	var stored spec.Workflow
	if err = json.Unmarshal([]byte(run.Manifest), &stored); err == nil && run.MergedSpec != "" {
		stored.Spec = spec.WorkflowSpec{}
		err = json.Unmarshal([]byte(run.MergedSpec), &stored.Spec)
		stored.Spec.WorkflowTemplateRef = nil
	}
	workflow = spec.Workflow{TypeMeta: stored.TypeMeta, Spec: stored.Spec}
	workflow.Name, workflow.Namespace, workflow.Annotations = stored.Name, stored.Namespace, stored.Annotations
	workflow.Labels, workflow.Spec.Shutdown = spec.WithoutIdentity(stored.Labels), ""
	return workflow, err
}

func templateKey(source *landfallv1.TemplateRevision, name string) string {
	return fmt.Sprint(source.GetClusterScope(), "/", source.GetName(), "/", name)
}

func (r *recorder) readTemplates() (err error) {
	r.workflow, err = Workflow(r.Run)
	r.templates = map[string]*spec.Template{}
	for i, template := range r.workflow.Spec.Templates {
		r.templates[templateKey(nil, template.Name)] = &r.workflow.Spec.Templates[i]
	}
	for _, called := range r.Run.CalledTemplates {
		template := &spec.Template{}
		err = errors.Join(err, json.Unmarshal([]byte(called.GetDefinition()), template))
		r.templates[templateKey(called.GetSource(), called.GetName())] = template
	}
	return err
}

// templateOf returns an empty template if the step has none.
func (r *recorder) templateOf(s *workflowtest.Step) *spec.Template {
	for _, source := range []*landfallv1.TemplateRevision{s.TemplateSource, nil} {
		if template := r.templates[templateKey(source, s.TemplateName)]; template != nil {
			return template
		}
	}
	if s.Around != nil {
		for step := range r.templateOf(s.Around).Calls() {
			if step.Name == s.Path[len(s.Path)-1].Name && step.Inline != nil {
				return step.Inline
			}
		}
	}
	return &spec.Template{}
}

func stepsOf(run *client.Run) []*workflowtest.Step {
	steps := workflowtest.NewSteps(run.Workflow.GetName())
	for _, n := range run.Nodes.InOrder() {
		steps.Add(n)
	}
	return steps.All
}

// groupSteps gives each group the shortest of two names that means no other: its step's own, or its whole path.
func (r *recorder) groupSteps() {
	byName, namesakes, callers := map[string]*group{}, map[string]int{}, map[string]int{}
	for _, s := range r.steps {
		if s.Type == landfallv1.NodeType_NODE_TYPE_CONTAINER {
			r.members[s.ParentId] = append(r.members[s.ParentId], s.Node)
		}
		name := spell(s.Path, false)
		if byName[name] == nil {
			byName[name] = &group{Selector: testfile.Selector{Step: name}}
			r.groups = append(r.groups, byName[name])
			namesakes[s.Path[len(s.Path)-1].Name]++
			if s.Type != landfallv1.NodeType_NODE_TYPE_CONTAINER {
				callers[s.Template]++
			}
		}
		byName[name].steps = append(byName[name].steps, s)
	}
	for _, g := range r.groups {
		switch s := g.steps[0]; {
		case len(s.Path) == 1 && callers[s.Template] == 1:
			g.Selector = testfile.Selector{Template: s.Template}
		case len(s.Path) > 1 && namesakes[s.Path[len(s.Path)-1].Name] == 1:
			g.Step = s.Path[len(s.Path)-1].Name
		}
	}
}

// spell writes a whole path, with the numbers of its items and tries or without. An item's value may be secret.
func spell(path nodeselector.Path, numbered bool) string {
	plain := make(nodeselector.Path, len(path))
	for i, element := range path {
		if i > 0 {
			plain[i].Name = element.Name
		}
		for _, which := range element.Which {
			if index, _, _ := strings.Cut(which, ":"); numbered {
				plain[i].Which = append(plain[i].Which, index)
			}
		}
	}
	if text := workflowtest.Spell(plain); text != "" {
		return text
	}
	return "."
}

// only picks one step of a group.
func (g *group) only(s *workflowtest.Step) testfile.Selector {
	if len(g.steps) == 1 {
		return g.Selector
	}
	name := spell(s.Path, true)
	if last := name[strings.LastIndex(name, ".")+1:]; !strings.HasPrefix(g.Step, ".") && strings.Count(name, "(") == strings.Count(last, "(") {
		name = last
	}
	return testfile.Selector{Step: name}
}

func (r *recorder) file() *testfile.File {
	w := r.Run.Workflow
	test := testfile.Test{Name: "does what " + w.GetName() + " did", Parameters: map[string]testfile.Value{}, Artifacts: map[string]testfile.Content{}}
	start := w.GetCreatedAt().AsTime()
	if scheduled, err := time.Parse(time.RFC3339, w.GetAnnotations()[spec.AnnotationScheduledTime]); err == nil {
		start = scheduled
	}
	test.StartTime = &testfile.Time{Time: start.Truncate(time.Second)}
	if r.workflow.Spec.Entrypoint != r.Entrypoint {
		test.Entrypoint = r.workflow.Spec.Entrypoint
	}
	for _, parameter := range r.workflow.Spec.Arguments.Parameters {
		if parameter.Value != nil {
			test.Parameters[parameter.Name] = testfile.Value(r.redactor.known(string(*parameter.Value)))
		}
	}
	for _, artifact := range r.workflow.Spec.Arguments.Artifacts {
		if artifact.Stored != nil {
			test.Artifacts[artifact.Name] = placeholder()
		}
	}
	file := &testfile.File{}
	for _, g := range r.groups {
		file.Mocks = append(file.Mocks, r.mocks(g)...)
		test.Approvals = append(test.Approvals, r.approvals(g)...)
	}
	r.addRequests(&test)
	test.Expect = r.expectPhases()
	file.Tests = []testfile.Test{test}
	return file
}
