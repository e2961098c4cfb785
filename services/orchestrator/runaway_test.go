package orchestrator_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"google.golang.org/grpc"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

func TestARunawayWorkflowEndsAloneWhileAnotherGoesOn(t *testing.T) {
	f := newFixture(t)
	f.submit(loop("name: healthy", 1))
	step := f.launch()
	each := func(list string) string {
		return fmt.Sprintf(`{name: main, steps: [[{name: each, template: pod, withParam: %q}]]}`, list)
	}
	for name, c := range map[string]struct{ templates, words string }{
		"recursion":  {`{name: main, steps: [[{name: a, template: main}, {name: b, template: main}]]}`, "recursion depth"},
		"loop":       {each("{{=toJson(1..100001)}}"), "at most 100000 items"},
		"expression": {each("{{=map(1..100000000, # + 1)}}"), "memory budget"},
	} {
		f.submit(manifest("name: "+name, "", c.templates))
		if workflow, _ := f.await(name); workflow.Phase == landfallv1.Phase_PHASE_SUCCEEDED || !strings.Contains(workflow.Message, c.words) {
			t.Errorf("%s ended %v with %q, want %q", name, workflow.Phase, workflow.Message, c.words)
		}
	}
	f.succeed(step)
	f.wantEnd("healthy", landfallv1.Phase_PHASE_SUCCEEDED)
}

func TestListAndWatchStaySmallForAHugeSpec(t *testing.T) {
	small := grpc.MaxCallRecvMsgSize(16 << 10)
	f := newFixture(t)
	f.submit(manifest("name: huge", "", `{name: main, script: {image: sh, command: [sh], source: `+strings.Repeat("x", 5<<20)+`}}`))
	f.succeed(f.launch())

	stream, err := f.WatchWorkflow(t.Context(), &landfallv1.WatchWorkflowRequest{Namespace: namespace, Name: "huge"}, small)
	for err == nil {
		_, err = stream.Recv()
	}
	if !errors.Is(err, io.EOF) {
		t.Errorf("the watch ended with %v", err)
	}
	if page, err := f.ListWorkflows(t.Context(), &landfallv1.ListWorkflowsRequest{}, small); len(page.GetWorkflows()) != 1 {
		t.Errorf("the list is %v (error: %v)", page, err)
	}
}
