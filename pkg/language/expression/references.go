package expression

import (
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
)

// References returns the variables that an expression reads, each as far as its path is spelled
// out: `tasks['a'].outputs[name]` gives [tasks a outputs] and [name]. An empty path means all.
func References(source string) ([][]string, error) {
	parsed, err := parse(source)
	if err != nil {
		return nil, err
	}
	return slices.Clone(parsed.references), nil
}

func referencesOf(root ast.Node) [][]string {
	finder := &referenceFinder{paths: map[ast.Node][]string{}, local: map[string]bool{}}
	ast.Walk(&root, finder)
	var references [][]string
	for _, node := range finder.order {
		path, longest := finder.paths[node]
		if !longest || finder.local[path[0]] || functions()[path[0]] != nil {
			continue
		}
		if path[0] == "$env" {
			path = path[1:]
		}
		references = append(references, path)
	}
	return references
}

// TextReferences returns the variables that the tags of a text read. For a tag that holds other
// tags it gives as much of the path as is certain.
func TextReferences(text string) [][]string {
	var references [][]string
	for _, tag := range Tags(text) {
		references = append(references, TextReferences(tag.Body)...)
		if !tag.IsExpression {
			certain, _, nested := strings.Cut(tag.Body, "{{")
			path := strings.Split(certain, ".")
			if nested {
				path = path[:len(path)-1]
			}
			references = append(references, path)
		} else if paths, err := References(tag.Body); err == nil {
			references = append(references, paths...)
		} else if tag.Nested() {
			references = append(references, nil)
		}
	}
	return references
}

// referenceFinder is shown each node after the nodes inside it, and grows paths outwards.
type referenceFinder struct {
	paths map[ast.Node][]string
	order []ast.Node
	local map[string]bool
}

func (f *referenceFinder) Visit(at *ast.Node) {
	switch node := (*at).(type) {
	case *ast.IdentifierNode:
		f.add(node, []string{node.Value})
	case *ast.MemberNode:
		key, spelledOut := node.Property.(*ast.StringNode)
		if path, ok := f.paths[node.Node]; ok && spelledOut {
			delete(f.paths, node.Node)
			f.add(node, append(slices.Clip(path), key.Value))
		}
	case *ast.VariableDeclaratorNode:
		f.local[node.Name] = true
	}
}

func (f *referenceFinder) add(node ast.Node, path []string) {
	f.paths[node] = path
	f.order = append(f.order, node)
}
