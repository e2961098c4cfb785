package docker_test

import (
	"testing"

	"github.com/landfall-workflows/landfall/test/harness"
)

func TestResumeGoesByTheImagesDigest(t *testing.T) {
	onUsualEngines(t, func(t *testing.T, engine *harness.Engine) {
		r := startRegistry(t, engine)
		image := r.push(t, "resumed:1", "first")
		env := []string{"DOCKER_CONFIG=" + configDir(t, r.config(registryPassword)), "LANDFALL_CACHE_DIR=" + t.TempDir()}
		resume := func(wants ...string) {
			t.Helper()
			command := runCommand(t, engine, sideBySide("", "image: '"+image+"', imagePullPolicy: Always"), env...)
			command.Args = append(command.Args, "--resume")
			requireSaid(t, command, wants...)
		}
		resume("says first")
		forget(t, engine, engine.Docker(t, "inspect", "--format", "{{.Id}}", image)) // It is about to lose its tag.
		resume("Reused 1 of 1")
		r.push(t, "resumed:1", "second")
		resume("says second", "in the image "+image)
	})
}
