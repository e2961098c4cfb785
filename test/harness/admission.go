package harness

import (
	"crypto/tls"
	"encoding/json"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedregistrationv1 "k8s.io/client-go/kubernetes/typed/admissionregistration/v1"
	"k8s.io/client-go/util/cert"

	"github.com/landfall-workflows/landfall/pkg/platform/rpc/rpctest"
)

// Webhook is a mutating admission webhook for the pods of one test's namespace.
type Webhook struct {
	address     string
	certificate tls.Certificate
	decide      func(*corev1.Pod) admissionv1.AdmissionResponse
}

// AddWebhook registers a webhook that gives every pod the same answer. Until it is started, the API
// server's calls to it fail, and so does the creation of pods. It returns once that is so.
func (c *Cluster) AddWebhook(t testing.TB, answer admissionv1.AdmissionResponse) *Webhook {
	t.Helper()
	return c.addWebhook(t, func(*corev1.Pod) admissionv1.AdmissionResponse { return answer })
}

func (c *Cluster) addWebhook(t testing.TB, decide func(*corev1.Pod) admissionv1.AdmissionResponse) *Webhook {
	t.Helper()
	chain, key, err := cert.GenerateSelfSignedCertKey(host, nil, nil)
	Check(t, err)
	w := &Webhook{address: ClosedAddress(t), decide: decide}
	w.certificate, err = tls.X509KeyPair(chain, key)
	Check(t, err)

	registry, err := typedregistrationv1.NewForConfig(c.config)
	Check(t, err)
	webhooks := registry.MutatingWebhookConfigurations()
	_, err = webhooks.Create(Context(t), c.registration("https://"+w.address, chain), metav1.CreateOptions{})
	Check(t, err)
	t.Cleanup(func() { Check(t, webhooks.Delete(Context(t), c.Namespace, metav1.DeleteOptions{})) })
	c.AwaitPodsRefused(t)
	return w
}

func (c *Cluster) registration(url string, ca []byte) *registrationv1.MutatingWebhookConfiguration {
	return &registrationv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: c.Namespace},
		Webhooks: []registrationv1.MutatingWebhook{{
			Name:              "test.landfall.io",
			ClientConfig:      registrationv1.WebhookClientConfig{URL: &url, CABundle: ca},
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: c.Namespace}},
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.Create},
				Rule:       registrationv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods"}},
			}},
			SideEffects:             new(registrationv1.SideEffectClassNone),
			AdmissionReviewVersions: []string{"v1"},
		}},
	}
}

// Start serves until the test ends.
func (w *Webhook) Start(t testing.TB) {
	t.Helper()
	_, port, err := net.SplitHostPort(w.address)
	Check(t, err)
	listener, err := net.Listen("tcp", ":"+port)
	Check(t, err)
	server := &httptest.Server{
		Listener: listener,
		Config:   &http.Server{Handler: http.HandlerFunc(w.review)},
		TLS:      &tls.Config{Certificates: []tls.Certificate{w.certificate}},
	}
	server.StartTLS()
	t.Cleanup(server.Close)
}

func (w *Webhook) review(reply http.ResponseWriter, request *http.Request) {
	var review admissionv1.AdmissionReview
	if err := json.NewDecoder(request.Body).Decode(&review); err != nil {
		http.Error(reply, err.Error(), http.StatusBadRequest)
		return
	}
	pod := new(corev1.Pod)
	if err := json.Unmarshal(review.Request.Object.Raw, pod); err != nil {
		http.Error(reply, err.Error(), http.StatusBadRequest)
		return
	}
	answer := w.decide(pod)
	answer.UID = review.Request.UID
	review.Request, review.Response = nil, &answer
	_ = json.NewEncoder(reply).Encode(review) // The API server reports a broken reply.
}

// AwaitPodsRefused returns once a new admission rule, which takes a moment to apply, refuses a plain pod.
func (c *Cluster) AwaitPodsRefused(t testing.TB) {
	t.Helper()
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "dry-run"},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "alpine:3.23"}}},
	}
	Await(t, "pods to be refused", func() bool {
		_, err := c.Core.Pods(c.Namespace).Create(t.Context(), pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return err != nil
	})
}

// ClosedAddress is a port of this machine on which nothing listens, as the cluster would address it.
func ClosedAddress(t testing.TB) string {
	t.Helper()
	_, port, err := net.SplitHostPort(rpctest.FreeAddress(t))
	Check(t, err)
	return net.JoinHostPort(host, port)
}
