package harness

import (
	"os"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/landfall-workflows/landfall/pkg/spec"
)

// Cluster is one test's share of the cluster.
type Cluster struct {
	Core      typedcorev1.CoreV1Interface
	Namespace string
	config    *rest.Config
}

// NewCluster makes a namespace that lasts as long as the test.
func NewCluster(t testing.TB) *Cluster {
	t.Helper()
	config := clusterConfig(t)
	core, err := typedcorev1.NewForConfig(config)
	Check(t, err)
	c := &Cluster{Core: core, config: config}
	namespace, err := c.Core.Namespaces().Create(Context(t),
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "landfall-test-"}}, metav1.CreateOptions{})
	Check(t, err)
	c.Namespace = namespace.Name
	t.Cleanup(func() { Check(t, c.Core.Namespaces().Delete(Context(t), c.Namespace, metav1.DeleteOptions{})) })

	Await(t, "the namespace's service account", func() bool {
		_, err := c.Core.ServiceAccounts(c.Namespace).Get(t.Context(), "default", metav1.GetOptions{})
		return err == nil
	})
	return c
}

func clusterConfig(t testing.TB) *rest.Config {
	t.Helper()
	if os.Getenv("KUBECONFIG") == "" {
		Missing(t, "no cluster: run `make test-cluster`, or set KUBECONFIG")
	}
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(), nil).ClientConfig()
	Check(t, err)
	config.QPS = -1
	return config
}

// Pods lists a workflow's pods.
func (c *Cluster) Pods(t testing.TB, workflow string) []corev1.Pod {
	t.Helper()
	pods, err := c.Core.Pods(c.Namespace).List(Context(t), metav1.ListOptions{LabelSelector: spec.LabelWorkflow + "=" + workflow})
	Check(t, err)
	return pods.Items
}
