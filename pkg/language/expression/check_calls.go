package expression

import (
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/parser"
)

var functionNames = sync.OnceValue(func() map[string]bool {
	names := map[string]bool{}
	for _, name := range builtin.Names {
		names[name] = true
	}
	for name, value := range functions() {
		group, isGroup := value.(map[string]any)
		for member := range group {
			names[name+"."+member] = true
		}
		if !isGroup {
			names[name] = true
		}
	}
	return names
})

// FunctionNames gives all that expressions may call, such as "asInt" and "sprig.upper".
func FunctionNames() iter.Seq[string] { return maps.Keys(functionNames()) }

// tagStandIn reads as a value, or as part of a name.
const tagStandIn = "__tag__"

// UnknownFunctions gives the functions that an expression calls and that do not exist. The expression
// may hold tags. It gives none for one that it cannot parse.
func UnknownFunctions(source string) []string {
	tree, err := parser.Parse(withTagsAs(source, tagStandIn))
	if err != nil {
		return nil
	}
	finder := &callFinder{local: map[string]bool{}}
	ast.Walk(&tree.Node, finder)
	slices.Sort(finder.called)
	return slices.DeleteFunc(slices.Compact(finder.called), func(name string) bool {
		root, _, _ := strings.Cut(name, ".")
		return functionNames()[name] || finder.local[root] || strings.Contains(name, tagStandIn)
	})
}

// callFinder skips the methods of values, which are known only at run time.
type callFinder struct {
	called []string
	local  map[string]bool
}

func (f *callFinder) Visit(at *ast.Node) {
	switch node := (*at).(type) {
	case *ast.VariableDeclaratorNode:
		f.local[node.Name] = true
	case *ast.CallNode:
		switch callee := node.Callee.(type) {
		case *ast.IdentifierNode:
			f.called = append(f.called, callee.Value)
		case *ast.MemberNode:
			group, _ := callee.Node.(*ast.IdentifierNode)
			if member, ok := callee.Property.(*ast.StringNode); ok && group != nil && functions()[group.Value] != nil {
				f.called = append(f.called, group.Value+"."+member.Value)
			}
		}
	}
}
