package engine_test

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	"sigs.k8s.io/yaml"

	"github.com/landfall-workflows/landfall/pkg/language/definition"
	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
)

var rewrite = flag.Bool("rewrite", false, "write what the engine does into the scenarios")

// TestScenarios plays each file in testdata: a workflow, and a story in which the lines that start
// with "> " are what happens, and the others are what the engine does about it. A story must come out
// the same when its definition has been stored, and the run is restored from its records before every reconciliation.
func TestScenarios(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatal("no scenarios", err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			if *rewrite {
				archive.Files[1].Data = []byte(tell(t, archive, false))
				if err := os.WriteFile(path, txtar.Format(archive), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			for _, restore := range []bool{false, true} {
				if diff := gocmp.Diff(string(archive.Files[1].Data), tell(t, archive, restore)); diff != "" {
					t.Errorf("restoring %v: (-want +got)\n%s", restore, diff)
				}
			}
		})
	}
}

type story struct {
	*world

	restore bool
	run     *engine.Run
	told    strings.Builder
}

func tell(t *testing.T, archive *txtar.Archive, restore bool) string {
	t.Helper()
	const head = "apiVersion: argoproj.io/v1alpha1\nkind: Workflow\nmetadata: {name: wf}\n"
	documents, problems := spec.Load("workflow.yaml", append([]byte(head), archive.Files[0].Data...))
	if problems.Refuse() {
		t.Fatal(problems)
	}
	s := &story{world: newWorld(t, documents[0].Workflow, documents[1:]...), restore: restore}
	if restore {
		stored, err := json.Marshal(s.resolved)
		s.resolved = &definition.Resolved{}
		if err := cmp.Or(err, json.Unmarshal(stored, s.resolved)); err != nil {
			t.Fatal(err)
		}
	}
	for line := range strings.Lines(string(archive.Files[1].Data)) {
		if command, found := strings.CutPrefix(line, "> "); found {
			s.told.WriteString(line)
			s.do(strings.Fields(command))
		}
	}
	return s.told.String()
}

func (s *story) say(format string, args ...any) { fmt.Fprintf(&s.told, format+"\n", args...) }

func (s *story) do(words []string) {
	switch words[0] {
	case "start":
		s.reconcile()
	case "run": // finish attempts, oldest first, until none is open
		isOpen := func(a *attempt) bool { return !a.ended }
		for slices.ContainsFunc(s.attempts, isOpen) {
			s.reconcile(s.finish(s.attempts[slices.IndexFunc(s.attempts, isOpen)]))
		}
	case "claim": // After a stop, it is late word of a claim that came first.
		a := s.open(words[1])
		if a.stop.GetIfUnclaimed() {
			a.stop = nil
		}
		s.reconcile(s.claim(a))
	case "finish":
		s.reconcile(s.finish(s.open(words[1])))
	case "block":
		s.reconcile(s.pending(s.open(words[1]), landfallv1.WaitReason_WAIT_REASON_POD_BLOCKED, strings.Join(words[2:], " ")))
	case "lose":
		cause := landfallv1.Cause(landfallv1.Cause_value["CAUSE_"+strings.ToUpper(words[2])])
		s.reconcile(s.end(s.open(words[1]), &orchestratorv1.Ending{Cause: cause, Message: words[2]}))
	case "wait":
		s.pass(words[1])
	case "ready":
		update := s.claim(s.open(words[1]))
		update.Ready, update.PodIp = true, "10.0.0.1"
		s.reconcile(update)
	case "exit": // one container of a set, with a code
		s.reconcile(s.exitContainer(s.open(words[1]), words[2], words[3]))
	case "nodes":
		s.showNodes()
	case "reruns":
		for _, n := range s.sortedNodes() {
			if n.RerunReason != "" || s.nodes[n.Id].Inherited {
				s.say("%s: %s", n.Name, cmp.Or(n.RerunReason, n.Message))
			}
		}
	case "inputs":
		for _, artifact := range s.nodes[words[1]].Node.Inputs.Artifacts {
			s.say("%s", artifact.Definition)
		}
	case "pod":
		s.showPod(s.open(words[1]))
	default:
		s.doAsUser(words)
	}
}

func (s *story) open(node string) *attempt {
	index := slices.IndexFunc(s.attempts, func(a *attempt) bool { return !a.ended && a.node() == node })
	if index < 0 {
		s.t.Fatalf("%s has no open attempt, after:\n%s", node, &s.told)
	}
	return s.attempts[index]
}

// pass lets time go by, with a reconciliation only when the engine has asked for one.
func (s *story) pass(duration string) {
	span, err := time.ParseDuration(duration)
	if err != nil {
		s.t.Fatal(err)
	}
	until := s.now.Add(span)
	for !s.wakeAt.IsZero() && !s.wakeAt.After(until) {
		s.now = s.wakeAt
		s.reconcile()
	}
	s.now = until
}

func (s *story) showNodes() {
	for _, n := range s.sortedNodes() {
		line := fmt.Sprintf("%s %s %s%s%s", n.Name, word(n.Type), word(n.Phase), reason(n.Cause, n.Message), values(n.Outputs))
		if len(n.Attempts) > 1 {
			line += fmt.Sprintf(", %d attempts", len(n.Attempts))
		}
		if n.Daemoned {
			line += ", daemoned"
		}
		if n.Wait != nil {
			line += ", waits for " + word(n.Wait.Reason)
		}
		if n.Wait.GetUntil() != nil {
			line += fmt.Sprintf(" until +%s, when %s", n.Wait.Until.AsTime().Sub(epoch), n.Wait.Next)
		}
		s.say("%s", line)
	}
}

func (s *story) showPod(a *attempt) {
	text, err := yaml.Marshal(a.pod)
	if err != nil {
		s.t.Fatal(err)
	}
	s.say("%spatches: %q", text, a.PodSpecPatches)
}

func reason(cause landfallv1.Cause, message string) string {
	if cause != landfallv1.Cause_CAUSE_UNSPECIFIED {
		return fmt.Sprintf(" [%s] %s", word(cause), message)
	}
	return strings.TrimSuffix(" "+message, " ")
}

func values(outputs *landfallv1.Values) string {
	var text strings.Builder
	if outputs != nil && outputs.Result != nil {
		fmt.Fprintf(&text, " result=%q", *outputs.Result)
	}
	for _, parameter := range outputs.GetParameters() {
		fmt.Fprintf(&text, " %s=%q", parameter.Name, parameter.Value)
	}
	for _, artifact := range outputs.GetArtifacts() {
		fmt.Fprintf(&text, " artifact:%s", artifact.Name)
	}
	return text.String()
}
