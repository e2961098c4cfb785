package doctor

import (
	"testing"

	"google.golang.org/protobuf/encoding/prototext"

	"github.com/landfall-workflows/landfall/pkg/client"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// test/helm provokes most of these on a real cluster.
func TestProbeIsPlacedAtTheCheckThatHoldsItUp(t *testing.T) {
	const connect, placed = `template_name: "connect" `, ` attempts {pod_name: "p" host_node_name: "n"}`
	for step, want := range map[string]Diagnosis{
		connect + `wait {reason: WAIT_REASON_LAUNCH message: "m"}`:                                   {Admit, "m", adviceOnManager, ""},
		connect + `wait {reason: WAIT_REASON_CAPACITY message: "m"} attempts {pod_name: "p"}`:        {Admit, "m", adviceOnCapacity, ""},
		connect + `wait {reason: WAIT_REASON_POD_BLOCKED message: "m"} attempts {pod_name: "p"}`:     {Admit, "m", adviceOnCapacity, ""},
		connect + `cause: CAUSE_POD_REFUSED message: "m"`:                                            {Admit, "m", adviceOnRefusal, ""},
		connect + `wait {reason: WAIT_REASON_POD_BLOCKED message: "no image"}` + placed:              {Run, "no image", adviceOnImage, "p"},
		connect + `cause: CAUSE_INIT_CONTAINER message: "m"` + placed:                                {Run, "m", adviceOnNode, "p"},
		connect + `cause: CAUSE_COLLECTOR_UNREACHABLE message: "m"` + placed:                         {Connect, "m", adviceOnNetwork, "p"},
		connect + `wait {reason: WAIT_REASON_COMMAND message: "m"}` + placed:                         {Report, "m", adviceOnReport, "p"},
		`template_name: "store" wait {reason: WAIT_REASON_CAPACITY message: "m"}`:                    {Store, "m", adviceOnCapacity, ""},
		`template_name: "store" cause: CAUSE_OUTPUT message: "m" attempts {claimed_at {seconds: 1}}`: {Store, "m", adviceOnStore, ""},
	} {
		node := &landfallv1.Node{}
		if err := prototext.Unmarshal([]byte(step), node); err != nil {
			t.Fatal(err)
		}
		if got := Diagnose(&landfallv1.Workflow{}, client.Nodes{"step": node}); got != want {
			t.Errorf("%s:\ngot  %+v\nwant %+v", step, got, want)
		}
	}
}
