//go:build unix

package main

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// dumpVariable holds the URL of a PostgreSQL into which test/postgres has loaded the released dump.
const dumpVariable = "LANDFALL_TEST_RELEASED_DUMP"

// TestReleased opens what the first release stored, and finishes its open workflows. See testdata/released.
func TestReleased(t *testing.T) {
	fixtures, err := filepath.Abs("testdata/released")
	if err != nil {
		t.Fatal(err)
	}
	databases := map[string]string{"folder": "data/landfall.db", "backup": "data/landfall.db"}
	if url := os.Getenv(dumpVariable); url != "" {
		databases = map[string]string{"dump": url}
	}
	for source, database := range databases {
		t.Run(source, func(t *testing.T) {
			t.Parallel()
			params := scriptsIn(t, fixtures, "FIXTURES="+fixtures, "DATABASE="+database)
			params.Condition = func(name string) (bool, error) { return name == source, nil }
			params.Cmds = maps.Clone(params.Cmds)
			params.Cmds["post"] = post
			testscript.Run(t, params)
		})
	}
}

// post is the command `post PATH FILE`, which sends JSON to the server and prints the reply.
func post(ts *testscript.TestScript, _ bool, args []string) {
	url := fmt.Sprintf("http://%s%s", ts.Getenv("LANDFALL_SERVER"), args[0])
	response, err := http.Post(url, "application/json", strings.NewReader(ts.ReadFile(args[1]))) //nolint:noctx // the test's timeout bounds it
	ts.Check(err)
	defer response.Body.Close()
	_, err = io.Copy(ts.Stdout(), response.Body)
	ts.Check(err)
}
