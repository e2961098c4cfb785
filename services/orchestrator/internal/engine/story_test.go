package engine_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/landfall-workflows/landfall/pkg/api/explain"
	"github.com/landfall-workflows/landfall/pkg/argo/nodeselector"
	"github.com/landfall-workflows/landfall/pkg/language/definition"
	"github.com/landfall-workflows/landfall/pkg/language/overrides"
	"github.com/landfall-workflows/landfall/pkg/spec"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
)

// doAsUser carries out the commands of a story that are requests of a user's, or changes outside the run.
func (s *story) doAsUser(words []string) {
	switch words[0] {
	case "stop", "terminate":
		s.reconcile(engine.Shutdown{Strategy: landfallv1.Shutdown(landfallv1.Shutdown_value["SHUTDOWN_"+strings.ToUpper(words[0])])})
	case "suspend":
		s.command((*engine.Run).Suspend)
	case "resume":
		s.command(func(run *engine.Run, now time.Time) (engine.Changes, error) {
			return run.Resume(now, s.selector(words[1:]))
		})
	case "set": // set SELECTOR NAME=VALUE, or set SELECTOR PHASE
		setting := engine.NodeUpdate{Selector: s.selector(words[1:2]), Phase: landfallv1.Phase(landfallv1.Phase_value["PHASE_"+strings.ToUpper(words[2])])}
		if name, value, found := strings.Cut(words[2], "="); found {
			setting.Outputs = []*landfallv1.Parameter{{Name: name, Value: value}}
		}
		s.command(func(run *engine.Run, now time.Time) (engine.Changes, error) { return run.SetNodes(now, setting) })
	case "retry":
		var restart *nodeselector.Selector
		if len(words) > 1 {
			restart = new(s.selector(words[1:]))
		}
		s.run = nil
		s.command(func(run *engine.Run, now time.Time) (engine.Changes, error) { return run.Retry(now, restart) })
	case "resubmit":
		s.resubmit(words[1], words[2:])
	case "forget": // what the first release did not store
		for _, record := range s.nodes {
			record.Fingerprint = nil
		}
	case "why":
		for _, n := range explain.RootCauses(s.sortedNodes()) {
			s.say("root cause: %s", n.Name)
		}
	case "parameter":
		overrides.SetParameter(&s.resolved.Spec().Arguments, words[1], words[2])
	case "configmap":
		s.configMaps[words[1]] = strings.Join(words[2:], " ")
	case "delay":
		s.delay = strings.Join(words[1:], " ")
	default:
		s.t.Fatalf("unknown command %q", words[0])
	}
}

// resubmit starts a memoized successor. A change is NAME=VALUE for a parameter, OLD>NEW for an edit of the
// templates, or "unchecked" for results as the first release stored it.
func (s *story) resubmit(name string, changes []string) {
	earlier := s.record.Workflow.Name
	reusable := s.catchUp(nil).Reusable()
	s.resolved.Inherited, s.resolved.InheritedValues = reusable.Steps, reusable.LargeValues
	for _, change := range changes {
		if parameter, value, found := strings.Cut(change, "="); found {
			overrides.SetParameter(&s.resolved.Spec().Arguments, parameter, value)
		} else if old, edited, found := strings.Cut(change, ">"); found {
			document, err := json.Marshal(s.resolved)
			s.resolved = &definition.Resolved{}
			if err := cmp.Or(err, json.Unmarshal(bytes.ReplaceAll(document, []byte(old), []byte(edited)), s.resolved)); err != nil {
				s.t.Fatal(err)
			}
		} else {
			for step := range s.resolved.Inherited {
				s.resolved.Inherited[step] = json.RawMessage(`{"result": "stale", "exitCode": "0"}`)
			}
		}
	}
	s.reset()
	w := s.record.Workflow
	s.run, w.Name, w.Uid, w.Labels = nil, name, name+"-uid", map[string]string{spec.LabelResubmittedFrom: earlier}
	s.reconcile()
}

func (s *story) selector(words []string) nodeselector.Selector {
	selector, err := nodeselector.Parse(strings.Join(words, ","))
	if err != nil {
		s.t.Fatal(err)
	}
	return selector
}

func (s *story) reconcile(events ...engine.Event) {
	s.command(func(run *engine.Run, now time.Time) (engine.Changes, error) { return run.Apply(now, events...), nil })
}

// command reconciles once, and once more for each answer or grant that follows.
func (s *story) command(command func(*engine.Run, time.Time) (engine.Changes, error)) {
	if s.restore {
		s.run = nil
	}
	s.run = s.catchUp(s.run)
	changes, err := command(s.run, s.now)
	if err != nil {
		s.say("refused: %v", err)
		return
	}
	s.commit(changes)
	s.tellChanges(changes)
	if len(s.Inbox) > 0 {
		event := s.Inbox[0]
		s.Inbox = s.Inbox[1:]
		s.reconcile(event)
	}
}

func (s *story) tellChanges(changes engine.Changes) {
	for _, request := range changes.Lookups {
		if wanted := request.Question.GetCluster().GetProvision(); wanted != nil {
			// A long wait repeats the question many times.
			if line := fmt.Sprintf("provision %s %s", wanted.VolumeClaims, wanted.DisruptionBudget); !strings.HasSuffix(s.told.String(), line+"\n") {
				s.say("%s", line)
			}
		}
	}
	for _, order := range changes.Orders {
		s.tellOrder(order)
	}
	for _, sample := range changes.Samples {
		s.say("metric %s%v = %v, live: %v", sample.Name, sample.Labels, sample.Value, sample.Live)
	}
	if workflow := changes.Run.GetWorkflow(); changes.Ended {
		s.say("workflow %s%s%s", word(workflow.Phase), reason(workflow.Cause, workflow.Message), values(s.record.Outputs))
		for _, warning := range workflow.Warnings {
			s.say("warning: %s", warning)
		}
	}
	if changes.Expired {
		s.say("expired at +%s", s.now.Sub(epoch))
	}
}

func (s *story) tellOrder(order *podmanagerv1.Order) {
	switch a := s.deliver(order); {
	case order.GetLaunch() != nil:
		s.say("launch %s: %q", a.node(), a.argv())
		for _, artifact := range slices.Concat(a.InputArtifacts, a.OutputArtifacts, slices.Collect(maps.Values(a.LogArtifacts))) {
			s.say("  %s", artifact.Definition)
		}
		if a.Action != nil {
			s.say("  %s", a.Action)
		}
	case order.GetStop() != nil:
		s.say("stop %s: %s", a.node(), order.GetStop().Message)
	case order.GetRelease().GetDeletion() != nil:
		s.say("delete the pod %s%s", a.pod.Name, reason(0, order.GetRelease().Deletion.Selector))
	case order.GetEndRun() != nil:
		s.say("end the run, deleting claims: %v, and %d pods", order.GetEndRun().DeleteVolumeClaims, len(order.GetEndRun().AttemptIds))
	}
}
