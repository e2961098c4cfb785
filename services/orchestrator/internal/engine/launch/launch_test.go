package launch_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"
	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/launch"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree/treetest"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/variables"
)

// resolve gives the pod of a workflow whose entrypoint is a pod. The fields are YAML, each with a comma after it.
func resolve(t *testing.T, workflowFields, templateFields string) (launch.Pod, *tree.Node, error) {
	t.Helper()
	run, nodes := treetest.New(t, `{`+workflowFields+` templates: [{name: main, `+templateFields+`
  container: {image: sh, args: ["{{pod.name}}"], volumeMounts: [{name: data, mountPath: /data}]}}]}`)
	pods := launch.Resolver{Run: run, Library: nodes.Library, Scopes: variables.New(run, nodes, treetest.Now, nil)}
	n := treetest.Add(nodes, nil, tree.Pod, "", "main")
	var err error
	if n.Record.Pod, err = pods.Timeouts(n); err != nil {
		t.Fatal(err)
	}
	pod, err := pods.Resolve(n, &landfallv1.Attempt{Id: "attempt", PodName: "the-pod"})
	return pod, n, err
}

func TestATemplatesSettingsGoOverTheWorkflows(t *testing.T) {
	resolved, _, _ := resolve(t,
		`serviceAccountName: outer, schedulerName: outer, podMetadata: {labels: {a: outer, b: outer}}, volumeClaimTemplates: [{metadata: {name: data}}],`,
		`serviceAccountName: own, metadata: {labels: {a: own}}, sidecars: [{name: side, mirrorVolumeMounts: true}],`)
	l, _, err := resolved.Launch()
	var pod corev1.Pod
	if err := cmp.Or(err, json.Unmarshal(l.Pod, &pod)); err != nil {
		t.Fatal(err)
	}
	got := []string{
		pod.Spec.ServiceAccountName, pod.Spec.SchedulerName, pod.Labels["a"], pod.Labels["b"], pod.Labels[spec.LabelWorkflow],
		pod.Spec.Containers[0].Args[0], pod.Spec.Containers[1].VolumeMounts[0].MountPath, pod.Spec.Volumes[0].PersistentVolumeClaim.ClaimName,
	}
	if want := "own outer own outer wf the-pod /data wf-data"; strings.Join(got, " ") != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAVolumeWithAnUnknownTagFailsOnlyThePodsThatMountIt(t *testing.T) {
	for name, fails := range map[string]bool{"data": true, "other": false} {
		if _, _, err := resolve(t, `volumes: [{name: `+name+`, secret: {secretName: "{{inputs.parameters.x}}"}}],`, ""); (err != nil) != fails {
			t.Errorf("the volume %s gives %v", name, err)
		}
	}
}

func TestOutputsAndLogsGetKeysOfTheirOwn(t *testing.T) {
	resolved, _, _ := resolve(t, `archiveLogs: true,`,
		`outputs: {artifacts: [{name: a, path: /x/file, archive: {none: {}}}, {name: b, path: /y/file, archive: {none: {}}}, {name: c, path: /c}]},`)
	_, keys, err := resolved.Launch()
	folder, _ := resolved.DefaultFolder()
	if got := strings.ReplaceAll(strings.Join(keys, " "), folder+"/", ""); got != "file b/file c.tgz main.log" || err != nil {
		t.Errorf("in %s, the keys are %s, %v", folder, got, err)
	}
}

func TestTheFirstDeadlineThatAppliesStopsThePod(t *testing.T) {
	_, n, _ := resolve(t, "", `timeout: 1h, pendingTimeout: 1m, activeDeadlineSeconds: 600,`)
	deadline := launch.NextDeadline(n)
	if deadline.Halt(treetest.Now) != nil || !deadline.Halt(treetest.Now.Add(time.Minute)).GetIfUnclaimed() {
		t.Errorf("a pending pod has %+v", deadline)
	}
	n.Phase, n.Attempts, n.Record.Pod.PlacedAt = status.Running, []*landfallv1.Attempt{{}}, timestamppb.New(treetest.Now.Add(time.Minute))
	if deadline := launch.NextDeadline(n); deadline.Field != "activeDeadlineSeconds (10m0s)" || deadline.At.Sub(treetest.Now) != 11*time.Minute {
		t.Errorf("a running pod has %+v", deadline)
	}
}

func TestUsageCountsDefaultRequests(t *testing.T) {
	resolved, _, _ := resolve(t, "", `sidecars: [{name: side, resources: {limits: {cpu: "2", memory: 1000Mi}, requests: {cpu: "1"}}}],`)
	attempt := &landfallv1.Attempt{ClaimedAt: timestamppb.New(treetest.Now), FinishedAt: timestamppb.New(treetest.Now.Add(100 * time.Second))}
	if got := fmt.Sprint(launch.Usage(resolved.Template, attempt)); got != "map[cpu:110 memory:1100]" {
		t.Errorf("got %s", got)
	}
}
