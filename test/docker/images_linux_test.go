package docker_test

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/landfall-workflows/landfall/test/harness"
)

// sideBySide is a workflow with one step for each container, which is given in YAML's flow style.
func sideBySide(specFields string, containers ...string) string {
	var steps, templates strings.Builder
	for i, container := range containers {
		fmt.Fprintf(&steps, "{name: s%d, template: t%d}, ", i, i)
		fmt.Fprintf(&templates, "{name: t%d, container: {%s}}, ", i, container)
	}
	return fmt.Sprintf("apiVersion: argoproj.io/v1alpha1\nkind: Workflow\nmetadata: {name: images}\nspec: {%s entrypoint: main, templates: [%s {name: main, steps: [[%s]]}]}\n",
		specFields, &templates, &steps)
}

// runCommand prepares `landfall run`. Its variables take the place of the engine's.
func runCommand(t *testing.T, engine *harness.Engine, manifest string, env ...string) *exec.Cmd {
	command := engine.Command(t, harness.Binary(t), "run", "--runtime", "docker", "-")
	command.Stdin, command.Env = strings.NewReader(manifest), append(command.Env, env...)
	return command
}

func requireSaid(t *testing.T, command *exec.Cmd, wants ...string) {
	t.Helper()
	said, err := command.CombinedOutput()
	if command.ProcessState == nil || !command.ProcessState.Exited() {
		t.Fatalf("it did not end by itself (%v):\n%s", err, said)
	}
	for _, want := range wants {
		if !bytes.Contains(said, []byte(want)) {
			t.Fatalf("%q is missing (%v) from:\n%s", want, err, said)
		}
	}
}

func (r *privateRegistry) config(password string) string {
	return fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, r.host, base64.StdEncoding.EncodeToString([]byte(registryUser+":"+password)))
}

func configDir(t *testing.T, config string) string {
	dir := t.TempDir()
	harness.Check(t, os.WriteFile(filepath.Join(dir, "config.json"), []byte(config), 0o600))
	return dir
}

func TestAnImageThatWasNeverPushedRunsAsItSays(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine *harness.Engine) {
		image, built := "localhost/"+strings.ToLower(rand.Text()), imageThatSays(t, "cmd")
		tag, err := name.NewTag(image + ":latest")
		harness.Check(t, err)
		var archive bytes.Buffer
		harness.Check(t, tarball.Write(tag, built, &archive))
		load := engine.Command(t, "docker", "load")
		load.Stdin = &archive
		harness.Output(t, load)
		forget(t, engine, image)
		id := engine.Docker(t, "inspect", "--format", "{{.Id}}", image)

		requireSaid(t, runCommand(t, engine, sideBySide("",
			"image: "+image,
			"image: '"+image+":latest', imagePullPolicy: Always, args: [always]",
			"image: '"+id+"', args: [id]",
			"image: absent, imagePullPolicy: Never",
			"image: Not/Valid",
		)), "1234 says cmd", "1234 says always", "1234 says id", `does not have image "absent", and its imagePullPolicy is Never`, `"Not/Valid" is not a valid name`)
	})
}

func TestPullsUseTheLoginsOfTheUserAndOfThePod(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine *harness.Engine) {
		r := startRegistry(t, engine)
		image := "image: '" + r.push(t, "app:1", "first") + "'"
		requireSaid(t, runCommand(t, engine, sideBySide("", image)), "cannot pull image", "run `docker login "+r.host+"`")

		helped := configDir(t, `{"credsStore": "test"}`)
		helper := fmt.Sprintf("#!/bin/sh\necho '{\"Username\": %q, \"Secret\": %q}'\n", registryUser, registryPassword)
		harness.Output(t, exec.Command("sh", "-c", `printf %s "$1" >"$0" && chmod +x "$0"`, filepath.Join(helped, "docker-credential-test"), helper))
		requireSaid(t, runCommand(t, engine, sideBySide("", image), "DOCKER_CONFIG="+helped, "PATH="+helped+":"+os.Getenv("PATH")), "pulling image", "1234 says first")

		// Only Always notices that the tag has moved. The first Secret is out of date.
		forget(t, engine, engine.Docker(t, "inspect", "--format", "{{.Id}}", r.host+"/app:1"))
		r.push(t, "app:1", "second")
		if engine.Kind == "docker" { // Podman cannot tell that it did not build the image.
			requireSaid(t, runCommand(t, engine, sideBySide("", image+", imagePullPolicy: Always")), "cannot pull image")
		}
		const secret = "---\n{apiVersion: v1, kind: Secret, metadata: {name: %s}, type: kubernetes.io/dockerconfigjson, stringData: {.dockerconfigjson: '%s'}}\n"
		manifest := sideBySide("imagePullSecrets: [{name: old}, {name: new}],", image+", imagePullPolicy: Always") +
			fmt.Sprintf(secret, "old", r.config("wrong")) + fmt.Sprintf(secret, "new", r.config(registryPassword))
		requireSaid(t, runCommand(t, engine, manifest), "1234 says second")
	})
}

func TestStepsShareOnePullAndShowItsProgress(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine *harness.Engine) {
		r := startRegistry(t, engine)
		image := r.push(t, "slow", "done")
		address, _ := engine.StartServerWith(t, []string{"DOCKER_CONFIG=" + configDir(t, r.config(registryPassword))})
		landfall := func(args ...string) *exec.Cmd {
			return engine.Command(t, harness.Binary(t), append(args, "--server", address)...)
		}
		r.held.Lock()
		submit := landfall("submit", "-")
		submit.Stdin = strings.NewReader(sideBySide("", "image: '"+image+"'", "image: '"+image+"'"))
		harness.Output(t, submit)
		progress := fmt.Sprintf("pulling image %q", image)
		if engine.Kind == "docker" {
			progress += ": 0 of 1 layers, "
		}
		harness.Await(t, "both steps to show the pull", func() bool { return strings.Count(harness.Output(t, landfall("get", "images")), progress) == 2 })
		requireSaid(t, landfall("why", "images"), progress)
		r.held.Unlock()
		harness.Output(t, landfall("wait", "images"))
		if downloads := r.largeDownloads.Load(); downloads != 1 {
			t.Errorf("the layer was downloaded %d times", downloads)
		}
		harness.Await(t, "the containers to go", func() bool {
			return !strings.Contains(engine.Docker(t, "ps", "--all", "--format", "{{.Image}}"), r.host)
		})
	})
}
