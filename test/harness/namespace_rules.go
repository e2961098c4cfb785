package harness

import (
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	typedrbacv1 "k8s.io/client-go/kubernetes/typed/rbac/v1"
)

// Restrict enforces the Pod Security level "restricted" in the test's namespace.
func (c *Cluster) Restrict(t testing.TB) {
	t.Helper()
	enforce := []byte(`{"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}`)
	_, err := c.Core.Namespaces().Patch(Context(t), c.Namespace, types.MergePatchType, enforce, metav1.PatchOptions{})
	Check(t, err)
	c.AwaitPodsRefused(t)
}

// Allow gives a service account of the test's namespace permissions on one resource of the core group.
func (c *Cluster) Allow(t testing.TB, account, resource string, verbs ...string) {
	t.Helper()
	rbac, err := typedrbacv1.NewForConfig(c.config)
	Check(t, err)
	name := metav1.ObjectMeta{Name: account + "-" + resource}
	rule := rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{resource}, Verbs: verbs}
	_, err = rbac.Roles(c.Namespace).Create(Context(t), &rbacv1.Role{ObjectMeta: name, Rules: []rbacv1.PolicyRule{rule}}, metav1.CreateOptions{})
	Check(t, err)
	_, err = rbac.RoleBindings(c.Namespace).Create(Context(t), &rbacv1.RoleBinding{
		ObjectMeta: name,
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Name: account, Namespace: c.Namespace}},
		RoleRef:    rbacv1.RoleRef{Kind: "Role", Name: name.Name},
	}, metav1.CreateOptions{})
	Check(t, err)
}
