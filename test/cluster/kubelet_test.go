package cluster_test

import (
	"crypto/rand"
	"encoding/base64"
	"slices"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/pkg/platform/trust"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/test/harness"
)

// actedPod is a pod on a node with no kubelet. The test acts as the kubelet, and as the executor.
type actedPod struct {
	*corev1.Pod
	t *testing.T
	l *harness.Landfall
}

// awaitPlaced returns a pod of the workflow that the scheduler has put on the node, and that the test has not acted on yet.
func awaitPlaced(t *testing.T, l *harness.Landfall, workflow, node string) actedPod {
	t.Helper()
	acted := actedPod{t: t, l: l}
	awaitStep(t, l, workflow, "a pod on "+node, func(*landfallv1.Node) bool {
		for _, pod := range l.Pods(t, workflow) {
			if pod.Spec.NodeName == node && len(pod.Status.InitContainerStatuses) == 0 {
				acted.Pod = &pod
			}
		}
		return acted.Pod != nil
	})
	return acted
}

// setStates takes the states of the init and the main container, as YAML.
func (p actedPod) setStates(init, main string) {
	p.t.Helper()
	p.setStatus("initContainerStatuses: [{name: init, state: {" + init + "}}], containerStatuses: [{name: main, state: {" + main + "}}]")
}

// setStatus takes fields of the pod's status, as YAML.
func (p actedPod) setStatus(fields string) {
	p.t.Helper()
	patch, err := yaml.YAMLToJSON([]byte("status: {" + fields + "}"))
	harness.Check(p.t, err)
	_, err = p.l.Core.Pods(p.Namespace).Patch(p.t.Context(), p.Name, types.MergePatchType, patch, metav1.PatchOptions{}, "status")
	harness.Check(p.t, err)
}

func (p actedPod) warn(reason, message string) {
	p.t.Helper()
	_, err := p.l.Core.Events(p.Namespace).Create(p.t.Context(), &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{GenerateName: p.Name + "."},
		InvolvedObject: corev1.ObjectReference{Kind: "Pod", Namespace: p.Namespace, Name: p.Name, UID: p.UID},
		Type:           corev1.EventTypeWarning, Reason: reason, Message: message,
	}, metav1.CreateOptions{})
	harness.Check(p.t, err)
}

const exitedWell = "terminated: {exitCode: 0}"

// run starts the pod and claims its task. It returns a function that reports success.
func (p actedPod) run() (succeed func()) {
	p.t.Helper()
	report := p.claim()
	return func() { report(&executorv1.Report{Outputs: &landfallv1.Values{ExitCode: new(int64(0))}}) }
}

// claim is like run, but leaves the report to the test.
func (p actedPod) claim() func(*executorv1.Report) {
	p.t.Helper()
	p.setStates(exitedWell, "running: {}")
	variable := func(name string) string {
		env := p.Spec.Containers[0].Env
		return env[slices.IndexFunc(env, func(v corev1.EnvVar) bool { return v.Name == name })].Value
	}
	ca, err := base64.StdEncoding.DecodeString(variable(startup.EnvCollectorCA))
	harness.Check(p.t, err)
	secure, err := trust.Client(ca)
	harness.Check(p.t, err)
	connection, err := grpc.NewClient(variable(startup.EnvCollector), grpc.WithTransportCredentials(credentials.NewTLS(secure)))
	harness.Check(p.t, err)
	p.t.Cleanup(func() { connection.Close() })
	collector := executorv1.NewExecutorServiceClient(connection)
	claim, err := collector.Claim(p.t.Context(), &executorv1.ClaimRequest{
		AttemptId: variable(startup.EnvAttempt), Container: variable(startup.EnvContainer), Token: variable(startup.EnvToken), Nonce: []byte(rand.Text()),
	})
	harness.Check(p.t, err)
	return func(report *executorv1.Report) {
		_, err := collector.Complete(p.t.Context(), &executorv1.CompleteRequest{Session: claim.GetSession(), Report: report})
		harness.Check(p.t, err)
	}
}
