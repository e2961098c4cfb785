package spec

import (
	"fmt"
	"slices"
	"strings"
)

// Problem is one problem in a document.
type Problem struct {
	File string
	// Line counts from 1. It is 0 when unknown.
	Line int
	// Field is a path from the document's root, such as "spec.templates[0].container.image".
	Field   string
	Message string
	// Fix is the likely way out, if one is known.
	Fix string
	// Warning marks a problem that does not keep the document from running.
	Warning bool
	// Column is where the Field starts on the Line, in characters from 1. It is 0 when unknown.
	Column int
}

// String gives "file:line: field: message (fix)", less the parts that are unknown.
func (p Problem) String() string {
	var text strings.Builder
	switch {
	case p.File != "" && p.Line > 0:
		fmt.Fprintf(&text, "%s:%d: ", p.File, p.Line)
	case p.File != "":
		text.WriteString(p.File + ": ")
	case p.Line > 0:
		fmt.Fprintf(&text, "line %d: ", p.Line)
	}
	if p.Warning {
		text.WriteString("warning: ")
	}
	if p.Field != "" {
		text.WriteString(p.Field + ": ")
	}
	text.WriteString(p.Message)
	if p.Fix != "" {
		text.WriteString(" (" + p.Fix + ")")
	}
	return text.String()
}

// Problems is every problem that was found.
type Problems []Problem

// Error lists the problems, one a line.
func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}

// Refuse reports whether any problem is more than a warning.
func (ps Problems) Refuse() bool {
	return slices.ContainsFunc(ps, func(p Problem) bool { return !p.Warning })
}

// Tally keeps a report to MaxProblems errors and as many warnings. The two are counted apart,
// so that warnings never crowd out an error.
type Tally struct{ errors, warnings int }

// Full reports whether further warnings, or further errors, are left out.
func (t *Tally) Full(warning bool) bool { return *t.of(warning) > MaxProblems }

// Count gives the problem back or, for the first one too many, a note that says so.
func (t *Tally) Count(p Problem) Problem {
	if *t.of(p.Warning)++; t.Full(p.Warning) {
		return Problem{Message: fmt.Sprintf("only the first %d are shown, and there are more", MaxProblems), Warning: p.Warning}
	}
	return p
}

func (t *Tally) of(warning bool) *int {
	if warning {
		return &t.warnings
	}
	return &t.errors
}
