package expression

import (
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"
)

// varyingFunctions read the clock, the machine's time zone or chance, or give a map's entries in no fixed order.
var varyingFunctions = []string{
	"now", "keys", "values", "toPairs", "sprig.keys", "sprig.values",
	"sprig.now", "sprig.ago", "sprig.date", "sprig.dateInZone", "sprig.date_in_zone", "sprig.htmlDate", "sprig.htmlDateInZone",
	"sprig.toDate", "sprig.mustToDate", "sprig.durationRound",
	"sprig.shuffle", "sprig.uuidv4", "sprig.bcrypt", "sprig.htpasswd", "sprig.encryptAES",
}

// orderless are the functions to which the order of their one argument makes no difference.
var orderless = []string{"len", "sort", "sprig.sortAlpha"}

// varies reports whether an expression may give different results for the same variables.
func varies(source string) bool {
	tree, err := parser.Parse(source)
	if err != nil {
		return false
	}
	finder := varyingFinder{}
	ast.Walk(&tree.Node, finder)
	return len(finder) > 0
}

// varyingFinder holds the nodes that may vary. It is shown each after those inside it, which it may clear.
type varyingFinder map[ast.Node]bool

func (f varyingFinder) Visit(at *ast.Node) {
	name, arguments := functionAt(*at)
	if member, ok := (*at).(*ast.MemberNode); ok && name != "" {
		delete(f, member.Node) // By itself, sprig could lead to any of its functions.
	}
	if slices.Contains(orderless, name) && len(arguments) == 1 {
		if inner, _ := functionAt(arguments[0]); strings.HasSuffix(inner, "keys") || strings.HasSuffix(inner, "values") {
			delete(f, arguments[0])
			if call, ok := arguments[0].(*ast.CallNode); ok {
				delete(f, call.Callee)
			}
		}
	}
	if name == "sprig" || name == "Local" || slices.Contains(varyingFunctions, name) || strings.HasPrefix(name, "sprig.rand") || strings.HasPrefix(name, "sprig.gen") {
		f[*at] = true
	}
}

// functionAt gives the name that a node calls or refers to, if it spells one out, and the arguments of a call.
func functionAt(node ast.Node) (name string, arguments []ast.Node) {
	switch node := node.(type) {
	case *ast.BuiltinNode:
		return node.Name, node.Arguments
	case *ast.CallNode:
		name, _ = functionAt(node.Callee)
		return name, node.Arguments
	case *ast.IdentifierNode:
		if node.Value == "sprig" {
			return node.Value, nil
		}
	case *ast.MemberNode:
		member, spelledOut := node.Property.(*ast.StringNode)
		if group, _ := node.Node.(*ast.IdentifierNode); spelledOut && group != nil && group.Value == "sprig" {
			return "sprig." + member.Value, nil
		} else if spelledOut && member.Value == "Local" { // a time's method
			return member.Value, nil
		}
	}
	return "", nil
}
