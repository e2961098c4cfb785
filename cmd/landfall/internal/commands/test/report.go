package test

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/manifest"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/testfile"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/usage"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/workflowtest"
	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// maxRows is how much of a failed test's tree is shown without --verbose.
const maxRows = 30

// report prints each result as it comes, and keeps what the summary and JUnit need.
type report struct {
	cli.Console

	style   render.Style
	verbose bool
	// heading is the name of a file, until one of its tests is shown.
	heading string

	passed, failed int
	// shown are the problems that have been printed. The tests of one workflow would repeat them.
	shown   map[spec.Problem]bool
	reached map[workflowtest.Place]bool
	suites  []suite
}

func newReport(con cli.Console, verbose bool) *report {
	return &report{Console: con, style: con.Style(con.Stdout), verbose: verbose, shown: map[spec.Problem]bool{}, reached: map[workflowtest.Place]bool{}}
}

func (r *report) showProblems(problems spec.Problems) {
	var unseen spec.Problems
	for _, problem := range problems {
		if !r.shown[problem] {
			r.shown[problem], unseen = true, append(unseen, problem)
		}
	}
	fmt.Fprint(r.Stderr, render.Problems(unseen, r.Style(r.Stderr)))
}

func (r *report) addFile(name string, problems spec.Problems) {
	r.showProblems(problems)
	r.heading, r.suites = name, append(r.suites, suite{Name: name})
	if problems.Refuse() {
		r.suites[len(r.suites)-1].add(testCase{Name: filepath.Base(name), Error: newFault(problems.Error())}, 0)
	}
}

func (r *report) addTest(file *testfile.File, test *testfile.Test, result *workflowtest.Result, took time.Duration) {
	if r.heading != "" {
		fmt.Fprintln(r.Stdout, render.Clean(r.heading))
		r.heading = ""
	}
	fmt.Fprintf(r.Stdout, "  %s %s%s\n", r.style.Verdict(result.Passed()), render.Clean(test.Name), ending(result))
	r.showProblems(result.Problems)
	details := describe(file.Name(), result)
	writeIndented(r.Stdout, render.CleanLines(details))
	if result.Run != nil && (r.verbose || !result.Passed() && client.Ended(result.Run.Workflow.GetPhase())) {
		writeIndented(r.Stdout, r.tree(result))
	}
	c := testCase{Name: test.Name, Line: file.Line(test.Field)}
	switch {
	case result.Passed():
		r.passed++
	case result.Problems.Refuse():
		r.failed, c.Error = r.failed+1, newFault(result.Problems.Error())
	default:
		r.failed, c.Failure = r.failed+1, newFault(details)
	}
	r.suites[len(r.suites)-1].add(c, took)
	for place, ran := range result.Reached {
		place.File = filepath.Clean(place.File)
		r.reached[place] = r.reached[place] || ran
	}
}

// ending says how a test's workflow ended, since the test may not.
func ending(result *workflowtest.Result) string {
	if result.Run == nil || !client.Ended(result.Run.Workflow.GetPhase()) {
		return ""
	}
	w := result.Run.Workflow
	if took := w.GetFinishedAt().AsTime().Sub(w.GetCreatedAt().AsTime()); took > 0 {
		return fmt.Sprintf(" (%s after %s)", testfile.Phase(w.GetPhase()), testfile.Duration(took))
	}
	return fmt.Sprintf(" (%s)", testfile.Phase(w.GetPhase()))
}

// describe gives a test's failures, and what may explain them.
func describe(file string, result *workflowtest.Result) string {
	var text strings.Builder
	for _, failure := range result.Failures {
		fmt.Fprintf(&text, "%s:%d: %s\n", file, failure.Line, strings.ReplaceAll(failure.Message, "\n", "\n  "))
		if failure.Expected != "" {
			fmt.Fprintf(&text, "  expected: %s\n  got:      %s\n", failure.Expected, failure.Got)
		}
	}
	for i := 0; len(result.Failures) > 0 && i < len(result.Notes); i++ {
		text.WriteString(result.Notes[i] + "\n")
	}
	return text.String()
}

func (r *report) tree(result *workflowtest.Result) string {
	rows := slices.Collect(strings.Lines(strings.TrimPrefix(r.style.TestedSteps(result.Run.Nodes, result.Now), "\n")))
	if left := len(rows) - maxRows; left > 0 && !r.verbose {
		rows = append(rows[:maxRows], fmt.Sprintf("and %d more, which --verbose shows\n", left))
	}
	return strings.Join(rows, "")
}

func writeIndented(out io.Writer, text string) {
	for line := range strings.Lines(text) {
		fmt.Fprint(out, "    ", line)
	}
}

// conclude prints the summary, and fails unless every test has passed.
func (r *report) conclude(only string) error {
	refused := manifest.Err(slices.Collect(maps.Keys(r.shown)))
	switch total := r.passed + r.failed; {
	case total == 0 && refused == nil:
		return usage.Errorf("no test has a name that matches %q", only)
	case total == 0:
		return refused
	case only == "":
		r.listUnreached()
	}
	if r.failed == 0 {
		fmt.Fprintf(r.Stdout, "\n%s passed\n", count(r.passed, "test"))
		return refused
	}
	fmt.Fprintln(r.Stdout)
	return cmp.Or(refused, fmt.Errorf("%d of %s failed", r.failed, count(r.passed+r.failed, "test")))
}

func (r *report) listUnreached() {
	maps.DeleteFunc(r.reached, func(_ workflowtest.Place, ran bool) bool { return ran })
	if len(r.reached) > 0 {
		fmt.Fprintln(r.Stdout, "\nNo test reached these steps:")
	}
	for _, place := range slices.SortedFunc(maps.Keys(r.reached), func(a, b workflowtest.Place) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, cmp.Compare(a.Step, b.Step))
	}) {
		fmt.Fprintln(r.Stdout, render.Clean(fmt.Sprintf("  %s:%d: %s", place.File, place.Line, place.Step)))
	}
}

func count(number int, thing string) string {
	if number == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", number, thing)
}
