package lint

import (
	"regexp"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
)

// checkTags checks the tags in every string inside a value.
func checkTags[T any](l *linter, field string, value *T, s scope) {
	expression.Walk(value, field, func(field, text string) { l.tags(field, text, s) })
}

func (l *linter) tags(field, text string, s scope) {
	for _, tag := range expression.Tags(text) {
		switch {
		case tag.Nested():
			l.usage.noteNested(tag)
			l.tags(field, tag.Body, s)
			if tag.IsExpression {
				l.functions(field, tag.Body)
			}
		case tag.IsExpression:
			l.expression(field, tag.Body, s)
		case tag.Reserved():
			l.variable(field, tag.Body, s)
		case tag.Body == "item":
			if found, _ := s.resolve(reference{name: tag.Body}); !found {
				l.warn(field, "{{item}} stays as text here, outside a step that loops", "pass it down as an argument")
			}
		}
	}
}

// bareExpression checks a field that is an expression without braces. Its tags are checked elsewhere.
func (l *linter) bareExpression(field, source string, s scope) {
	if expression.HasTags(source) {
		l.usage.all = l.usage.all || strings.Contains(source, "workflow")
		l.functions(field, source)
	} else if source != "" {
		l.expression(field, source, s)
	}
}

var (
	// mayBranch matches an expression that need not read all of its variables.
	mayBranch = regexp.MustCompile(`\?|\|\||&&|\b(if|or|and)\b`)
	// takesNil matches one that can work with the nil of a name that its group lacks.
	takesNil = regexp.MustCompile(`[=!]=|\b(in|default|coalesce|empty|ternary)\b`)
	// comparesText matches one that compares a parameter or a result with a boolean or a number.
	comparesText = regexp.MustCompile(`(?:\.parameters(?:\.\w+|\[[^]]+\])|\.outputs\.result)\s*[=!]=\s*(true|false|\d+(?:\.\d+)?)\b`)
)

// functions reports whether all that an expression calls exists.
func (l *linter) functions(field, source string) bool {
	defer l.atRunTime()()
	unknown := expression.UnknownFunctions(source)
	for _, name := range unknown {
		l.fail(field, "there is no function "+quoted(name), l.suggest(name, expression.FunctionNames(), ""))
	}
	return len(unknown) == 0
}

// compile gives the variables that an expression reads, or none if it is invalid.
func (l *linter) compile(field, source string) [][]string {
	paths, err := expression.References(source)
	if err == nil {
		err = expression.Check(source)
	}
	l.failIf(field, err)
	if err != nil || !l.functions(field, source) {
		l.usage.all = true
		return nil
	}
	return paths
}

func (l *linter) expression(field, source string, s scope) {
	defer l.atRunTime()()
	paths := l.compile(field, source)
	if match := comparesText.FindStringSubmatch(source); match != nil {
		l.warn(field, "parameters and results are text, which never equals the bare "+match[1], `write "`+match[1]+`" in quotes`)
	}
	branches := mayBranch.MatchString(source)
	for _, path := range paths {
		ref := reference{field: field, name: strings.Join(path, "."), inExpression: true, optional: branches || l.lenient, mayBeSkipped: l.reach != always}
		l.usage.note(ref.name)
		found, why := s.resolve(ref)
		if found || len(path) == 0 || l.tally.Full(ref.optional) {
			continue
		}
		ref.optional = ref.optional || inKnownGroup(path, s) && takesNil.MatchString(source)
		if strings.Contains(source, ref.name+"-") {
			l.unresolved(ref, `an expression reads "-" as a minus`, `write a name that holds "-" as in steps['my-step']`)
			return
		}
		l.unresolved(ref, why, l.fixFor(ref, s))
	}
}

func inKnownGroup(path []string, s scope) bool {
	found, _ := s.resolve(reference{name: strings.Join(path[:len(path)-1], "."), inExpression: true})
	return found || len(path) == 1
}

func (l *linter) variable(field, name string, s scope) {
	l.usage.note(name)
	ref := reference{field: field, name: name, mayBeSkipped: l.reach != always}
	if found, why := s.resolve(ref); !found {
		l.unresolved(ref, why, l.fixFor(ref, s))
	}
}

func (l *linter) fixFor(ref reference, s scope) string {
	// The candidates are gathered only if a suggestion is still to be made.
	others := func(yield func(string) bool) {
		for name := range s.near(ref) {
			if name != ref.name && !yield(name) {
				return
			}
		}
	}
	return l.suggest(ref.name, others, adviceFor(ref.name))
}

func (l *linter) unresolved(ref reference, why, fix string) {
	message := quoted(ref.name) + " is not known here"
	if why != "" {
		message += ": " + why
	}
	if ref.optional {
		l.warn(ref.field, message, fix)
	} else {
		l.fail(ref.field, message, fix)
	}
}

// advice is the usual way out for an unknown variable, by its first fitting prefix.
var advice = []struct{ prefix, fix string }{
	{"inputs.parameters.", "declare it under the template's inputs.parameters"},
	{"workflow.parameters.", "declare it under spec.arguments.parameters"},
	{"workflow.outputs.", "set globalName on the output that gives it"},
	{"item", "an item is known only in the step that loops: pass it down as an argument"},
	{"pod.", "only a template that runs in a pod has pod.name"},
	{"steps.", "a later step of the same template can pass it on as an argument"},
	{"tasks.", "a dependent task of the same dag can pass it on as an argument"},
}

func adviceFor(name string) string {
	for _, a := range advice {
		if strings.HasPrefix(name, a.prefix) {
			return a.fix
		}
	}
	return ""
}
