package testfile

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"net/netip"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Load reads and checks a file. It must not be run if the problems refuse it.
func Load(name string, data []byte) (*File, spec.Problems) {
	f, document, problems := spec.Decode[File](name, data)
	f.document = document
	for i, problem := range problems {
		for _, slip := range slips {
			if problem.Message == "unknown field" && slip.field.MatchString(problem.Field) {
				problems[i].Fix = slip.fix
			}
		}
	}
	if c := (&checker{}); !problems.Refuse() {
		c.file(f)
		problems = append(problems, document.Locate(c.problems)...)
	}
	slices.SortStableFunc(problems, func(a, b spec.Problem) int { return cmp.Compare(a.Line, b.Line) })
	return f, problems
}

// slips are fields that are right in another place.
var slips = []struct {
	field *regexp.Regexp
	fix   string
}{
	{regexp.MustCompile(`(mocks\[\d+\](\.tries\[\d+\])?|expect(\.steps\[\d+\])?)\.(result|parameters|artifacts)$`), `put it under "outputs:"`},
	{regexp.MustCompile(`expect\.steps\[\d+\]\.exitCode$`), `put it under "outputs:"`},
	{regexp.MustCompile(`(mocks|approvals|steps)\[\d+\]\.(name|task)$`), `write "step:" or "template:"`},
	{regexp.MustCompile(`mocks\[\d+\]\.try$`), `list an ending for each try under "tries:"`},
	{regexp.MustCompile(`mocks\[\d+\](\.tries\[\d+\])?\.phase$`), `give an exitCode or a cause, from which the phase follows`},
	{regexp.MustCompile(`^(name|parameters|approvals|expect)$`), `put it in a test, under "tests:"`},
	{regexp.MustCompile(`^(apiVersion|kind|metadata|spec)$`), "a test is no manifest: the workflow has a file of its own"},
}

// Name is the file's path.
func (f *File) Name() string { return f.document.File }

// Line is that of a field, or of its nearest ancestor that the file has.
func (f *File) Line(field string) int {
	return f.document.Locate(spec.Problems{{Field: field}})[0].Line
}

// Resolve gives the place that a path in the file names.
func (f *File) Resolve(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	path = filepath.Join(filepath.Dir(f.Name()), path)
	if path == "-" { // It would stand for standard input.
		return "./-"
	}
	return path
}

// Sibling is the workflow's file that goes with a test's file by its name.
func Sibling(name string) string {
	stem := strings.TrimSuffix(strings.TrimSuffix(name, filepath.Ext(name)), ".test")
	for _, extension := range []string{".yaml", ".yml", ".json"} {
		if _, err := os.Stat(stem + extension); err == nil {
			return stem + extension
		}
	}
	return stem + ".yaml"
}

// Beside is the test's file that goes with a workflow's file by its name.
func Beside(name string) string { return strings.TrimSuffix(name, filepath.Ext(name)) + ".test.yaml" }

// Sources returns the files and directories that hold the workflow, and a problem for each that is not there.
func (f *File) Sources() (paths []string, problems spec.Problems) {
	add := func(path, field, fix string) {
		if _, err := os.Stat(path); err != nil {
			problems = append(problems, spec.Problem{Field: field, Message: fmt.Sprintf("%s: %v", path, errors.Unwrap(err)), Fix: fix})
		}
		paths = append(paths, path)
	}
	for i, path := range f.Files {
		add(f.Resolve(path), fmt.Sprintf("files[%d]", i), "")
	}
	if len(paths) == 0 {
		add(Sibling(f.Name()), "", `name the workflow's files under "files:"`)
	}
	return paths, f.document.Locate(problems)
}

// checker finds the problems that the types cannot rule out, and tells each part its Field.
type checker struct {
	problems spec.Problems
	tally    spec.Tally
}

func (c *checker) refuse(bad bool, field, message, fix string) {
	if bad && !c.tally.Full(false) {
		c.problems = append(c.problems, c.tally.Count(spec.Problem{Field: field, Message: message, Fix: fix}))
	}
}

func (c *checker) file(f *File) {
	c.refuse(len(f.Tests) == 0, "tests", "the file has no tests", "add one with a name and an expect")
	c.mocks(f.Mocks, "mocks")
	named := map[string]bool{}
	for i := range f.Tests {
		t := &f.Tests[i]
		t.Field = fmt.Sprintf("tests[%d]", i)
		c.refuse(t.Name == "", t.Field+".name", "is missing", "say what the test shows")
		c.refuse(t.Name != "" && named[t.Name], t.Field+".name", fmt.Sprintf("another test is named %.80q too", t.Name), "")
		named[t.Name] = true
		c.contents(t.Artifacts, t.Field+".artifacts")
		c.mocks(t.Mocks, t.Field+".mocks")
		for j := range t.Approvals {
			a := &t.Approvals[j]
			c.selector(&a.Selector, fmt.Sprintf("%s.approvals[%d]", t.Field, j))
			c.refuse(a.Times != nil && *a.Times < 1, a.Field+".times", "must be at least 1", "")
		}
		for _, key := range slices.Sorted(maps.Keys(t.Semaphores)) {
			c.refuse(t.Semaphores[key] < 0, t.Field+".semaphores."+key, "must not be negative", "")
		}
		c.expect(&t.Expect, t.Field+".expect")
	}
}

func (c *checker) selector(s *Selector, field string) {
	s.Field = field
	c.refuse(s.Step == "" && s.Template == "", field, "picks no step", `add "step: NAME" or "template: NAME"`)
}

func isZero[T any](value T) bool { return reflect.ValueOf(value).IsZero() }

func (c *checker) mocks(mocks []Mock, field string) {
	for i := range mocks {
		m := &mocks[i]
		c.selector(&m.Selector, fmt.Sprintf("%s[%d]", field, i))
		c.refuse(m.Times != nil && *m.Times < 1, m.Field+".times", "must be at least 1", "")
		c.refuse(m.Tries != nil && !isZero(m.Ending), m.Field+".tries", "the mock has an ending besides its tries", "move that into each try")
		besidesDuration := m.Ending
		besidesDuration.Duration = nil
		c.refuse(m.Run && (m.Tries != nil || !isZero(besidesDuration)), m.Field+".run", "a step that really runs makes its own ending", "give it at most a duration")
		c.ending(m.Ending, m.Field)
		for j, try := range m.Tries {
			c.ending(try, fmt.Sprintf("%s.tries[%d]", m.Field, j))
		}
	}
}

func (c *checker) ending(e Ending, field string) {
	c.exit(e.Exit, field)
	c.contents(e.Outputs.Artifacts, field+".outputs.artifacts")
	_, err := netip.ParseAddr(cmp.Or(e.IP, "::"))
	c.refuse(err != nil, field+".ip", fmt.Sprintf("%.60q is no IP address", e.IP), "")
	c.refuse(e.Object != nil && e.Object[0] != '{', field+".object", "must be a mapping", "")
	answered := e.Response != nil || e.Keys != nil
	c.refuse(answered && e.Outputs.Result != nil, field+".outputs.result", "follows from the response or the keys", "remove one of the two")
	if r := e.Response; r != nil {
		c.refuse(r.StatusCode != 0 && (r.StatusCode < 100 || r.StatusCode > 999), field+".response.statusCode", "must have three digits", "")
	}
	for _, name := range slices.Sorted(maps.Keys(e.Containers)) {
		exit, at := e.Containers[name], field+".containers."+name
		c.exit(exit, at)
		c.refuse(exit.Cause.StrikesPod(), at+".cause", exit.Cause.String()+" strikes the whole pod", "move it out of containers")
	}
}

// StrikesPod reports whether a mock with the cause ends the whole pod, and not one command in it.
func (c Cause) StrikesPod() bool {
	return !slices.Contains([]landfallv1.Cause{
		landfallv1.Cause_CAUSE_UNSPECIFIED, landfallv1.Cause_CAUSE_EXIT_CODE, landfallv1.Cause_CAUSE_OOM_KILLED,
		landfallv1.Cause_CAUSE_COMMAND_NOT_STARTED, landfallv1.Cause_CAUSE_INPUT, landfallv1.Cause_CAUSE_OUTPUT,
	}, landfallv1.Cause(c))
}

// decidedByEngine says what brings about each of the causes that no pod gives by itself.
var decidedByEngine = map[landfallv1.Cause]string{
	landfallv1.Cause_CAUSE_DEADLINE:     "give a duration that is longer than the limit",
	landfallv1.Cause_CAUSE_CANCELLED:    "give the test a stopAfter or a terminateAfter",
	landfallv1.Cause_CAUSE_CHILD_FAILED: "give an exitCode",
	landfallv1.Cause_CAUSE_INVALID_SPEC: "give values that the workflow cannot use",
	landfallv1.Cause_CAUSE_DEADLOCK:     "give durations with which the locks are taken in that order",
	landfallv1.Cause_CAUSE_INTERNAL:     "give another cause",
}

// CanBeMocked reports whether a mock may have the cause.
func (c Cause) CanBeMocked() bool { return decidedByEngine[landfallv1.Cause(c)] == "" }

func (c *checker) exit(e Exit, field string) {
	c.refuse(!e.Cause.CanBeMocked(), field+".cause", "Landfall itself decides on "+e.Cause.String(), decidedByEngine[landfallv1.Cause(e.Cause)])
	c.refuse(e.ExitCode != nil && (*e.ExitCode < 0 || *e.ExitCode > math.MaxUint32), field+".exitCode", "is out of range", "")
	c.refuse(e.ExitCode != nil && *e.ExitCode == 0 && e.Cause != 0, field+".exitCode", "is 0, but the mock has a cause", "remove one of the two")
}

func (c *checker) contents(contents map[string]Content, field string) {
	for _, name := range slices.Sorted(maps.Keys(contents)) {
		content, at := contents[name], field+"."+name
		several := content.Text != nil && content.Files != nil || content.Path != "" && (content.Text != nil || content.Files != nil)
		c.refuse(several, at, "may have only one of text, files and path", "")
		for _, path := range slices.Sorted(maps.Keys(content.Files)) {
			c.refuse(!fs.ValidPath(path) || !filepath.IsLocal(path) || path == ".", at+".files."+path, "is no path inside a directory", "")
		}
	}
}

const assertsNothing = "asserts nothing"

func (c *checker) expect(e *Expect, field string) {
	c.refuse(isZero(*e), field, "the test "+assertsNothing, `add "expect: {phase: Succeeded}", or more`)
	c.outcome(e.Outcome, field)
	c.refuse(e.Phase == Phase(landfallv1.Phase_PHASE_SKIPPED) || e.Phase == Phase(landfallv1.Phase_PHASE_OMITTED), field+".phase", "only a step can be "+e.Phase.String(), "")
	c.refuse(e.Outputs != nil && (e.Outputs.Result != nil || e.Outputs.ExitCode != nil), field+".outputs", "a workflow has no result or exit code", "expect it of a step")
	c.refuse(len(e.Order) == 1, field+".order", assertsNothing, "name two steps or more")
	c.refuse(slices.Contains(e.Order, ""), field+".order", "has an empty name", "")
	for i := range e.Steps {
		s := &e.Steps[i]
		c.selector(&s.Selector, fmt.Sprintf("%s.steps[%d]", field, i))
		rest := *s
		rest.Selector, rest.Try, rest.Count = Selector{}, nil, nil
		c.refuse(isZero(rest) && s.Count == nil, s.Field, assertsNothing, "add a phase, or more")
		c.refuse(!isZero(rest) && s.Count != nil && *s.Count == 0 && s.Phase == 0, s.Field+".count", "is 0, so there is no step for the rest to be true of", "")
		c.refuse(slices.Contains(s.After, ""), s.Field+".after", "has an empty name", "")
		for i, number := range []*int{s.Try, s.Count, s.Tries} {
			c.refuse(number != nil && *number < 0, s.Field+[]string{".try", ".count", ".tries"}[i], "must not be negative", "")
		}
		c.outcome(s.Outcome, s.Field)
		c.refuse(s.Inputs != nil && isZero(*s.Inputs), s.Field+".inputs", assertsNothing, "")
		c.values(s.Inputs, s.Field+".inputs")
		c.matches(s.Env, s.Field+".env")
		for i, match := range []*Match{s.Image, s.Command, s.Source, s.URL, s.Body, s.Manifest} {
			c.match(match, s.Field+[]string{".image", ".command", ".source", ".url", ".body", ".manifest"}[i])
		}
	}
}

func (c *checker) outcome(o Outcome, field string) {
	c.match(o.Message, field+".message")
	if d := o.Duration; d != nil {
		c.refuse(d.Holds(0) && d.Holds(Forever), field+".duration", assertsNothing, "every duration is like that")
	}
	if o.Outputs != nil {
		c.refuse(isZero(*o.Outputs), field+".outputs", assertsNothing, "")
		c.match(o.Outputs.Result, field+".outputs.result")
		c.values(&o.Outputs.ExpectedValues, field+".outputs")
	}
}

func (c *checker) values(v *ExpectedValues, field string) {
	if v != nil {
		c.matches(v.Parameters, field+".parameters")
		c.matches(v.Artifacts, field+".artifacts")
	}
}

func (c *checker) matches(all map[string]Match, field string) {
	for _, name := range slices.Sorted(maps.Keys(all)) {
		c.match(new(all[name]), field+"."+name)
	}
}

func (c *checker) match(m *Match, field string) {
	if m == nil {
		return
	}
	if _, err := regexp.Compile(m.Matches); err != nil {
		c.refuse(true, field+".matches", strings.TrimPrefix(err.Error(), "error parsing regexp: "), "")
		return
	}
	// What holds for no text and for this one is taken to hold for all.
	c.refuse(m.Holds("") && m.Holds("\x00 any\ntext, 1"), field, assertsNothing, `any text is like that; for empty text, write ""`)
}
