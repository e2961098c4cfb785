package podspec_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/landfall-workflows/landfall/executor/startup"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/podspec"
)

func TestAnActionRunsTheToolboxWhateverAPatchSays(t *testing.T) {
	order := launch(t, "containers: [{name: main}, {name: side}]", "containers: [{name: main, command: [env]}]")
	order.Action = []byte(`{"http": {"headers": [{"valueFrom": {"secretKeyRef": {"name": "api", "key": "token"}}}]},
		"outputs": {"artifacts": [{"s3": {"accessKeySecret": {"name": "store", "key": "id"}}}]}}`)
	built, err := podspec.Build(order, "ns", podspec.Defaults{Toolbox: []string{"/tools"}})
	if err != nil {
		t.Fatal(err)
	}
	tasks, containers := podspec.Tasks(order, built.Pod), built.Pod.Spec.Containers
	built.Action.Assign(tasks)
	if !slices.Equal(tasks[0].GetCommand(), []string{"/tools", startup.ActionCommand}) || !tasks[0].GetAction() || tasks[1].GetAction() {
		t.Errorf("got the tasks %v", tasks)
	}
	if env := containers[0].Env; len(env) != 1 || env[0].ValueFrom.SecretKeyRef.Name != "api" || len(containers[1].Env) > 0 {
		t.Errorf("only the header's secret should be given, and only to the toolbox: %+v", containers)
	}
}

func TestAManifestIsReadWhereItsInputIsPut(t *testing.T) {
	order := launch(t, plain)
	order.Action = []byte(`{"resource": {"manifestFrom": {"artifact": {"name": "plan"}}}}`)
	if _, err := podspec.Build(order, "ns", podspec.Defaults{}); err == nil || !strings.Contains(err.Error(), "not among the inputs") {
		t.Errorf("with no such input, got %v", err)
	}
	order.InputArtifacts = []*landfallv1.Artifact{{Name: "plan", Definition: `{"path": "/in/plan.yaml"}`}}
	built, err := podspec.Build(order, "ns", podspec.Defaults{})
	if err != nil {
		t.Fatal(err)
	}
	tasks := podspec.Tasks(order, built.Pod)
	if built.Action.Assign(tasks); !strings.Contains(string(tasks[0].GetScript()), `"path":"/in/plan.yaml"`) {
		t.Errorf("got %s", tasks[0].GetScript())
	}
}
