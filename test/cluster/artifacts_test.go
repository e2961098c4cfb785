package cluster_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/pkg/artifact/bucket"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/test/harness"
)

// passing is a workflow in which `use` gets the artifact "it" from `make`. Each is a template's fields.
func passing(specFields string, maker, user []string) string {
	return oneStep(`steps: [[{name: make, template: make}], [{name: use, template: use, arguments: {artifacts: [{name: it, from: "{{steps.make.outputs.artifacts.it}}"}]}}]]`) +
		"\n    - name: make\n      " + strings.Join(maker, "\n      ") +
		"\n    - name: use\n      " + strings.Join(user, "\n      ") + "\n  " + specFields
}

func asJSON(t *testing.T, value any) string {
	text, err := json.Marshal(value)
	harness.Check(t, err)
	return string(text)
}

func TestInputsReachANonRootStepWithAReadOnlyRootAndItsInitContainer(t *testing.T) {
	l := start(t, harness.Setup{})
	const mount = "volumeMounts: [{name: work, mountPath: /work}]"
	name := l.Submit(t, passing("volumes: [{name: work, emptyDir: {}}]", []string{
		script("mkdir -p /out/a; echo deep >/out/a/file; chmod 600 /out/a/file"), "outputs: {artifacts: [{name: it, path: /out}]}",
	}, []string{
		`inputs: {artifacts: [{name: it, path: /etc/in}, {name: note, path: /work/a/note, raw: {data: "noted\n"}}, {name: tool, path: /bin/tool, mode: 0700, raw: {data: "echo ran"}}]}`,
		`initContainers: [{name: copy, image: "alpine:3.23", command: [cp, /work/a/note, /work/copy], ` + mount + "}]",
		script("set -e; cat /etc/in/a/file /work/copy; tool; touch /etc/in/a/new", mount, "securityContext: {runAsUser: 1000, readOnlyRootFilesystem: true}"),
	}))
	l.Wait(t, name, succeeded)
	wantLines(t, l.Logs(t, name), "deep", "noted", "ran")
}

func TestMissingInputEndsTheStepAndEarnsNoReplacement(t *testing.T) {
	l := start(t, harness.Setup{})
	name := l.Submit(t, oneStep("inputs: {artifacts: [{name: lost, path: /in, landfall: {key: never}}]}", script("true")))
	wantEnding(t, l, name, errored, neverRan(landfallv1.Cause_CAUSE_INPUT), `input artifact "lost": Landfall's store has nothing at the key "never"`)
}

func TestMissingSecretOfADriverIsNamedAtOnce(t *testing.T) {
	l := start(t, harness.Setup{})
	const git = "git: {repo: 'http://127.0.0.1:1/r', passwordSecret: {name: absent, key: k}}"
	name := l.Submit(t, oneStep("inputs: {artifacts: [{name: source, path: /in, "+git+"}]}", script("true")))
	awaitReason(t, l, name, landfallv1.WaitReason_WAIT_REASON_POD_BLOCKED, `"absent"`)
}

func TestArtifactLargerThanTheMemoryLimitPassesThroughABucketOfTheCollectors(t *testing.T) {
	t.Parallel()
	cluster, secretsFolder := harness.NewCluster(t), t.TempDir()
	location, secrets := cluster.S3(t)
	harness.Check(t, os.Mkdir(filepath.Join(secretsFolder, location.AccessKeySecret.Name), 0o700))
	for _, ref := range []*corev1.SecretKeySelector{location.AccessKeySecret, location.SecretKeySecret} {
		value, err := secrets(ref)
		harness.Check(t, err)
		harness.Check(t, os.WriteFile(filepath.Join(secretsFolder, ref.Name, ref.Key), value, 0o600))
	}
	l := cluster.Start(t, harness.Setup{Config: fmt.Sprintf("artifactStore: {secretsFolder: %q, s3: %s}", secretsFolder, asJSON(t, location))})
	const limit = "resources: {limits: {memory: 100Mi}}"
	name := l.Submit(t, passing("", []string{
		script("dd if=/dev/zero of=/big bs=1M count=0 seek=120 2>/dev/null", limit), "outputs: {artifacts: [{name: it, path: /big, archive: {tar: {compressionLevel: 0}}}]}",
	}, []string{"inputs: {artifacts: [{name: it, path: /big}]}", script("stat -c %s /big", limit)}))
	l.Wait(t, name, succeeded)
	wantLines(t, l.Logs(t, name), fmt.Sprint(120<<20))

	store, err := bucket.Open(&spec.ArtifactLocation{S3: location}, secrets)
	harness.Check(t, err)
	var size int64
	for object, err := range store.List(harness.Context(t), location.Key+"/landfall-artifacts/"+l.Namespace+"/") {
		harness.Check(t, err)
		harness.Check(t, store.Delete(harness.Context(t), object.Key))
		size += object.Size
	}
	if size < 120<<20 {
		t.Errorf("the bucket held %d bytes", size)
	}
}

func TestKeysOfANamedStoreReachNeitherTheCommandNorTheDatabase(t *testing.T) {
	t.Parallel()
	cluster, data := harness.NewCluster(t), t.TempDir()
	location, secrets := cluster.S3(t)
	location.Key += "/it"
	l := cluster.Start(t, harness.Setup{Flags: []string{"--data-dir", data}})
	const tools = "/var/run/landfall-kit"
	name := l.Submit(t, passing("", []string{
		script("mkdir -p /out/a; echo deep >/out/a/file; { env; cat /proc/mounts " + tools + "/sealed; } >/out/seen; touch " + tools + "/x 2>/dev/null || echo read-only"),
		"outputs: {artifacts: [{name: it, path: /out, archive: {none: {}}, s3: " + asJSON(t, location) + "}]}",
	}, []string{"inputs: {artifacts: [{name: it, path: /in}]}", script("cat /in/a/file")}))
	l.Wait(t, name, succeeded)
	wantLines(t, l.Logs(t, name), "read-only", "deep")

	l.CLI(t, "cp", name, data, "--path", ".")
	key, err := secrets(location.SecretKeySecret)
	harness.Check(t, err)
	for _, file := range []string{"it/seen", "landfall.db", "landfall.db-wal"} {
		content, err := os.ReadFile(filepath.Join(data, file))
		harness.Check(t, err)
		if bytes.Contains(content, key) || bytes.Contains(content, []byte(base64.StdEncoding.EncodeToString(key))) {
			t.Errorf("the secret key is in %s", file)
		}
	}
}

// The sidecar stands for a mesh's proxy, which the upload needs.
func TestOutputsAreStoredBeforeAStubbornSidecarIsStopped(t *testing.T) {
	l := start(t, harness.Setup{})
	image := l.PushProgram(t, "./stubborn", v1.Config{Entrypoint: []string{"/stubborn"}})
	name := l.Submit(t, oneStep(`podSpecPatch: '{"terminationGracePeriodSeconds": 10}'`,
		fmt.Sprintf(`sidecars: [{name: proxy, image: %q, command: [/stubborn, ":7000"]}]`, image),
		"outputs: {artifacts: [{name: it, path: /word, archive: {none: {}}, http: {url: 'http://127.0.0.1:7000/word'}}]}",
		script("until nc 127.0.0.1 7000 </dev/null; do sleep 0.1; done 2>/dev/null; printf kept >/word")))
	l.Wait(t, name, succeeded)
	wantLines(t, l.Logs(t, name), "received kept", "ignoring SIGTERM")
	awaitExit(t, l, onlyPod(t, l, name))
}
