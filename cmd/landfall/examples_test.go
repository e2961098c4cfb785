//go:build unix

package main

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/manifest"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/testfile"
)

const examplesDir = "../../docs/examples"

// exampleOutput is some of what each example prints. An example that is not listed fails.
var exampleOutput = map[string][]string{
	"approval.yaml":     {": mooring at the berth for visitors\n"},
	"artifacts.yaml":    {": The north bay: 12 fathoms\n"},
	"conditions.yaml":   {": CAST OFF\n", "stay Skipped"},
	"containers.yaml":   {": serving fried herring with potatoes\n"},
	"dag.yaml":          {".publish\n", "withdraw Omitted"},
	"data.yaml":         {": wind south-west, 4\n"},
	"exit-handler.yaml": {": anchor up; the survey has Succeeded\n"},
	"hello.yaml":        {": Hello, world, from Landfall.\n"},
	"loops.yaml":        {": high water at Brest: 6.1 m\n", ": Tern has berthed\n", ": bell 3\n"},
	"outputs.yaml":      {": 320 kg aboard\n"},
	"retries.yaml":      {": no answer to call 1\n", ": the harbour answers\n"},
	"secrets.yaml":      {": calling on channel 16 with a passphrase of 15 characters\n"},
	"steps.yaml":        {": measuring the leaves\n", ": pouring\n"},
	"templates.yaml":    {": Tern signals: all is well\n", ": Tern signals: homeward bound\n"},
}

func TestEveryExampleSucceeds(t *testing.T) {
	files, err := fs.Glob(os.DirFS(examplesDir), "*.yaml") // the Windows examples have tests of their own
	for _, file := range files {
		if !manifest.IsTest(file) && !slices.Contains(files, testfile.Beside(file)) {
			t.Errorf("%s has no test for `landfall test`", file)
		}
	}
	files = slices.DeleteFunc(files, manifest.IsTest)
	if err != nil || len(files) != len(exampleOutput) {
		t.Fatalf("found %d examples (%v), but know what %d print", len(files), err, len(exampleOutput))
	}
	processes := "process"
	if runtime.GOOS == "linux" {
		processes = "confined" // The scripts run unconfined.
	}
	for _, file := range files {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			output, err := exec.CommandContext(t.Context(), "landfall", "run", "--runtime", processes, filepath.Join(examplesDir, file)).CombinedOutput()
			if err != nil || len(exampleOutput[file]) == 0 {
				t.Fatalf("failed (%v), or is not in exampleOutput:\n%s", err, output)
			}
			for _, want := range exampleOutput[file] {
				if !strings.Contains(string(output), want) {
					t.Errorf("want %q in:\n%s", want, output)
				}
			}
		})
	}
}
