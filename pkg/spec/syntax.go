package spec

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var (
	tabIndent = regexp.MustCompile(`(?m)^ *\t`)
	bareTag   = regexp.MustCompile(`(?m)(^ *-|:) +\{\{`)
)

// syntaxProblem explains why a text is not YAML, at the line that has to change.
//
// The library names the line on which the enclosing list or mapping began, which may be far above.
// Those that name the right token (go-yaml v4, goccy/go-yaml) refuse files that Kubernetes reads,
// such as one with [kubectl, apply, -f, -] or "\'", and are as far off for a missing quote.
func syntaxProblem(text []byte, err error) *Problem {
	_, message := splitError(err)
	search := newFaultSearch(text)
	stop := search.stop()
	problem := &Problem{Line: stop.number(), Message: "not valid YAML: " + message}
	if strings.Contains(message, "exceeded max depth") {
		problem.Message = "values are nested deeper than the limit of " + strconv.Itoa(MaxNesting) + " levels"
	} else if quote, ok := search.openQuote(stop); ok {
		problem.Line, problem.Message = quote.number(), "not valid YAML: a quote on this line has no partner on it"
		problem.Fix = "add the missing quote"
	} else if item, ok := search.missingDash(stop); ok {
		problem.Line, problem.Message = item.number(), fmt.Sprintf("not valid YAML: line %d goes on with a list that this line does not start", stop.number())
		problem.Fix = fmt.Sprintf(`put "- " before it, in column %d, or check the indentation of line %d`, stop.indent()+1, stop.number())
	} else if outer, ok := search.missingSpace(stop); ok {
		problem.Line, problem.Message = outer.number(), fmt.Sprintf("not valid YAML: this line does not line up with line %d", stop.number())
		problem.Fix = "indent it by one more space"
	} else {
		problem.Fix = syntaxFix(stop, message)
	}
	return problem
}

func syntaxFix(stop line, message string) string {
	switch near := stop.text[stop.previous().start:stop.end]; {
	case bytes.ContainsRune(near, '\u00a0'):
		return "replace the no-break spaces (U+00A0) here with ordinary ones"
	case tabIndent.Match(near):
		return "indent with spaces, not tabs"
	case bareTag.Match(stop.bytes()):
		return quoteTheTag
	case strings.Contains(message, "mapping values are not allowed"):
		return `check the indentation and the dash of this line and the one before, and put quotes around text that holds ": "`
	case strings.Contains(message, "did not find expected ','"):
		return "check the commas, quotes and brackets"
	case strings.Contains(message, "find expected"):
		return "check the line's indentation, dash and quotes"
	}
	return ""
}

var errorForm = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)

// splitError gives 0 for an error that names no line.
func splitError(err error) (number int, message string) {
	match := errorForm.FindStringSubmatch(err.Error())
	number, _ = strconv.Atoi(match[1])
	return number, match[2]
}
