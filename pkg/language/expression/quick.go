package expression

import (
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
)

// Most expressions compare or join a few short texts. They are quick: each part of them runs once,
// in time that follows the size of its operands. Those need no limits.
const (
	maxQuickSource    = 1 << 10
	maxQuickVariables = 64 << 10
)

var quickFunctions = []string{
	"abs", "asFloat", "asInt", "ceil", "duration", "float", "floor", "fromJSON", "hasPrefix", "hasSuffix",
	"int", "len", "lower", "now", "round", "string", "trimPrefix", "trimSuffix", "type", "upper",
}

// quickMethods are those by which a cron workflow's `when` compares times.
var quickMethods = []string{"After", "Before", "Hours", "Minutes", "Seconds", "Sub", "Unix"}

// quickFinder clears quick at the first node that may loop, or may use a value more than once.
type quickFinder struct{ quick bool }

func (f *quickFinder) Visit(at *ast.Node) { f.quick = f.quick && isQuickNode(*at) }

func isQuickNode(node ast.Node) bool {
	switch node := node.(type) {
	case *ast.NilNode, *ast.BoolNode, *ast.IntegerNode, *ast.FloatNode, *ast.StringNode, *ast.IdentifierNode,
		*ast.UnaryNode, *ast.ChainNode, *ast.MemberNode, *ast.SliceNode, *ast.ConditionalNode, *ast.ArrayNode:
		return true
	case *ast.BinaryNode:
		return node.Operator != "matches" && node.Operator != ".."
	case *ast.BuiltinNode:
		return slices.Contains(quickFunctions, node.Name)
	case *ast.CallNode:
		return isQuickCallee(node.Callee)
	}
	return false
}

func isQuickCallee(callee ast.Node) bool {
	switch callee := callee.(type) {
	case *ast.IdentifierNode:
		return slices.Contains(quickFunctions, callee.Value)
	case *ast.MemberNode:
		method, named := callee.Property.(*ast.StringNode)
		return named && slices.Contains(quickMethods, method.Value)
	}
	return false
}

func isQuickExpression(source string, root ast.Node) bool {
	finder := &quickFinder{quick: len(source) <= maxQuickSource}
	ast.Walk(&root, finder)
	return finder.quick
}

// isQuickCondition rules out =~ and !~, which take regular expressions.
func isQuickCondition(condition string) bool {
	return len(condition) <= maxQuickSource && !strings.Contains(condition, "~")
}

// sizeInMemory is about how many bytes a variable takes.
func sizeInMemory(value any) int {
	total := bytesPerItem
	switch value := value.(type) {
	case string:
		total += len(value)
	case []any:
		for _, item := range value {
			total += sizeInMemory(item)
		}
	case map[string]any:
		for key, item := range value {
			total += len(key) + sizeInMemory(item)
		}
	}
	return total
}
