//go:build unix

package harness

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// CheckServices requires that no service has crashed or been denied anything.
func (i *Installation) CheckServices(t testing.TB) {
	t.Helper()
	services, err := i.Core.Pods(i.System.Namespace).List(Context(t), metav1.ListOptions{})
	Check(t, err)
	for _, pod := range services.Items {
		if restarts := pod.Status.ContainerStatuses[0].RestartCount; restarts > 0 {
			t.Errorf("%s has restarted %d times", pod.Name, restarts)
		}
	}
	if log := i.Log(t); !strings.Contains(log, readyMessage) || strings.Contains(log, "is forbidden") {
		t.Error("a service was denied something, or has no log")
	}
}

// CheckPermissions also requires that the steps, whose pods must still be there, ran under an account
// that may do no more than one with no role.
func (i *Installation) CheckPermissions(t testing.TB) {
	t.Helper()
	i.CheckServices(t)
	accounts := i.Kubectl(t, "get", "pods", "--output", "jsonpath={.items[*].spec.serviceAccountName}")
	if accounts == "" || strings.TrimSpace(strings.ReplaceAll(accounts, "default", "")) != "" {
		t.Errorf("the steps ran as %q", accounts)
	}
	if own, unbound := i.PermissionsOf(t, i.Namespace, "default"), i.PermissionsOf(t, "nowhere", "nobody"); own != unbound {
		t.Errorf("the steps' account may do\n%s\nand one with no role\n%s", own, unbound)
	}
}

// PermissionsOf lists what a service account may do in the test's namespace.
func (c *Cluster) PermissionsOf(t testing.TB, namespace, account string) string {
	t.Helper()
	return c.Kubectl(t, "auth", "can-i", "--list", "--as", "system:serviceaccount:"+namespace+":"+account)
}
