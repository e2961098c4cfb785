package nodeselector

import (
	"regexp"
	"strings"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Path is a step after the steps that it is inside, outermost first.
type Path []Element

// Element is one step of a Path.
type Element struct {
	Name string
	// Which holds what followed the name in parentheses: an item as INDEX:VALUE, and then a try.
	Which []string
}

// In a node's name, an item's value has no parentheses.
var pathToken = regexp.MustCompile(`\([^()]*\)|\[\d+\]|[^.(\[]+|.`)

// ParsePath reads a name such as "load", "build.test", "load(2)", "load(eu)" or "load(2:eu)(1)". It ignores the
// numbers of step groups, as in "build[0].test".
func ParsePath(text string) Path {
	path := Path{{}}
	for _, token := range pathToken.FindAllString(text, -1) {
		switch last := &path[len(path)-1]; {
		case token == ".":
			path = append(path, Element{})
		case len(token) > 1 && token[0] == '(':
			last.Which = append(last.Which, token[1:len(token)-1])
		case len(token) == 1 || token[0] != '[':
			last.Name += token
		}
	}
	return path
}

// PathOf returns the path of a workflow's node. Its first element stands for the workflow, and has no name.
func PathOf(workflow string, node *landfallv1.Node) Path {
	return ParsePath(strings.TrimPrefix(node.GetName(), workflow))
}

// Matches reports whether a node's path ends with this one, which may leave out items and tries.
func (p Path) Matches(whole Path) bool {
	if len(p) > len(whole) || p[len(p)-1].Name == "" {
		return false
	}
	for i, element := range whole[len(whole)-len(p):] {
		if !p[i].matches(element) {
			return false
		}
	}
	return true
}

func (e Element) matches(whole Element) bool {
	if e.Name != whole.Name || len(e.Which) > len(whole.Which) {
		return false
	}
	for i, which := range e.Which {
		index, value, _ := strings.Cut(whole.Which[i], ":")
		isNumber := strings.Trim(which, "0123456789") == "" // A number is an index, even where the items are numbers.
		if which != whole.Which[i] && which != index && (isNumber || which != value) {
			return false
		}
	}
	return true
}
