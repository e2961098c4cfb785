package recording

import (
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/testfile"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/workflowtest"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// placeholder stands for an artifact, whose content is never recorded.
func placeholder() testfile.Content { return testfile.Content{Text: new(testfile.Value(""))} }

func (r *recorder) between(from, to *timestamppb.Timestamp) testfile.Duration {
	if from == nil || to == nil {
		return 0
	}
	return testfile.Duration(max(to.AsTime().Sub(from.AsTime()), 0).Truncate(r.precision))
}

// mocks gives one mock for all the steps of a group, if they ended alike.
func (r *recorder) mocks(g *group) (mocks []testfile.Mock) {
	alike := true
	for _, s := range g.steps {
		if s.Type == landfallv1.NodeType_NODE_TYPE_CONTAINER || len(s.Tries) == 0 || !r.templateOf(s).Body().InPod() {
			continue
		}
		var tries []testfile.Ending
		for _, try := range s.Tries {
			tries = append(tries, r.ending(s, try))
		}
		for len(tries) > 1 && reflect.DeepEqual(tries[len(tries)-1], tries[len(tries)-2]) {
			tries = tries[:len(tries)-1]
		}
		mock := testfile.Mock{Selector: g.only(s), Tries: tries}
		if len(tries) == 1 {
			mock.Ending, mock.Tries = tries[0], nil
		}
		mocks = append(mocks, mock)
		alike = alike && reflect.DeepEqual(r.essence(mock), r.essence(mocks[0]))
	}
	if alike && len(mocks) > 0 {
		mocks[0].Selector = g.Selector
		return mocks[:1]
	}
	return mocks
}

// essence is what tells a mock from others. Items that only took different times are alike, unless time matters.
func (r *recorder) essence(mock testfile.Mock) []testfile.Ending {
	endings := append([]testfile.Ending{mock.Ending}, mock.Tries...)
	for i, e := range endings {
		if r.precision == time.Second && e.Duration != nil && *e.Duration != testfile.Forever {
			endings[i].Duration = nil
		}
	}
	return endings
}

func (r *recorder) ending(s *workflowtest.Step, n *landfallv1.Node) (e testfile.Ending) {
	template, last := r.templateOf(s), &landfallv1.Attempt{}
	if len(n.Attempts) > 0 {
		last = n.Attempts[len(n.Attempts)-1]
	}
	e.Exit, e.Outputs = r.exit(n, last.LaunchedAt), r.outputs(s, template, n.Outputs)
	if isAction := template.HTTP != nil || template.Resource != nil || template.Data != nil; isAction && e.ExitCode != nil {
		_, why, _ := strings.Cut(n.Message, "): ")
		e.Message = r.redactor.output(s, why)
	}
	if template.Daemon != nil && *template.Daemon {
		if e.IP = last.PodIp; n.Phase == landfallv1.Phase_PHASE_SUCCEEDED {
			e.Duration = nil // It ran until it was no longer needed.
		}
	}
	if e.Duration != nil && *e.Duration == testfile.Forever && last.Id != "" && last.ClaimedAt == nil {
		e.Duration, e.Pending = nil, testfile.Forever
	}
	if template.ContainerSet == nil || !isOwn(n.Cause) {
		return e
	}
	for _, member := range r.members[n.Id] {
		if isOwn(member.Cause) {
			if e.Containers == nil {
				e.Exit, e.Containers = testfile.Exit{}, map[string]testfile.Exit{}
			}
			e.Containers[strings.TrimPrefix(member.Name, n.Name+".")] = r.exit(member, member.StartedAt)
		}
	}
	return e
}

// isOwn reports whether a cause strikes one container, and may spare the others of its pod.
func isOwn(cause landfallv1.Cause) bool {
	return cause != landfallv1.Cause_CAUSE_UNSPECIFIED && !testfile.Cause(cause).StrikesPod()
}

// exitCodeIn finds the code of a container set's member or a sidecar, which only a message has.
var exitCodeIn = regexp.MustCompile(`\(exit code (\d+)`)

func (r *recorder) exit(n *landfallv1.Node, began *timestamppb.Timestamp) (exit testfile.Exit) {
	if took := r.between(began, n.FinishedAt); took > 0 {
		exit.Duration = &took
	}
	switch cause, code := testfile.Cause(n.Cause), exitCodeIn.FindStringSubmatch(n.Message); {
	case n.Cause == landfallv1.Cause_CAUSE_DEADLINE || n.Cause == landfallv1.Cause_CAUSE_CANCELLED:
		exit.Duration = new(testfile.Forever)
	case n.Cause == landfallv1.Cause_CAUSE_EXIT_CODE && code != nil:
		number, _ := strconv.ParseInt(code[1], 10, 64) // An executor wrote it.
		exit.ExitCode = &number
	case cause.CanBeMocked():
		exit.Cause = cause
	}
	return exit
}

// outputs leaves out those that the engine works out by itself.
func (r *recorder) outputs(s *workflowtest.Step, template *spec.Template, values *landfallv1.Values) (outputs testfile.Outputs) {
	asWritten := func(value string) testfile.Value {
		value = r.redactor.output(s, value)
		if template.HTTP == nil && template.Data == nil && template.Resource == nil && strings.HasSuffix(value, "\n") {
			value += "\n" // An executor drops the last line ending.
		}
		return testfile.Value(value)
	}
	if values.GetResult() != "" && template.Resource == nil {
		outputs.Result = new(asWritten(values.GetResult()))
	}
	for _, parameter := range values.GetParameters() {
		declared := template.Outputs.Parameter(parameter.Name)
		if declared == nil || declared.ValueFrom == nil {
			continue
		}
		if from := declared.ValueFrom; from.Path+from.JSONPath+from.JQFilter != "" {
			outputs.Parameters = with(outputs.Parameters, parameter.Name, asWritten(parameter.Value))
		}
	}
	for _, artifact := range values.GetArtifacts() {
		if declared := template.Outputs.Artifact(artifact.Name); declared != nil && declared.Path != "" && declared.From+declared.FromExpression == "" {
			outputs.Artifacts = with(outputs.Artifacts, artifact.Name, placeholder())
		}
	}
	return outputs
}

func with[T any](values map[string]T, name string, value T) map[string]T {
	if values == nil {
		values = map[string]T{}
	}
	values[name] = value
	return values
}

// approvals answers the suspend steps that a user has ended.
func (r *recorder) approvals(g *group) (approvals []testfile.Approval) {
	for _, s := range g.steps {
		template := r.templateOf(s)
		for _, n := range s.Tries {
			if template.Suspend == nil || !r.wasAnswered(n, template.Suspend) {
				continue
			}
			approval := testfile.Approval{Selector: g.only(s), After: r.between(n.StartedAt, n.FinishedAt), Reject: n.Phase != landfallv1.Phase_PHASE_SUCCEEDED}
			for _, parameter := range n.Outputs.GetParameters() {
				if declared := template.Outputs.Parameter(parameter.Name); declared != nil && declared.ValueFrom != nil && declared.ValueFrom.Supplied != nil {
					approval.Parameters = with(approval.Parameters, parameter.Name, testfile.Value(r.redactor.output(s, parameter.Value)))
				}
			}
			if len(s.Tries) > 1 {
				approval.Times = new(1)
			}
			approvals = append(approvals, approval)
		}
	}
	return approvals
}

func (r *recorder) wasAnswered(n *landfallv1.Node, suspend *spec.Suspend) bool {
	if n.Phase != landfallv1.Phase_PHASE_SUCCEEDED {
		return n.Cause == landfallv1.Cause_CAUSE_CANCELLED && r.Run.Workflow.GetShutdown() == landfallv1.Shutdown_SHUTDOWN_UNSPECIFIED
	}
	limit, err := spec.ParseDuration(suspend.Duration)
	return err != nil || n.FinishedAt.AsTime().Sub(n.StartedAt.AsTime()) < limit
}

// addRequests repeats what a user did to the workflow as a whole.
func (r *recorder) addRequests(test *testfile.Test) {
	w, nodes := r.Run.Workflow, r.Run.Nodes.InOrder()
	if suspend := r.workflow.Spec.Suspend; suspend != nil && *suspend {
		test.ResumeAfter = new(testfile.Duration(0))
	}
	nodes = slices.DeleteFunc(nodes, func(n *landfallv1.Node) bool { return n.Cause != landfallv1.Cause_CAUSE_CANCELLED })
	if w.GetShutdown() == landfallv1.Shutdown_SHUTDOWN_UNSPECIFIED || len(nodes) == 0 && w.GetCause() != landfallv1.Cause_CAUSE_CANCELLED {
		return
	}
	// The request came after every step that it cut short had begun, and before any of them ended.
	at := w.GetFinishedAt()
	for _, n := range nodes {
		if n.FinishedAt.AsTime().Before(at.AsTime()) {
			at = n.FinishedAt
		}
	}
	delay := max(r.between(w.GetCreatedAt(), at), testfile.Duration(min(r.precision, time.Second)))
	if test.StopAfter = &delay; w.GetShutdown() == landfallv1.Shutdown_SHUTDOWN_TERMINATE {
		test.StopAfter, test.TerminateAfter = nil, &delay
	}
}
