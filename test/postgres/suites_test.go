//go:build unix

// Package postgres_test runs the product's own store and service suites on a real PostgreSQL.
package postgres_test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/landfall-workflows/landfall/pkg/platform/database/databasetest"
	"github.com/landfall-workflows/landfall/test/harness"
)

const module = "github.com/landfall-workflows/landfall"

func TestEverySuiteThatUsesADatabasePassesOnPostgres(t *testing.T) {
	t.Setenv(databasetest.PostgresVariable, harness.StartPostgres(t).URL())
	if !databasetest.New(t).Shared() {
		t.Fatal("the suites would run on SQLite")
	}
	t.Log("\n" + runGo(t, append([]string{"test", "-count=1"}, suites(t)...)...))
}

// suites are found by their imports, so that a new one cannot be left out.
func suites(t *testing.T) (packages []string) {
	const format = `{{.ImportPath}} {{join .TestImports " "}} {{join .XTestImports " "}}`
	for line := range strings.Lines(runGo(t, "list", "-f", format, "./...")) {
		if fields := strings.Fields(line); slices.Contains(fields[1:], module+"/pkg/platform/database/databasetest") {
			packages = append(packages, fields[0])
		}
	}
	if len(packages) == 0 {
		t.Fatal("no suite imports databasetest")
	}
	return packages
}

func runGo(t *testing.T, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "go", args...)
	command.Dir, command.Stderr = "../..", os.Stderr
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
	return string(output)
}
