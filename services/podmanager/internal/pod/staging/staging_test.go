package staging

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

func artifacts(t *testing.T, definitions ...string) (all []*landfallv1.Artifact) {
	for i, text := range definitions {
		definition, err := yaml.YAMLToJSON([]byte("{" + text + "}"))
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, &landfallv1.Artifact{Name: fmt.Sprint("a", i), Definition: string(definition)})
	}
	return all
}

// add describes the outcome, a line for each fact. The container called "side" is a sidecar.
func add(t *testing.T, launch *podmanagerv1.Launch, containers string, windows bool) string {
	pod := &corev1.Pod{}
	if err := yaml.UnmarshalStrict([]byte(containers), &pod.Spec.Containers); err != nil {
		t.Fatal(err)
	}
	var tasks []*executorv1.Task
	for _, c := range pod.Spec.Containers {
		tasks = append(tasks, &executorv1.Task{Container: c.Name, Role: map[string]executorv1.Role{"side": executorv1.Role_ROLE_SIDECAR}[c.Name]})
	}
	stage, err := Add(launch, pod, tasks, windows)
	if err != nil {
		return "\n" + err.Error()
	}
	var facts strings.Builder
	describeMounts := func(who string, mounts []corev1.VolumeMount) {
		for _, m := range mounts {
			fmt.Fprintf(&facts, "\n%s mounts %s:%s at %s", who, m.Name, m.SubPath, m.MountPath)
		}
	}
	if stage != nil {
		fmt.Fprintf(&facts, "\ninit acts for %s: tools %v, secrets %q, targets %v", stage.Container, stage.Toolbox, stage.Secrets, stage.Targets)
		describeMounts("init", stage.Mounts)
	}
	for i, c := range pod.Spec.Containers {
		describeMounts(c.Name, c.VolumeMounts)
		for _, input := range tasks[i].GetArtifacts().GetInputs() {
			if !input.GetStaged() {
				fmt.Fprintf(&facts, "\n%s fetches %s", c.Name, input.GetPath())
			}
		}
		for _, output := range tasks[i].GetArtifacts().GetOutputs() {
			fmt.Fprintf(&facts, "\n%s stores %s", c.Name, output.GetPath())
		}
	}
	return strings.ReplaceAll(facts.String(), stageDir, "STAGE")
}

func TestArtifactsAreFittedIntoThePod(t *testing.T) {
	const s3 = "s3: {bucket: b, key: k, accessKeySecret: {name: s, key: id}}"
	for name, c := range map[string]struct {
		inputs, outputs []string
		containers      string
		windows         bool
		want            string
	}{
		"outputs for the own store need no staging": {
			outputs: []string{"path: /out, landfall: {key: k}"}, containers: "[{name: a}, {name: main}]", want: "\nmain stores /out",
		},
		"inputs go into the innermost volume that holds them, or else are mounted": {
			inputs:     []string{"path: /work/in/x, raw: {data: x}", "path: /workshop/, landfall: {key: k}", "path: /absent, optional: true"},
			containers: "[{name: main, volumeMounts: [{name: w, mountPath: /work/in/, subPath: s}, {name: v, mountPath: /work}]}, {name: side}]",
			want: `
init acts for main: tools false, secrets "", targets [STAGE/0/x STAGE/1/1]
init mounts w:s at STAGE/0
init mounts landfall-inputs: at STAGE/1
main mounts w:s at /work/in/
main mounts v: at /work
main mounts landfall-inputs:1 at /workshop`,
		},
		"a container of a set gets an input from a volume that it lacks": {
			inputs: []string{"path: /work/x, raw: {data: x}"}, containers: "[{name: a}, {name: main, volumeMounts: [{name: w, mountPath: /work}]}]",
			want: `
init acts for main: tools false, secrets "", targets [STAGE/0/x]
init mounts w: at STAGE/0
a mounts w:x at /work/x
main mounts w: at /work`,
		},
		"only the init container mounts secrets": {
			outputs: []string{"path: /out, " + s3}, containers: "[{name: main}]",
			want: `
init acts for main: tools true, secrets "STAGE/0", targets []
init mounts landfall-secrets: at STAGE/0
main stores /out`,
		},
		"Windows mounts no input, and has one place for each spelling of a path": {
			inputs:  []string{`path: 'c:\Work\a', raw: {data: x}`, "path: /work/b, raw: {data: x}", "path: C:/file, " + s3},
			windows: true, containers: "[{name: main, volumeMounts: [{name: w, mountPath: 'C:/work'}]}]",
			want: `
init acts for main: tools true, secrets "STAGE/1", targets [STAGE/0/a STAGE/0/b]
init mounts w: at STAGE/0
init mounts landfall-secrets: at STAGE/1
main mounts w: at C:/work
main fetches C:/file`,
		},
		"an input at the root": {
			inputs: []string{"path: /, raw: {data: x}"}, containers: "[{name: main}]", want: "\ninput artifact \"a0\": its path must be below the root",
		},
		"an input from nowhere": {
			inputs: []string{"path: /x"}, containers: "[{name: main}]", want: "\ninput artifact \"a0\": it has no location",
		},
	} {
		launch := &podmanagerv1.Launch{InputArtifacts: artifacts(t, c.inputs...), OutputArtifacts: artifacts(t, c.outputs...)}
		if diff := cmp.Diff(c.want, add(t, launch, c.containers, c.windows)); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestSidecarThatMirrorsMountsSeesTheInputs(t *testing.T) {
	launch := &podmanagerv1.Launch{
		InputArtifacts: artifacts(t, "path: /src, raw: {data: x}", "path: /own, raw: {data: x}"), MirroringContainers: []string{"side"},
	}
	got := add(t, launch, "[{name: main}, {name: side, volumeMounts: [{name: v, mountPath: /own/}]}]", false)
	if !strings.HasSuffix(got, "\nside mounts v: at /own/\nside mounts landfall-inputs:0 at /src") {
		t.Error(got)
	}
}
