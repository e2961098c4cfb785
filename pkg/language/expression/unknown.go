package expression

import (
	"net/url"
	"regexp"
	"strings"
)

// A plan works out tags before anything has run. There, a value that is known only at run time is a mark in
// the text. It passes through substitution as any text does, and makes unknown whatever is computed from it.
// The mark lies between two of Unicode's noncharacters, and is one word in YAML, JSON and paths.
const (
	markStart = "\uFDD0"
	markEnd   = "\uFDD1"
	// maxDescription keeps a mark short, however many expressions it has passed through.
	maxDescription = 120
)

// marks also matches one whose end has been cut off.
var marks = regexp.MustCompile(markStart + `[\w.~%+-]*` + markEnd + `?`)

// Unknown returns the mark for a value that is known only at run time. what says where that comes from.
func Unknown(what string) string {
	what = strings.Join(strings.Fields(ReplaceUnknown(what, func(inner string) string { return inner })), " ")
	if len(what) > maxDescription {
		what = strings.ToValidUTF8(what[:maxDescription], "") + "..."
	}
	return markStart + url.QueryEscape(what) + markEnd
}

// HasUnknown reports whether a text of a plan holds a mark.
func HasUnknown(text string) bool { return strings.Contains(text, markStart) }

// MentionsUnknown reports whether a message is about such a text, which it may have quoted with %q.
func MentionsUnknown(message string) bool {
	return HasUnknown(message) || strings.Contains(message, `\ufdd0`)
}

// ReplaceUnknown replaces each mark by what a function makes of its description.
func ReplaceUnknown(text string, replace func(what string) string) string {
	if !HasUnknown(text) {
		return text
	}
	return marks.ReplaceAllStringFunc(text, func(mark string) string {
		what, _ := url.QueryUnescape(strings.Trim(mark, markStart+markEnd)) // One that was cut may lose its description.
		return replace(what)
	})
}

// Undecided reports whether a text that was worked out in a scope is known only at run time. Outside a plan none is.
func Undecided(text string, scope Scope) bool {
	_, partial := evaluatorOf(scope).(Partial)
	return partial && HasUnknown(text)
}

// UnknownGroup is a group in which every variable is known only at run time, but for some.
func UnknownGroup(name string, known Vars) Printed {
	return Printed{Scope: unknownGroup{name, known}, Text: func() (string, error) { return Unknown(name), nil }}
}

type unknownGroup struct {
	name  string
	known Vars
}

func (g unknownGroup) Lookup(name string) (any, bool) {
	head, _, _ := strings.Cut(name, ".")
	if _, known := g.known[head]; known {
		return g.known.Lookup(name)
	}
	return Unknown(g.name + "." + name), true
}

// Names has one that is not known, for an expression that reads the whole group.
func (g unknownGroup) Names() []string { return append(g.known.Names(), "*") }

// Partial is the Evaluator of a plan. A job that reads a mark, the clock or chance gives a mark. A condition
// that does so holds, so that the plan shows what it guards.
type Partial struct {
	// Evaluator runs the other jobs. With none they run in this process.
	Evaluator Evaluator
}

// Evaluate implements [Evaluator].
func (p Partial) Evaluate(job Job) (Result, error) {
	switch {
	case job.IsCondition && HasUnknown(job.Source):
		return Result{Text: "true", IsBool: true}, nil
	case !job.IsCondition && (holdsUnknown(job.Variables) || varies(job.Source)):
		return Result{Text: Unknown(job.Source)}, nil
	case p.Evaluator == nil:
		return job.Run(), nil
	}
	return p.Evaluator.Evaluate(job)
}

func holdsUnknown(value any) bool {
	switch value := value.(type) {
	case string:
		return HasUnknown(value)
	case map[string]any:
		for name, inner := range value {
			if HasUnknown(name) || holdsUnknown(inner) {
				return true
			}
		}
	}
	return false
}
