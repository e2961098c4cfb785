package argojson_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/pkg/argo/argojson"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

var noon = timestamppb.New(time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC))

// nodesOf reads one node a line, as "ID TYPE [in=PARENT] [after=ID]... [hook=NAME] [phase=PHASE]".
func nodesOf(t *testing.T, text string) map[string]argojson.Node {
	t.Helper()
	var nodes []*landfallv1.Node
	for line := range strings.Lines(strings.TrimSpace(text)) {
		words := strings.Fields(line)
		node := &landfallv1.Node{
			Id: words[0], Type: landfallv1.NodeType(landfallv1.NodeType_value["NODE_TYPE_"+words[1]]),
			Sequence: int64(len(nodes)), Phase: landfallv1.Phase_PHASE_SUCCEEDED, FinishedAt: noon,
		}
		for _, word := range words[2:] {
			switch key, value, _ := strings.Cut(word, "="); key {
			case "in":
				node.ParentId = value
			case "after":
				node.AfterIds = append(node.AfterIds, value)
			case "hook":
				node.Hook = value
			case "phase":
				node.Phase = landfallv1.Phase(landfallv1.Phase_value["PHASE_"+value])
			}
		}
		nodes = append(nodes, node)
	}
	slices.Reverse(nodes)
	object, err := argojson.New(&landfallv1.GetWorkflowResponse{Manifest: "{}", Nodes: nodes})
	if err != nil {
		t.Fatal(err)
	}
	return object.Status.Nodes
}

func TestEdgesFollowTheOrderOfRunning(t *testing.T) {
	type edges map[string]string
	for name, test := range map[string]struct {
		nodes              string
		children, outbound edges
	}{
		"groups hang off the steps before them, or off an empty group": {
			`wf STEPS
			 g0 STEP_GROUP in=wf
			 a POD in=g0
			 b SKIPPED in=g0
			 g1 STEP_GROUP in=wf after=g0
			 g2 STEP_GROUP in=wf after=g1
			 c POD in=g2`,
			edges{"wf": "g0", "g0": "a b", "a": "g1", "b": "g1", "g1": "g2", "g2": "c"}, edges{"wf": "c"},
		},
		"tasks hang off the leaves of a nested DAG and the items of a loop": {
			`wf DAG
			 inner DAG in=wf
			 x POD in=inner
			 y POD in=inner after=x
			 loop TASK_GROUP in=wf after=inner
			 i0 POD in=loop
			 i1 POD in=loop
			 last POD in=wf after=loop
			 alone POD in=wf`,
			edges{"wf": "inner alone", "inner": "x", "x": "y", "y": "loop", "loop": "i0 i1", "i0": "last", "i1": "last"},
			edges{"wf": "last alone", "inner": "y"},
		},
		"what follows a retry hangs off its last try, not off its hook": {
			`wf DAG
			 r RETRY in=wf
			 t0 POD in=r
			 t1 POD in=r
			 h POD in=r hook=exit
			 next POD in=wf after=r`,
			edges{"wf": "r", "r": "t0 t1 h", "t1": "next"}, edges{"wf": "next"},
		},
		"what follows a container set hangs off its last containers": {
			`wf DAG
			 set POD in=wf
			 a CONTAINER in=set
			 b CONTAINER in=set after=a
			 next POD in=wf after=set`,
			edges{"wf": "set", "set": "a", "a": "b", "b": "next"}, edges{"wf": "next"},
		},
		"the workflow's exit handler stands apart, and its other hooks hang off the root": {
			`running POD hook=running
			 wf POD
			 exit POD hook=exit`,
			edges{"wf": "running"}, edges{},
		},
	} {
		t.Run(name, func(t *testing.T) {
			children, outbound := edges{}, edges{}
			for id, node := range nodesOf(t, test.nodes) {
				if node.Children != nil {
					children[id] = strings.Join(node.Children, " ")
				}
				if node.OutboundNodes != nil {
					outbound[id] = strings.Join(node.OutboundNodes, " ")
				}
			}
			if diff := cmp.Diff([]edges{test.children, test.outbound}, []edges{children, outbound}); diff != "" {
				t.Errorf("children and outbound nodes (-want +got):\n%s", diff)
			}
		})
	}
}

func TestProgressAndFlagsComeFromContainment(t *testing.T) {
	nodes := nodesOf(t, `wf DAG
		r RETRY in=wf
		t0 POD in=r phase=FAILED
		t1 POD in=r
		h POD in=r hook=exit
		skipped SKIPPED in=wf after=r`)
	for id, want := range map[string]string{"wf": "2/3", "r": "1/2", "t0": "0/1", "h": "1/1", "skipped": ""} {
		if got := nodes[id].Progress; got != want {
			t.Errorf("progress of %s = %q, want %q", id, got, want)
		}
	}
	for id, want := range map[string]argojson.NodeFlag{"r": {}, "t0": {Retried: true}, "h": {Hooked: true}} {
		if got := nodes[id].NodeFlag; got != want {
			t.Errorf("flags of %s = %+v, want %+v", id, got, want)
		}
	}
}

func TestJSONHasArgosShape(t *testing.T) {
	run := &landfallv1.Workflow{
		Uid: "u", Namespace: "ns", Name: "wf-1", Revision: 7, Labels: map[string]string{"a": "b"},
		Phase: landfallv1.Phase_PHASE_FAILED, Message: "stopped", Shutdown: landfallv1.Shutdown_SHUTDOWN_STOP,
		CreatedAt: noon, StartedAt: noon, FinishedAt: noon, Progress: &landfallv1.Progress{Total: 1},
	}
	node := &landfallv1.Node{
		Id: "wf-1", Name: "wf-1", DisplayName: "wf-1", Type: landfallv1.NodeType_NODE_TYPE_POD, Phase: run.GetPhase(),
		StartedAt: noon, Inputs: &landfallv1.Values{}, Outputs: &landfallv1.Values{ExitCode: new(int64(3221225786)), Result: new("")},
		Attempts: []*landfallv1.Attempt{{HostNodeName: "old"}, {HostNodeName: "new"}},
	}
	outputs := &landfallv1.Values{Parameters: []*landfallv1.Parameter{{Name: "empty"}}}
	object, err := argojson.New(&landfallv1.GetWorkflowResponse{
		Workflow: run, Manifest: `{"metadata":{"generateName":"wf-"},"spec":{"entrypoint":"main"}}`, Nodes: []*landfallv1.Node{node}, Outputs: outputs,
	})
	if err != nil {
		t.Fatal(err)
	}
	got, err := json.Marshal(object)
	if err != nil {
		t.Fatal(err)
	}
	want := strings.Join(strings.Fields(`{"kind":"Workflow","apiVersion":"argoproj.io/v1alpha1",
		"metadata":{"name":"wf-1","generateName":"wf-","namespace":"ns","uid":"u","resourceVersion":"7",
			"creationTimestamp":"2026-01-02T12:00:00Z","labels":{"a":"b"}},
		"spec":{"entrypoint":"main","shutdown":"Stop"},
		"status":{"phase":"Failed","message":"stopped","startedAt":"2026-01-02T12:00:00Z","finishedAt":"2026-01-02T12:00:00Z",
			"progress":"0/1","conditions":[{"type":"PodRunning","status":"False"},{"type":"Completed","status":"True"}],
			"outputs":{"parameters":[{"name":"empty","value":""}]},
			"nodes":{"wf-1":{"id":"wf-1","name":"wf-1","displayName":"wf-1","type":"Pod","phase":"Failed",
				"startedAt":"2026-01-02T12:00:00Z","finishedAt":null,"progress":"0/1","hostNodeName":"new",
				"outputs":{"result":"","exitCode":"3221225786"},"templateScope":"local/wf-1"}}}}`), "")
	if diff := cmp.Diff(want, string(got)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
