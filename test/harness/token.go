package harness

import (
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	rbacclient "k8s.io/client-go/kubernetes/typed/rbac/v1"
)

// TokenFor makes a service account with a Role of these rules, and returns its token once they apply.
func (c *Cluster) TokenFor(t testing.TB, name string, rules ...rbacv1.PolicyRule) string {
	t.Helper()
	ctx, meta, rbac := Context(t), metav1.ObjectMeta{Name: name}, rbacclient.NewForConfigOrDie(c.config)
	_, err := c.Core.ServiceAccounts(c.Namespace).Create(ctx, &corev1.ServiceAccount{ObjectMeta: meta}, metav1.CreateOptions{})
	Check(t, err)
	_, err = rbac.Roles(c.Namespace).Create(ctx, &rbacv1.Role{ObjectMeta: meta, Rules: rules}, metav1.CreateOptions{})
	Check(t, err)
	_, err = rbac.RoleBindings(c.Namespace).Create(ctx, &rbacv1.RoleBinding{
		ObjectMeta: meta, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: name},
		Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Name: name, Namespace: c.Namespace}},
	}, metav1.CreateOptions{})
	Check(t, err)
	first := &authorizationv1.ResourceAttributes{Namespace: c.Namespace, Verb: rules[0].Verbs[0], Group: rules[0].APIGroups[0], Resource: rules[0].Resources[0]}
	if names := rules[0].ResourceNames; len(names) > 0 {
		first.Name = names[0]
	}
	c.awaitPermission(t, "system:serviceaccount:"+c.Namespace+":"+name, first)
	token, err := c.Core.ServiceAccounts(c.Namespace).CreateToken(ctx, name, &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	Check(t, err)
	return token.Status.Token
}
