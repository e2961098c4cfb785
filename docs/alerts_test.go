package docs_test

import (
	"io/fs"
	"regexp"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestEveryAlertIsInTheManual(t *testing.T) {
	rules := namesIn(t, "deploy/monitoring/alerts.yaml", `(?m)^ *- alert: (\w+)`)
	rows := namesIn(t, "docs/operate/observability.md", "(?m)^\\| `(Landfall\\w+)` \\|")
	if diff := cmp.Diff(rules, rows); diff != "" {
		t.Errorf("the table of alerts differs from the rule file (-rules +table):\n%s", diff)
	}
}

// namesIn returns, sorted, what the pattern's group matches in a file.
func namesIn(t *testing.T, file, pattern string) (names []string) {
	t.Helper()
	content, err := fs.ReadFile(root, file)
	for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(content, -1) {
		names = append(names, string(match[1]))
	}
	if len(names) == 0 {
		t.Fatalf("found no names in %s (%v)", file, err)
	}
	slices.Sort(names)
	return names
}
