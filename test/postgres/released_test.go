//go:build unix

package postgres_test

import (
	"strings"
	"testing"

	"github.com/landfall-workflows/landfall/test/harness"
)

// The checks are those that cmd/landfall makes of the same release's data directory.
func TestDumpOfTheFirstReleaseOpensAndItsWorkflowsFinish(t *testing.T) {
	postgres := harness.StartPostgres(t)
	harness.Output(t, postgres.Tool(t, "pg_restore", "--no-owner", "--exit-on-error", "../../cmd/landfall/testdata/released/postgres.dump"))
	t.Setenv("LANDFALL_TEST_RELEASED_DUMP", postgres.URL())
	if output := runGo(t, "test", "-count=1", "-v", "-run=^TestReleased$", "./cmd/landfall"); !strings.Contains(output, "--- PASS: TestReleased/dump/") {
		t.Fatalf("the dump was not checked:\n%s", output)
	}
}
