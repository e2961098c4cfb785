package spec_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/landfall-workflows/landfall/pkg/spec"
)

// slips give each way to damage a line by one slip of that kind.
var slips = map[string]func(line string) []string{
	"a leading space": func(line string) []string { return []string{strings.TrimPrefix(line, " ")} },
	"a quote": func(line string) (damaged []string) {
		for i, char := range line {
			if char == '"' || char == '\'' {
				damaged = append(damaged, line[:i]+line[i+1:])
			}
		}
		return damaged
	},
	"a dash": func(line string) []string {
		if !strings.HasPrefix(strings.TrimSpace(line), "- ") {
			return nil
		}
		return []string{strings.Replace(line, "- ", "", 1), strings.Replace(line, "-", "", 1), strings.Replace(line, "-", " ", 1)}
	},
}

// distances gives, for each damaged copy that is no longer YAML, how far from the damage its error is.
func distances(t *testing.T, file string, slip func(string) []string) (all []int) {
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	lines := slices.Collect(strings.Lines(string(text)))
	for i, line := range lines {
		for _, damaged := range slip(line) {
			_, problems := spec.Load(file, []byte(strings.Join(lines[:i], "")+damaged+strings.Join(lines[i+1:], "")))
			if len(problems) > 0 && strings.HasPrefix(problems[0].Message, "not valid YAML") {
				all = append(all, max(problems[0].Line-(i+1), i+1-problems[0].Line))
			}
		}
	}
	return all
}

func TestNineInTenSyntaxErrorsAreWithinALineOfTheDamage(t *testing.T) {
	examples, err := filepath.Glob("../../docs/examples/*.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for name, slip := range slips {
		counts, total, worst := map[int]int{}, 0, 0
		for _, example := range examples {
			for _, distance := range distances(t, example, slip) {
				counts[distance]++
				total, worst = total+1, max(worst, distance)
			}
		}
		near := counts[0] + counts[1]
		t.Logf("without %s: of %d errors, %d are on the line and %d within one; the worst is %d off", name, total, counts[0], near, worst)
		if total < 50 || near*10 < total*9 {
			t.Errorf("without %s, %d of %d errors are within a line", name, near, total)
		}
	}
}

func TestASyntaxErrorSaysWhatIsMissingAndWhere(t *testing.T) {
	for text, want := range map[string]string{
		"a: 'x\nb: y\nc: z\n":                                      "f.yaml:1: not valid YAML: a quote on this line has no partner",
		"a: x\nb: [y\"]\nc: [\"y]\nd: [\"z\"]\ne: \"\"\n":          "f.yaml:3: not valid YAML: a quote on this line has no partner",
		"a: \"x\nb:\n  c: \"2\"\n\n  d: y\n":                       "f.yaml:1: not valid YAML: a quote on this line has no partner",
		"a: \"two\n  lines\"\nb: x\n c: y\n":                       "f.yaml:4: not valid YAML: mapping values",
		"a:\n    b: x\n    c: y\n\n  # next\n  - b: z\n":           `f.yaml:2: not valid YAML: line 6 goes on with a list that this line does not start (put "- " before it, in column 3`,
		"a:\n    - b: x\n    - b: y\n  - b: z\n":                   "f.yaml:4: not valid YAML: did not find expected key",
		"a:\n b:\n    - x\n    - y\n  c: z\n":                      "f.yaml:2: not valid YAML: this line does not line up with line 5",
		"a: [\n  {b: x},\n  {b: y}\n  {b: z},\n]\n":                "f.yaml:3: not valid YAML: did not find expected ',' or ']'",
		"a: x\nb: [y, z\n\n\nc: x\n":                               "f.yaml:2: not valid YAML: did not find expected ',' or ']'",
		"a: x\nb: [y, z" + strings.Repeat("\n", 10_000) + "c: x\n": "f.yaml:2: ",
		"a: x\n---\nb: y\nc: *gone\nd: z\n":                        "f.yaml:4: not valid YAML: unknown anchor",
		"a: x\nb: \x01\nc: z\n":                                    "f.yaml:2: not valid YAML: control characters",
		"a:\r  b: x\r  c: y\r d: z\r":                              "f.yaml:4: ",
		"a:\r\n  b: x\r\n  c: y\r\n d: z":                          "f.yaml:4: ",
	} {
		_, problems := spec.Load("f.yaml", []byte(text))
		wantProblems(t, problems, want)
	}
}

// Stricter YAML libraries refuse each of these, or read it otherwise.
func TestWhatKubernetesLetsPassIsRead(t *testing.T) {
	document, _ := loadOne(t, head+`spec: {templates: [{container: {args: [-f, -, "it\'s", note:, x]}}]}#comment`)
	if diff := cmp.Diff([]string{"-f", "-", "it's", "note:", "x"}, document.Workflow.Spec.Templates[0].Container.Args); diff != "" {
		t.Error(diff)
	}
}
