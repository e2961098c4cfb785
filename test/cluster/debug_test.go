package cluster_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/landfall-workflows/landfall/test/harness"
)

func TestAPausedStepIsReleasedByArgosMarkers(t *testing.T) {
	l := start(t, harness.Setup{OneProcess: true})
	name := l.Submit(t, header+`
  securityContext: {runAsUser: 1234}
  templates:
  - name: main
    volumes: [{name: work, emptyDir: {}}]
    container:
      image: busybox
      command: [sh, -c, "echo first > /work/out"]
      env: [{name: ARGO_DEBUG_PAUSE_BEFORE, value: "true"}, {name: ARGO_DEBUG_PAUSE_AFTER, value: "true"}]
      securityContext: {readOnlyRootFilesystem: true}
      volumeMounts: [{name: work, mountPath: /work}]
    outputs: {parameters: [{name: out, valueFrom: {path: /work/out}}]}`)
	for _, which := range []string{"before", "after"} {
		release := "kubectl exec -n " + l.Namespace + " " + name + " -c main -- touch /var/run/argo/ctr/main/" + which
		harness.Await(t, "the pause "+which, func() bool { return strings.Contains(l.CLI(t, "why", name), "run: "+release+"\n") })
		// The kubelet may not have said yet that the container runs.
		harness.Await(t, "an edit", func() bool {
			return l.Tool(t, "kubectl", "exec", name, "--", "sh", "-c", "echo "+which+" >> /work/out").Run() == nil
		})
		harness.Output(t, exec.CommandContext(harness.Context(t), "sh", "-c", release))
	}
	if got := l.Wait(t, name, succeeded).Nodes[name].GetOutputs().GetParameters()[0].GetValue(); got != "first\nafter" {
		t.Errorf("the output is %q", got)
	}
}

func TestDebugReadsOnlyTheSecretsThatTheUserMay(t *testing.T) {
	l := start(t, harness.Setup{OneProcess: true})
	l.Kubectl(t, "create", "secret", "generic", "open", "--from-literal=key=for-all")
	l.Kubectl(t, "create", "secret", "generic", "closed", "--from-literal=key=for-the-pod")
	name := l.Submit(t, header+`
  templates:
  - name: main
    container:
      image: busybox
      command: ["true"]
      env:
      - {name: OPEN, valueFrom: {secretKeyRef: {name: open, key: key}}}
      - {name: CLOSED, valueFrom: {secretKeyRef: {name: closed, key: key}}}`)
	l.Wait(t, name, succeeded)

	config, err := clientcmd.NewDefaultClientConfigLoadingRules().Load()
	harness.Check(t, err)
	admin, kubeconfig := config.CurrentContext, filepath.Join(t.TempDir(), "kubeconfig")
	for user, rule := range map[string]rbacv1.PolicyRule{
		"viewer":    {APIGroups: []string{""}, Resources: []string{"pods"}, Verbs: []string{"get"}},
		"developer": {APIGroups: []string{""}, Resources: []string{"secrets"}, Verbs: []string{"get"}, ResourceNames: []string{"open"}},
	} {
		config.AuthInfos[user] = &clientcmdapi.AuthInfo{Token: l.TokenFor(t, user, rule)}
		config.Contexts[user] = &clientcmdapi.Context{Cluster: config.Contexts[admin].Cluster, AuthInfo: user}
	}
	harness.Check(t, clientcmd.WriteToFile(*config, kubeconfig))

	for context, want := range map[string][]string{
		"":          {"got unset unset\n", `$OPEN: Secret "open" was not given`}, // The current context is the admin's.
		"viewer":    {"got unset unset\n", `$OPEN: Secret "open" is one that you may not read`},
		"developer": {"got for-all unset\n", `$CLOSED: Secret "closed" is one that you may not read`},
		admin:       {"got for-all for-the-pod\n"},
	} {
		debug := exec.CommandContext(harness.Context(t), harness.Binary(t), "debug", name, "--server", l.Address, "-n", l.Namespace,
			"--runtime", "process", "--context", context, "--", "sh", "-c", "echo got ${OPEN-unset} ${CLOSED-unset}")
		debug.Env = append(os.Environ(), "KUBECONFIG="+kubeconfig, "DOCKER_HOST=unix://"+kubeconfig+".none", "LANDFALL_CACHE_DIR="+t.TempDir())
		output, err := debug.CombinedOutput()
		for _, text := range want {
			if err != nil || !strings.Contains(string(output), text) {
				t.Errorf("with --context %q, want %q and got %v:\n%s", context, text, err, output)
			}
		}
	}
	if pods := l.Kubectl(t, "get", "pods", "-o", "name"); pods != "pod/"+name {
		t.Errorf("the namespace has the pods %q", pods)
	}
}
