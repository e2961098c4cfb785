package expression

import (
	"errors"
	"fmt"
	"sync"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"
	"k8s.io/utils/lru"
)

// Check reports whether an expression compiles.
func Check(source string) error {
	parsed, err := parse(source)
	if err == nil {
		_, err = parsed.program()
	}
	return err
}

type parsedExpression struct {
	references [][]string
	quick      bool
	// program compiles it, which only the process that evaluates it needs.
	program func() (*vm.Program, error)
}

const maxCachedSource = 16 << 10

// cache holds each *parsedExpression by its source, since a loop evaluates one many times.
var cache = lru.New(1024)

func parse(source string) (*parsedExpression, error) {
	if parsed, ok := cache.Get(source); ok {
		return parsed.(*parsedExpression), nil
	}
	tree, err := parser.Parse(source)
	if err != nil {
		return nil, compileError(source, err)
	}
	parsed := &parsedExpression{
		references: referencesOf(tree.Node), quick: isQuickExpression(source, tree.Node),
		program: sync.OnceValues(func() (*vm.Program, error) { return compile(source) }),
	}
	if len(source) <= maxCachedSource {
		cache.Add(source, parsed)
	}
	return parsed, nil
}

func compile(source string) (*vm.Program, error) {
	program, err := expr.Compile(source, expr.Env(functions()), expr.AllowUndefinedVariables())
	if err != nil {
		return nil, compileError(source, err)
	}
	return program, nil
}

func compileError(source string, err error) error {
	return fmt.Errorf("%#q does not compile: %s", source, oneLine(err))
}

// oneLine drops the drawing of the source that expr adds to its errors.
func oneLine(err error) string {
	if located, ok := errors.AsType[*file.Error](err); ok {
		return fmt.Sprintf("%s, at column %d", validText(located.Message), located.Column+1)
	}
	return validText(err.Error())
}
