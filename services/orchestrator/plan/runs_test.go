package plan

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
	"github.com/landfall-workflows/landfall/services/orchestrator/simulation"
)

// The engine runs the workflow of each of its own stories several times, with outputs and failures drawn at random.
func TestNoRunContradictsThePlan(t *testing.T) {
	stories, _ := filepath.Glob("../internal/engine/testdata/*.txtar")
	compared := 0
	for _, file := range append(stories, "testdata/unknowns.txtar") {
		t.Run(filepath.Base(file), func(t *testing.T) {
			workflow := workflowIn(t, file)
			made, problems := makePlan(t, workflow)
			if made == nil && slices.Contains(stories, file) {
				return // It needs the story's stored templates or config.
			} else if made == nil {
				t.Fatal(problems)
			}
			for seed := range uint64(8) {
				compared += compare(t, made, runAtRandom(t, workflow, seed), seed)
			}
		})
	}
	if compared < 1000 {
		t.Errorf("only %d nodes were compared", compared)
	}
}

func workflowIn(t *testing.T, file string) *spec.Workflow {
	archive, err := txtar.ParseFile(file)
	if err != nil {
		t.Fatal(err)
	}
	text, _, _ := strings.Cut(string(archive.Files[0].Data), "\n---\n")
	return load(t, text)
}

func load(t testing.TB, text string) *spec.Workflow {
	documents, problems := spec.Load("", []byte("apiVersion: argoproj.io/v1alpha1\nkind: Workflow\n"+text))
	if problems.Refuse() {
		t.Fatal(problems)
	}
	workflow := documents[0].Workflow
	workflow.Name, workflow.GenerateName, workflow.Namespace = "", "wf-", "default"
	return workflow
}

func makePlan(t testing.TB, workflow *spec.Workflow) (*Plan, spec.Problems) {
	made, problems, err := Make(t.Context(), Options{
		Run: simulation.Options{Workflow: workflow, Start: time.Unix(1, 0), ConfigMaps: func(string, *podmanagerv1.ConfigMapKey) *podmanagerv1.Answer { return nil }},
		Pod: func(step *Step, launch *podmanagerv1.Launch) error {
			step.Containers = []Container{{Command: []Text{Text(commandOf(launch))}}}
			return nil
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	return made, problems
}

func commandOf(launch *podmanagerv1.Launch) string {
	var pod corev1.Pod
	_ = json.Unmarshal(launch.Pod, &pod)
	main := pod.Spec.Containers[0]
	return strings.Join(slices.Concat([]string{main.Image}, main.Command, main.Args, []string{string(launch.Tasks[0].Script)}), " ")
}

type realRun struct {
	*simulation.Run

	commands map[string]string
}

// runAtRandom fails steps only for an odd seed. It leaves a run that would go on for long unfinished.
func runAtRandom(t *testing.T, workflow *spec.Workflow, seed uint64) realRun {
	random := rand.New(rand.NewPCG(seed, 0))
	draw := func() string { return []string{"heads", "tails", "heads", "2", "true", `["x", "y"]`}[random.IntN(6)] }
	simulated, _ := simulation.New(t.Context(), simulation.Options{
		Workflow: workflow, Start: time.Unix(2e9, 0),
		ConfigMaps: func(_ string, key *podmanagerv1.ConfigMapKey) *podmanagerv1.Answer {
			if key.KeyAnnotation != "" {
				return &podmanagerv1.Answer{Kind: &podmanagerv1.Answer_Absent{}}
			}
			return &podmanagerv1.Answer{Kind: &podmanagerv1.Answer_Value{Value: draw()}}
		},
	})
	run := realRun{simulated, map[string]string{}}
	err := run.AdvanceTo(t.Context(), run.Now())
	for round := 0; err == nil && !run.Ended() && round < 100 && len(run.commands) < 300; round++ {
		orders := run.Orders()
		for _, order := range orders {
			if launch := order.GetLaunch(); launch != nil && err == nil {
				run.commands[run.NodeOf(launch.AttemptId).Node.Id] = commandOf(launch)
				ending := &orchestratorv1.Ending{Outputs: &landfallv1.Values{Result: new(draw()), ExitCode: new(int64(0)), Artifacts: launch.OutputArtifacts}}
				for _, file := range launch.Tasks[0].OutputParameters {
					ending.Outputs.Parameters = append(ending.Outputs.Parameters, &landfallv1.Parameter{Name: file.Name, Value: draw()})
				}
				if seed%2 == 1 && random.IntN(3) == 0 {
					ending.Cause, ending.Outputs.ExitCode = landfallv1.Cause_CAUSE_EXIT_CODE, new(int64(1))
				}
				err = run.End(t.Context(), launch, ending)
			}
		}
		if len(orders) == 0 {
			_ = run.Resume(t.Context()) // It is refused if an output must be supplied.
			err = run.AdvanceTo(t.Context(), run.WakeAt())
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return run
}

// pattern matches whatever a text may turn out to be.
func pattern(text Text) string {
	return "(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(expression.ReplaceUnknown(string(text), func(string) string { return "\x00" })), "\x00", ".*")
}

func agrees(planned Text, actual string) bool {
	return regexp.MustCompile(pattern(planned) + "$").MatchString(actual)
}

// compare returns how many nodes it has compared.
func compare(t *testing.T, made *Plan, run realRun, seed uint64) (compared int) {
	steps, reached, allWell := map[string]*Step{}, map[*Step]bool{}, run.Workflow().Phase == status.Succeeded
	for _, record := range run.Nodes() {
		n, parent := record.Node, run.Node(record.Node.ParentId).GetNode()
		allWell = allWell && !status.EndedBadly(n.Phase) && !n.Memoization.GetHit()
		outer := steps[n.ParentId]
		if parent != nil && (outer == nil || n.Type == tree.Container) {
			continue // It is inside a step that the plan does not expand.
		}
		if n.Type == tree.StepGroup || n.Type == tree.TaskGroup || parent.GetType() == tree.Retry && n.Hook == "" {
			steps[n.Id] = outer
		} else if steps[n.Id] = find(made, outer, record); steps[n.Id] == nil {
			if outer == nil || n.Hook != "" || outer.Problem == "" && len(outer.Notes) == 0 {
				t.Errorf("seed %d: the plan lacks %s", seed, n.Name)
			}
			continue
		}
		if n.Type != tree.StepGroup && n.Type != tree.TaskGroup {
			compared, reached[steps[n.Id]] = compared+1, true
			if message := contradiction(steps[n.Id], n, run.commands[n.Id]); message != "" {
				t.Errorf("seed %d: %s %s", seed, n.Name, message)
			}
		}
	}
	if allWell {
		checkCertain(t, append([]*Step{made.Entrypoint}, made.Hooks...), reached)
	}
	return compared
}

// checkCertain is for a run in which nothing has failed.
func checkCertain(t *testing.T, steps []*Step, reached map[*Step]bool) {
	for _, step := range steps {
		if step.Conditional() {
			continue
		}
		if step.Problem != "" || !reached[step] && step.Kind != KindLoop {
			t.Errorf("all went well, but %s was not reached, or has the problem %q", step.Path(), step.Problem)
		}
		checkCertain(t, slices.Concat(step.Steps, step.Hooks), reached)
	}
}

func find(made *Plan, outer *Step, record *orchestratorv1.NodeRecord) *Step {
	candidates, hooks := []*Step{made.Entrypoint}, made.Hooks
	if outer != nil {
		candidates, hooks = outer.Steps, outer.Hooks
	}
	name := record.Step
	if hook := record.Node.Hook; hook != "" {
		candidates, name = hooks, strings.Replace("hooks."+hook, "hooks.exit", "onExit", 1)
	}
	for _, step := range candidates {
		if name == "" || agrees(step.Name, name) {
			if step != nil && step.Kind == KindLoop && record.Item != nil {
				return step.Steps[*record.Item]
			}
			return step
		}
	}
	return nil
}

func contradiction(step *Step, n *landfallv1.Node, command string) string {
	switch {
	case step.Skipped != "" && n.Phase != status.Skipped && n.Phase != status.Omitted:
		return "is " + status.Name(n.Phase) + ", but the plan skips it"
	case n.Phase == status.Skipped && step.Skipped == "" && step.When == "" && step.ForEach == "":
		return "was skipped, but has no condition in the plan"
	case command != "" && len(step.Containers) > 0 && !agrees(step.Containers[0].Command[0], command):
		return fmt.Sprintf("ran %q, and not %q", command, step.Containers[0].Command[0])
	}
	for i, input := range n.Inputs.GetParameters() {
		if n.Type != tree.Retry && i < len(step.Parameters) && !agrees(step.Parameters[i].Value, input.Value) {
			return fmt.Sprintf("got %s = %q, and not %q", input.Name, input.Value, step.Parameters[i].Value)
		}
	}
	return ""
}
