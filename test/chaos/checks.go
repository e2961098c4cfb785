package chaos

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/proto"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/pkg/client"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/test/harness"
)

// startsFile gets a line from each command as it starts: its workflow and its node.
const startsFile = "starts"

var checks = []func(*testing.T, *suite){
	checkSubmissions, checkStarts, checkShownResults, checkAcknowledgedReports, checkOutputs, checkDisruptions, checkRepairMetric,
}

func (s *suite) checkAll(t *testing.T) {
	s.awaitLeftovers(t, afterEnding)
	for _, w := range s.subjects {
		if !w.deleted() {
			var err error
			w.run, err = s.get(harness.Context(t), w.name)
			harness.Check(t, err)
		}
	}
	for _, check := range checks {
		check(t, s)
	}
	for _, w := range s.subjects {
		harness.Check(t, remove(harness.Context(t), s.installation, w))
	}
	s.awaitLeftovers(t, afterDeletion)
}

// kept lists the workflows that were not deleted.
func (s *suite) kept() (subjects []*subject) {
	for _, w := range s.subjects {
		if !w.deleted() {
			subjects = append(subjects, w)
		}
	}
	return subjects
}

func (s *suite) byName() map[string]*subject {
	subjects := map[string]*subject{}
	for _, w := range s.subjects {
		subjects[w.name] = w
	}
	return subjects
}

func checkSubmissions(t *testing.T, s *suite) {
	s.count("workflows", len(s.subjects))
	known := map[string]bool{}
	for _, w := range s.kept() {
		known[w.name] = true
		if !client.Ended(w.run.Workflow.GetPhase()) {
			s.find(mustEnd, w, "it is open again:\n%s", describe(w.run))
		}
	}
	for workflow, err := range s.client.List(harness.Context(t), &landfallv1.ListWorkflowsRequest{Namespace: namespace}) {
		harness.Check(t, err)
		if !known[workflow.GetName()] {
			s.find(oneRun, nil, "%s was never acknowledged, or was deleted", workflow.GetName())
		}
	}
}

// checkStarts counts by node: a retry has a node of its own, and a replacement follows no start.
func checkStarts(t *testing.T, s *suite) {
	text, err := os.ReadFile(s.path(startsFile))
	harness.Check(t, err)
	subjects, starts := s.byName(), map[string]int{}
	for line := range strings.Lines(string(text)) {
		workflow, node, _ := strings.Cut(strings.TrimSpace(line), " ")
		s.count("commands started", 1)
		if starts[node]++; starts[node] > subjects[workflow].allowedStarts(node) {
			s.find(startsOnce, subjects[workflow], "%s started again", node)
		}
	}
	for _, w := range s.kept() {
		for id, node := range w.run.Nodes {
			s.countCoverage(node)
			if node.GetType() == landfallv1.NodeType_NODE_TYPE_POD && node.GetPhase() == landfallv1.Phase_PHASE_SUCCEEDED && starts[id] == 0 {
				s.find(startsOnce, w, "%s succeeded, and no start of it was recorded", node.GetName())
			}
		}
	}
}

// countCoverage lets the summary show what a run has covered.
func (s *suite) countCoverage(node *landfallv1.Node) {
	s.count("pods replaced before their claim", max(len(node.GetAttempts())-1, 0))
	s.count("artifacts passed", len(node.GetInputs().GetArtifacts()))
	if slices.ContainsFunc(node.GetAttempts(), ranInAnothersPod) {
		s.count(reusedSteps, 1)
	}
	if node.GetHook() != "" {
		s.count("hooks run", 1)
	}
	if node.GetDisplayName() == daemonStep {
		s.count("daemons run", 1)
	}
}

// checkShownResults requires that what a user saw of an ended node still stands.
func checkShownResults(_ *testing.T, s *suite) {
	for _, w := range s.kept() {
		for id, node := range w.shown {
			if was, is := result(node), result(w.run.Nodes[id]); was != is {
				s.find(keepsResults, w, "%s was %s, and is %s", node.GetName(), was, is)
			}
		}
	}
}

// checkAcknowledgedReports relies on an executor exiting with its command's code only once its
// report has been acknowledged. Its own codes start at 125. A daemon that Landfall stopped keeps no exit code,
// and a shared pod's is not that of the attempt that it was made for.
func checkAcknowledgedReports(_ *testing.T, s *suite) {
	for _, w := range s.kept() {
		for _, node := range w.run.Nodes {
			for _, attempt := range node.GetAttempts() {
				code, known := s.executorExit(attempt.GetId())
				if !known || code >= 125 || w.wasShutDown() || w.reusesPods || node.GetDisplayName() == daemonStep {
					continue
				}
				s.count("acknowledged reports checked", 1)
				outputs, succeeded := node.GetOutputs(), node.GetPhase() == landfallv1.Phase_PHASE_SUCCEEDED
				if outputs == nil || outputs.ExitCode == nil || outputs.GetExitCode() != code || succeeded != (code == 0) {
					s.find(keepsResults, w, "exit code %d of %s was acknowledged, and it is %s", code, node.GetName(), result(node))
				}
			}
		}
	}
}

// executorExit knows nothing of a pod that has been removed.
func (in *installation) executorExit(attempt string) (code int64, known bool) {
	var status startup.Status
	text, err := os.ReadFile(filepath.Join(in.podDir(attempt), startup.StatusFile))
	if err != nil || json.Unmarshal(text, &status) != nil || len(status.Exits) == 0 {
		return 0, false
	}
	return status.Exits[0].Code, true
}

// checkOutputs also covers the workflows whose victim was retried, apart from the victim itself.
func checkOutputs(_ *testing.T, s *suite) {
	for _, w := range s.kept() {
		if w.wasShutDown() {
			continue
		}
		s.count("workflows compared with the baseline", 1)
		if diff := cmp.Diff(results(s.baseline[w.plan]), results(w.run)); diff != "" {
			s.find(matchesBaseline, w, "(-baseline +chaos)\n%s\n%s", diff, describe(w.run))
		}
	}
}

func results(run *client.Run) map[string]string {
	byName := map[string]string{"the workflow": run.Workflow.GetPhase().String()}
	for _, node := range run.Nodes {
		if name := strings.TrimPrefix(node.GetName(), run.Workflow.GetName()); !strings.HasPrefix(name, ".victim") {
			byName[name] = result(withoutLocations(node))
		}
	}
	return byName
}

// withoutLocations leaves out where artifacts are stored, which differs from run to run.
func withoutLocations(node *landfallv1.Node) *landfallv1.Node {
	node = proto.CloneOf(node)
	for _, artifact := range slices.Concat(node.GetInputs().GetArtifacts(), node.GetOutputs().GetArtifacts()) {
		artifact.Definition = ""
	}
	return node
}

func result(node *landfallv1.Node) string {
	return fmt.Sprintf("%v %v, from {%v} to {%v}", node.GetPhase(), node.GetCause(), node.GetInputs(), node.GetOutputs())
}

func checkDisruptions(_ *testing.T, s *suite) {
	for _, w := range s.subjects {
		// A short lease may run out before the command starts, which leaves nothing to disrupt.
		if w.victim == nil || w.victim.nodeID == "" {
			continue
		}
		s.count("disruptions: "+w.victim.name, 1)
		if w.deleted() {
			continue
		}
		if w.run.Nodes[w.victim.nodeID].GetCause() != w.victim.cause || w.wasShutDown() && !client.EndedBadly(w.run.Workflow.GetPhase()) {
			s.find(namesCause, w, "want %v:\n%s", w.victim.cause, describe(w.run))
		}
	}
}
