package nodeselector

import (
	"fmt"
	"strings"
	"testing"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Each line has a node's name, indented by its depth, and for a pod its template.
const outline = `build
 build[0]
  build[0].load(0:1)
   build[0].load(0:1)(0) fetch
   build[0].load(0:1)(1) fetch
  build[0].load(1:eu.west) fetch
 build[1]
  build[1].linux
   build[1].linux.build compile
    build[1].linux.build.onExit tell
   build[1].linux.test check
  build[1].test check
build.onExit tell`

func outlined() Nodes {
	nodes, parents := Nodes{}, []string{""}
	for i, line := range strings.Split(outline, "\n") {
		depth := len(line) - len(strings.TrimSpace(line))
		name, template, isPod := strings.Cut(line[depth:], " ")
		n := &landfallv1.Node{Id: fmt.Sprint("id-", i), Name: name, Sequence: int64(i), ParentId: parents[depth], TemplateName: template}
		if isPod {
			n.Attempts = []*landfallv1.Attempt{{PodName: fmt.Sprint("pod-", i)}}
		}
		if strings.HasSuffix(name, ".onExit") {
			n.Hook = "exit"
		}
		nodes[n.Id], parents = n, append(parents[:depth+1], n.Id)
	}
	return nodes
}

func TestANameLeadsToItsPods(t *testing.T) {
	nodes := outlined()
	for name, want := range map[string]string{
		"load": "3 4 5", "load(0)": "3 4", "load(1)": "5", "load(eu.west)": "5", "load(0:1)(1)": "4", "load(0)(0)": "3",
		"test": "10 11", "linux.test": "10", "linux": "8 9 10", "build[1]": "8 9 10 11", "build[1].test": "11",
		"build": "8", "build.onExit": "9", "onExit": "9 12",
		"pod-4": "4", "id-2": "3 4", "check": "10 11",
		"laod":    `workflow build has no step or pod "laod": did you mean "load"?`,
		"load(7)": `workflow build has no step or pod "load(7)": it has load, linux, build, onExit, test`,
		"":        `workflow build has no step or pod "": it has load, linux, build, onExit, test`,
	} {
		steps, err := Steps(nodes, name)
		var got []string
		for _, pod := range Pods(nodes, steps) {
			got = append(got, fmt.Sprint(pod.GetSequence()))
		}
		if err != nil {
			got = []string{err.Error()}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q gave %q, want %s", name, got, want)
		}
	}
}
