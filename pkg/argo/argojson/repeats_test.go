package argojson

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

func TestAWorkflowThatIsTooLargeShowsEachLargeValueOnceAndSaysSo(t *testing.T) {
	large := strings.Repeat("x", 1<<20)
	for width, wantCopies := range map[int]int{3: 3, maxValues>>20 + 1: 1} {
		whole := &landfallv1.GetWorkflowResponse{Workflow: &landfallv1.Workflow{Name: "w"}, Manifest: "{}"}
		for i := range width {
			inputs := &landfallv1.Values{Parameters: []*landfallv1.Parameter{{Name: "large", Value: large}, {Name: "small", Value: "s"}}}
			whole.Nodes = append(whole.Nodes, &landfallv1.Node{Id: strconv.Itoa(i), Sequence: int64(i), Inputs: inputs})
		}
		object, err := New(whole)
		if err != nil {
			t.Fatal(err)
		}
		copies := -width // Each keeps its small value.
		for _, node := range object.Status.Nodes {
			copies += len(node.Inputs.Parameters)
		}
		said := slices.Contains(object.Status.Conditions, repeatsLeftOut)
		if copies != wantCopies || said != (wantCopies < width) || len(whole.Nodes[width-1].Inputs.Parameters) != 2 {
			t.Errorf("%d nodes show %d copies, want %d; the conditions are %v", width, copies, wantCopies, object.Status.Conditions)
		}
	}
}
