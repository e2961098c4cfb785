package cluster_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/test/harness"
)

func TestRateLimitHoldsBackThePodsAfterItsBurst(t *testing.T) {
	l := start(t, harness.Setup{OneProcess: true, Config: "resourceRateLimit: |\n  limit: 0.0001\n  burst: 1\n"})
	manifest := oneStep(script("true"))
	onlyPod(t, l, l.Submit(t, manifest))
	second := l.Submit(t, manifest)
	awaitWorkflowWait(t, l, second, "resourceRateLimit")
	if pods := l.Pods(t, second); len(pods) > 0 {
		t.Errorf("it has %d pods", len(pods))
	}
}

func TestWorkflowOutlastsAnAPIServerThatAnswers429(t *testing.T) {
	var refused sync.Map
	// Each request is refused the first time, and with no Retry-After, on which client-go would repeat it unseen.
	throttle := func(apiServer http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if _, again := refused.LoadOrStore(r.Method+" "+r.URL.Path, nil); again {
				apiServer.ServeHTTP(w, r)
			} else {
				http.Error(w, "too many requests", http.StatusTooManyRequests)
			}
		})
	}
	l := start(t, harness.Setup{OneProcess: true, BeforeAPIServer: throttle})
	name := l.Submit(t, withClaim("podGC: {strategy: OnPodCompletion, deleteDelayDuration: 0s}", "echo done"))
	l.Bind(t, "flow-work")
	l.Wait(t, name, succeeded)
	harness.Await(t, "its objects to go", func() bool { return len(l.Pods(t, name))+len(l.Claims(t)) == 0 })
	if _, ok := refused.Load("POST /api/v1/namespaces/" + l.Namespace + "/pods"); !ok {
		t.Error("the pod was never refused")
	}
}

func TestNamespacesLabelLimitsItsWorkflows(t *testing.T) {
	t.Parallel()
	for name, config := range map[string]func(*harness.Cluster) string{
		"all namespaces": func(*harness.Cluster) string { return "" },
		"one namespace":  func(c *harness.Cluster) string { return "namespace: " + c.Namespace },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cluster := harness.NewCluster(t)
			cluster.Kubectl(t, "label", "namespace", cluster.Namespace, "workflows.argoproj.io/parallelism-limit=1")
			l := cluster.Start(t, harness.Setup{OneProcess: true, Config: config(cluster)})
			// The label is read in the background, so the first few may be too early for it.
			var held string
			harness.Await(t, "a workflow to be held back", func() bool {
				held = l.Submit(t, oneStep("suspend: {}"))
				return strings.Contains(l.CLI(t, "why", held), "that may run at once in "+l.Namespace)
			})
			l.Kubectl(t, "label", "namespace", l.Namespace, "workflows.argoproj.io/parallelism-limit-")
			harness.Await(t, "it to start", func() bool { return getRun(t, l, held).Workflow.GetPhase() == landfallv1.Phase_PHASE_RUNNING })
		})
	}
}
