//go:build unix

package clients_test

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/landfall-workflows/landfall/test/harness"
)

var (
	shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")
	// printed is a line that the command above it prints.
	printed = regexp.MustCompile(`(?m)^# (.*\n)`)
)

func TestTheManualsCommandsPrintWhatItShows(t *testing.T) {
	for _, program := range []string{"grpcurl", "curl", "jq"} {
		if _, err := exec.LookPath(program); err != nil {
			harness.Missing(t, "there is no "+program+": run make test-clients")
		}
	}
	page, err := os.ReadFile("../../docs/reference/api.md")
	harness.Check(t, err)
	blocks := shellBlock.FindAllStringSubmatch(strings.ReplaceAll(string(page), "localhost:2746", harness.StartLocal(t)), -1)
	if len(blocks) == 0 {
		t.Fatal("the page has no commands")
	}
	for _, block := range blocks {
		var want strings.Builder
		for _, line := range printed.FindAllStringSubmatch(block[1], -1) {
			want.WriteString(line[1])
		}
		command := exec.CommandContext(harness.Context(t), "bash", "-euo", "pipefail", "-c", block[1])
		command.Dir = "../.."
		if output, err := command.CombinedOutput(); err != nil || string(output) != want.String() {
			t.Errorf("%s\ngave %v and:\n%s", block[1], err, output)
		}
	}
}
