//go:build unix

package process

import (
	"os"
	"testing"
)

func TestOnlyRunningStepsOfTheGrantedContextGetANewKubeconfig(t *testing.T) {
	r := newRig(t)
	r.write("kubeconfig", `{clusters: [{name: c, cluster: {server: "https://c.invalid"}}], contexts: [{name: a, context: {cluster: c}}]}`)
	t.Setenv("KUBECONFIG", r.dir+"/kubeconfig")
	r.options.Grants.Context = "a"
	launch := r.launch(step{container: `command: [sh, -c, 'exec sleep 600']`})
	launch.Tasks[0].Action, launch.Tasks[0].Script = true, []byte(`{"resource": {}}`)
	d := r.podDir(r.startLaunch(launch).AttemptID)
	r.start(step{script: "exec sleep 600"})

	holders, err := r.kubeconfigHolders(t.Context())
	if err != nil || len(holders) != 1 {
		t.Fatalf("got %d steps (%v)", len(holders), err)
	}
	must(t, holders[0]([]byte("renewed")))
	if got, err := os.ReadFile(d.kubeconfigPath()); string(got) != "renewed" {
		t.Errorf("the step has %q (%v)", got, err)
	}
	r.options.Grants.Context = "b"
	if holders, _ := r.kubeconfigHolders(t.Context()); len(holders) > 0 {
		t.Error("a step would get another context's credentials")
	}
}
