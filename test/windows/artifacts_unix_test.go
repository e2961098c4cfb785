//go:build unix

package windows

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/test/harness"
)

var withS3 = flag.Bool("windows.s3", false, "also build the Windows toolbox, which takes minutes, and use the test cluster's S3")

// roundTrip takes a directory from Linux through a Windows step, which adds a file to it, and back.
// FIRST and SECOND stand for the packing and the place of each output.
const roundTrip = `
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata: {generateName: trip-}
spec:
  entrypoint: main
  volumes: [{name: here, hostPath: {path: HERE}}]
  templates:
    - name: main
      steps:
        - [{name: there, template: there}]
        - [{name: windows, template: windows, arguments: {artifacts: [{name: it, from: "{{steps.there.outputs.artifacts.it}}"}]}}]
        - [{name: back, template: back, arguments: {artifacts: [{name: it, from: "{{steps.windows.outputs.artifacts.it}}"}]}}]
    - name: there
      container: {image: linux, command: [sh, -c, "mkdir -p HERE/made/a/b && echo deep >'HERE/made/a/b/å b'"]}
      outputs: {artifacts: [{name: it, path: HERE/made, FIRST}]}
    - name: windows
      inputs: {artifacts: [{name: it, path: HERE/on-windows}]}
      container: {image: windows, command: PROBE, env: [{name: ON_WINDOWS, value: "yes"}], volumeMounts: [{name: here, mountPath: HERE}]}
      outputs: {artifacts: [{name: it, path: 'Z:HERE\on-windows', SECOND}]}
    - name: back
      inputs: {artifacts: [{name: it, path: HERE/back}]}
      container: {image: linux, command: [sh, -c, "cd HERE/back && grep -r ."]}
`

func TestNestedDirectorySurvivesATripThroughWindows(t *testing.T) {
	if *whole {
		t.Skip("needs a Linux landfall: leave out -windows.whole")
	}
	stores := map[string]func(key string) string{"own": func(key string) string { return "landfall: {key: " + key + "}" }}
	var objects string
	if *withS3 {
		harness.Check(t, build("windows", module+"/cmd/landfall-toolbox"))
		cluster := harness.NewCluster(t)
		location, secrets := cluster.S3(t)
		id, idErr := secrets(location.AccessKeySecret)
		key, keyErr := secrets(location.SecretKeySecret)
		harness.Check(t, errors.Join(idErr, keyErr))
		objects = fmt.Sprintf("---\n{apiVersion: v1, kind: Secret, metadata: {name: %s}, stringData: {%s: %q, %s: %q}}",
			location.AccessKeySecret.Name, location.AccessKeySecret.Key, id, location.SecretKeySecret.Key, key)
		stores["s3"] = func(key string) string {
			below := *location
			below.Key += "/" + key
			return "s3: " + asJSON(t, below)
		}
	}
	for name, store := range stores {
		for _, packing := range []string{"tar", "zip", "none"} {
			t.Run(name+" "+packing, func(t *testing.T) {
				t.Parallel()
				here, archive := t.TempDir(), "archive: {"+packing+": {}}, "
				output := runMixed(t, strings.NewReplacer(
					"HERE", here, "FIRST", archive+store(packing+"/first"), "SECOND", archive+store(packing+"/second"),
					"PROBE", asJSON(t, probe("write", windowsPath(here)+`\on-windows\a\b\new`, "6f6b")),
				).Replace(roundTrip)+objects)
				if !strings.Contains(output, ": a/b/å b:deep\n") || !strings.Contains(output, ": a/b/new:ok\n") {
					t.Errorf("got:\n%s", output)
				}
			})
		}
	}
}

func asJSON(t *testing.T, value any) string {
	text, err := json.Marshal(value)
	harness.Check(t, err)
	return string(text)
}

// runMixed is `landfall run` with the Windows executor for the step that asks for it, and for its
// staging. As in startServer, a script takes the program's place once that runs.
func runMixed(t *testing.T, manifest string) string {
	built, path := filepath.Join(*programs, "landfall"), filepath.Join(t.TempDir(), "landfall")
	harness.Check(t, os.Link(built, path))
	var output bytes.Buffer
	run := exec.CommandContext(harness.Context(t), path, "run", "--runtime", "process", "-")
	run.Env, run.Stdout, run.Stderr = append(os.Environ(), "LANDFALL_ISOLATION=off", "LC_ALL=C.UTF-8"), &output, &output
	input, err := run.StdinPipe()
	harness.Check(t, errors.Join(err, run.Start()))
	script := fmt.Sprintf("#!/bin/sh\ncase \"$ON_WINDOWS $*\" in 'yes executor run' | *stage*/on-windows) shift; TESTBED_TOOLS=%q exec %q %q \"$@\"; esac\nexec %q \"$@\"\n",
		os.Getenv("TESTBED_TOOLS"), wineRun, filepath.Join(*programs, startup.WindowsExecutorName), built)
	harness.Check(t, errors.Join(os.Remove(path), os.WriteFile(path, []byte(script), 0o700)))
	_, err = io.WriteString(input, manifest)
	if err := errors.Join(err, input.Close(), run.Wait()); err != nil {
		t.Fatalf("%v:\n%s", err, &output)
	}
	return output.String()
}
