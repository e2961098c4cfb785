package expression

import (
	"errors"
	"fmt"
	"sync"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"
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

// A loop evaluates one source many times. The cache is emptied whenever it is full.
const (
	maxCached       = 1024
	maxCachedSource = 16 << 10
)

var cache = struct {
	sync.Mutex

	parsed map[string]*parsedExpression
}{parsed: map[string]*parsedExpression{}}

func parse(source string) (*parsedExpression, error) {
	cache.Lock()
	parsed, ok := cache.parsed[source]
	cache.Unlock()
	if ok {
		return parsed, nil
	}
	tree, err := parser.Parse(source)
	if err != nil {
		return nil, compileError(source, err)
	}
	parsed = &parsedExpression{
		references: referencesOf(tree.Node), quick: isQuickExpression(source, tree.Node),
		program: sync.OnceValues(func() (*vm.Program, error) { return compile(source) }),
	}
	if len(source) <= maxCachedSource {
		cache.Lock()
		defer cache.Unlock()
		if len(cache.parsed) >= maxCached {
			clear(cache.parsed)
		}
		cache.parsed[source] = parsed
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
