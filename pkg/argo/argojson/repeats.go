package argojson

import (
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall-workflows/landfall/pkg/api/largevalue"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// maxValues is how many bytes of inputs and outputs a workflow shows before it leaves out repeats. Argo's
// form has a copy of a value in each node, which for a wide loop would fill any memory.
const maxValues = 32 << 20

var repeatsLeftOut = Condition{
	Type: "Abridged", Status: metav1.ConditionTrue,
	Message: fmt.Sprintf("the nodes' values pass %d MiB, so each large one is shown only in the first node that has it", maxValues>>20),
}

// withoutRepeats leaves the large values that an earlier node has out of nodes that are too large
// together, and reports whether it has left out any. The nodes that it is given do not change.
func withoutRepeats(nodes []*landfallv1.Node) (_ []*landfallv1.Node, abridged bool) {
	size := 0
	for _, node := range nodes {
		for field := range largevalue.Of(node) {
			size += len(*field.Text)
		}
	}
	if size <= maxValues {
		return nodes, false
	}
	nodes = slices.SortedFunc(slices.Values(nodes), func(a, b *landfallv1.Node) int { return int(a.GetSequence() - b.GetSequence()) })
	shown := map[string]bool{}
	isRepeat := func(text string) bool {
		if len(text) < largevalue.MinSize {
			return false
		}
		repeat := shown[text]
		shown[text], abridged = true, abridged || repeat
		return repeat
	}
	for i := range nodes {
		nodes[i] = proto.CloneOf(nodes[i])
		dropIf(nodes[i].Inputs, isRepeat)
		dropIf(nodes[i].Outputs, isRepeat)
	}
	return nodes, abridged
}

func dropIf(values *landfallv1.Values, drop func(text string) bool) {
	if values == nil {
		return
	}
	values.Parameters = slices.DeleteFunc(values.Parameters, func(p *landfallv1.Parameter) bool { return drop(p.Value) })
	values.Artifacts = slices.DeleteFunc(values.Artifacts, func(a *landfallv1.Artifact) bool { return drop(a.Definition) })
	if drop(values.GetResult()) {
		values.Result = nil
	}
}
