package follow

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/selector"
	"github.com/landfall-workflows/landfall/pkg/argo/argojson"
	"github.com/landfall-workflows/landfall/pkg/argo/nodeselector"
	"github.com/landfall-workflows/landfall/pkg/client"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// mostPodRequests is how many pods are asked for one by one. For more, one pass over the workflow's lines is quicker.
const mostPodRequests = 100

var podHash = regexp.MustCompile(`-\d{5,}`)

// stepLogs picks the lines of a step's pods.
type stepLogs struct {
	*logPrinter

	request *landfallv1.ReadLogsRequest
	// means says whether the user's name is a node's.
	means func(*landfallv1.Node) bool
	// once is the user's name if it is that of a step which the workflow calls in only one place.
	once nodeselector.Path

	mu    sync.Mutex
	nodes client.Nodes
	// chosen has every pod that is known, and says whether it is the step's.
	chosen map[string]bool
	// early holds the lines that have come before the news of their pods.
	early map[string][]*landfallv1.LogLine
	// last is the ID of the node after whose end the step has no more pods, if that is known.
	last string
}

// StepLogs is [Logs] for one step or pod, by any name that [nodeselector.Steps] takes.
func StepLogs(ctx context.Context, s cli.Session, request *landfallv1.ReadLogsRequest, name string, timestamps bool) error {
	get := &landfallv1.GetWorkflowRequest{Namespace: request.GetNamespace(), Name: request.GetName(), Uid: request.GetUid(), SummaryOnly: true}
	run, err := s.Client.GetRun(ctx, get)
	if err != nil {
		return err
	}
	workflow := run.Workflow.GetName()
	request.Name, get.Name, get.SummaryOnly = workflow, workflow, false
	l := &stepLogs{logPrinter: newLogPrinter(s, request, timestamps), request: request, chosen: map[string]bool{}, early: map[string][]*landfallv1.LogLine{}}
	// A pod's lines need no nodes, which may be many, and which a retry may have dropped.
	if strings.HasPrefix(name, workflow+"-") && podHash.MatchString(name) {
		if err := l.copyPod(ctx, name); err != nil || l.printed {
			return err
		}
	}
	if run, err = s.Client.GetRun(ctx, get); err != nil {
		return err
	}
	names := selector.NamesOf(run)
	known := l.choose(run, names, name)
	request.Follow = request.GetFollow() && !client.Ended(run.Workflow.GetPhase()) && !l.ended()
	switch {
	case !known && (!request.GetFollow() || !names.Incomplete):
		return nodeselector.Unknown(workflow, name, names.Steps)
	case request.GetFollow():
		if len(l.pods()) == 0 {
			fmt.Fprintf(s.Notices, "Waiting for %s to start.\n", render.Clean(name))
		}
		err = l.follow(ctx)
	default:
		err = l.copyStored(ctx)
	}
	if err != nil || len(l.pods()) > 0 {
		return err
	}
	return l.whyNoPod(run.Workflow, name)
}

// choose decides what a name means, and reports whether the workflow has it.
func (l *stepLogs) choose(run *client.Run, names selector.Names, name string) (known bool) {
	workflow, path := run.Workflow.GetName(), nodeselector.ParsePath(name)
	last := path[len(path)-1].Name
	// A step that has yet to start keeps its name from a template that has.
	declared := names.Has(path)
	isStep := declared && !isLonePod(run, name)
	if isStep && names.CalledOnce(last) {
		l.once = path
	}
	l.nodes, l.means = run.Nodes, nodeselector.Means(workflow, name, isStep)
	found := slices.DeleteFunc(run.Nodes.InOrder(), func(n *landfallv1.Node) bool { return !l.means(n) })
	if slices.Contains(names.Containers, name) && !isStep || len(found) > 0 && found[0].GetType() == landfallv1.NodeType_NODE_TYPE_CONTAINER {
		l.request.Filter.Container, l.means = last, func(n *landfallv1.Node) bool { return n.GetParentId() == "" }
		if around := strings.LastIndex(name, "."); around > 0 {
			l.means = nodeselector.Means(workflow, name[:around], false)
		}
		known = true
	}
	_ = l.learn(run.Nodes.InOrder()) // It has no line to print yet.
	return known || len(found) > 0 || name == workflow || declared || slices.Contains(names.Templates, name)
}

// isLonePod reports whether a name is the entrypoint's in a workflow with no steps, where it stands in for a step's.
func isLonePod(run *client.Run, name string) bool {
	root := run.Nodes[run.Workflow.GetName()]
	return root.GetTemplateName() == name && root.GetType() != landfallv1.NodeType_NODE_TYPE_STEPS && root.GetType() != landfallv1.NodeType_NODE_TYPE_DAG
}

// learn takes note of the nodes' pods.
func (l *stepLogs) learn(nodes []*landfallv1.Node) error {
	for _, node := range nodes {
		if l.once != nil && l.last == "" && l.means(node) {
			l.last = l.lastAround(node)
		}
		for _, attempt := range node.GetAttempts() {
			pod := attempt.GetPodName()
			lines := l.early[pod]
			l.chosen[pod] = l.chosen[pod] || nodeselector.Within(l.nodes, node, l.means)
			delete(l.early, pod)
			for _, line := range lines {
				if err := l.offer(line); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// lastAround finds the outermost node that may repeat one of the step's, for another item or another try.
func (l *stepLogs) lastAround(node *landfallv1.Node) string {
	last := node.GetId()
	for ; node != nil; node = l.nodes[node.GetParentId()] {
		path, chosen := nodeselector.PathOf(l.request.GetName(), node), 0
		if l.means(node) {
			last, chosen = node.GetId(), len(l.once[len(l.once)-1].Which)
		}
		if len(path[len(path)-1].Which) > chosen {
			last = node.GetParentId()
		}
	}
	return last
}

// ended reports whether the step is certain to print no more.
func (l *stepLogs) ended() bool { return client.Ended(l.nodes[l.last].GetPhase()) }

func (l *stepLogs) offer(line *landfallv1.LogLine) error {
	chosen, known := l.chosen[line.GetPodName()]
	if chosen {
		return l.print(line)
	}
	if !known && l.request.GetFollow() {
		l.early[line.GetPodName()] = append(l.early[line.GetPodName()], line)
	}
	return nil
}

// pods lists the step's, oldest first.
func (l *stepLogs) pods() (pods []string) {
	for _, node := range l.nodes.InOrder() {
		for _, attempt := range node.GetAttempts() {
			if l.chosen[attempt.GetPodName()] {
				pods = append(pods, attempt.GetPodName())
			}
		}
	}
	return slices.Compact(pods)
}

func (l *stepLogs) copyStored(ctx context.Context) error {
	pods := l.pods()
	if len(pods) > mostPodRequests {
		return eachLine(l.session.Client.ReadLogs(ctx, l.request), l.offer)
	}
	for _, pod := range pods {
		if err := l.copyPod(ctx, pod); err != nil {
			return err
		}
	}
	return nil
}

func (l *stepLogs) copyPod(ctx context.Context, pod string) error {
	request := proto.CloneOf(l.request)
	request.Filter.PodName = pod
	return eachLine(l.session.Client.ReadLogs(ctx, request), l.print)
}

// follow reads all of the workflow's lines, and watches it to learn whose they are and when the step has ended.
func (l *stepLogs) follow(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	running, end := context.WithCancel(ctx)
	defer end()
	group.Go(func() error {
		defer end()
		for update, err := range l.session.Client.Watch(ctx, l.request.GetNamespace(), l.request.GetName()) {
			if err == nil {
				l.mu.Lock()
				l.nodes.Apply(update)
				err = l.learn(update.Changed)
				l.mu.Unlock()
			}
			if err != nil || l.ended() {
				return err
			}
		}
		return nil
	})
	group.Go(func() error {
		return eachLine(l.session.Client.ReadLogsUntil(ctx, running, l.request), func(line *landfallv1.LogLine) error {
			l.mu.Lock()
			defer l.mu.Unlock()
			return l.offer(line)
		})
	})
	return group.Wait()
}

func (l *stepLogs) whyNoPod(workflow *landfallv1.Workflow, name string) error {
	for _, node := range l.nodes.InOrder() {
		if node.GetPhase() == landfallv1.Phase_PHASE_SUCCEEDED && node.GetResumeNote() != "" && nodeselector.Within(l.nodes, node, l.means) {
			return fmt.Errorf("step %s has no logs here: it was %s. If that run is still kept, 'landfall list --local -o wide' gives its UID", name, node.GetResumeNote())
		}
	}
	for _, node := range l.nodes.InOrder() {
		if l.means(node) && client.Ended(node.GetPhase()) {
			return fmt.Errorf("step %s has no logs: it ended as %s without a pod", name, argojson.Phase(node.GetPhase()))
		}
	}
	if l.request.GetFollow() || client.Ended(workflow.GetPhase()) {
		return fmt.Errorf("workflow %s ended without running %s", workflow.GetName(), name)
	}
	return fmt.Errorf("step %s has not started a pod yet: add --follow to wait for it", name)
}
