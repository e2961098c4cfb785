package docker_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/landfall-workflows/landfall/test/harness"
)

const cleanUp = `
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata: {name: clean-up}
spec:
  entrypoint: main
  templates:
  - name: main
    container: {image: busybox, command: [sh, -c, 'rm -rf /tmp/data/*; echo done >/tmp/result']}
    outputs: {parameters: [{name: result, valueFrom: {path: /tmp/result}}]}
`

// A default container has no engine, and allows no namespaces.
func TestInsideAContainerStepsAreConfinedWithNoFlag(t *testing.T) {
	t.Parallel()
	engine, manifest := harness.StartEngine(t, "docker"), filepath.Join(t.TempDir(), "clean-up.yaml")
	harness.Check(t, os.WriteFile(manifest, []byte(cleanUp), 0o644))
	for _, user := range []string{"0", "65534"} {
		output := engine.Docker(t, "run", "--rm", "--user", user, "-v", harness.Binary(t)+":/landfall:ro", "-v", manifest+":/clean-up.yaml:ro",
			"busybox", "sh", "-ec", "mkdir /tmp/data; echo intact >/tmp/data/file; /landfall run /clean-up.yaml 2>&1; cat /tmp/data/file")
		if !strings.Contains(output, "confined by Landlock") || !strings.HasSuffix(output, "intact") {
			t.Errorf("as user %s:\n%s", user, output)
		}
	}
}
