package harness

import (
	"os"
	"path/filepath"
	"sync"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	authorizationclient "k8s.io/client-go/kubernetes/typed/authorization/v1"
	rbacclient "k8s.io/client-go/kubernetes/typed/rbac/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/yaml"
)

var productDir = sync.OnceValues(func() (string, error) { return runGo(nil, "list", "-m", "-f", "{{.Dir}}", module) })

// chartRules are the rules that the chart gives the services.
func chartRules(t testing.TB) (all []rbacv1.PolicyRule) {
	for _, name := range []string{"pod-manager.yaml", "pod-manager-cluster.yaml", "gateway.yaml", "intake.yaml", "intake-cluster.yaml"} {
		text, err := os.ReadFile(filepath.Join(Checkout(t), "deploy", "chart", "rules", name))
		Check(t, err)
		var rules []rbacv1.PolicyRule
		Check(t, yaml.UnmarshalStrict(text, &rules))
		all = append(all, rules...)
	}
	return all
}

// confine returns a kubeconfig file with just the chart's permissions, so that every test checks the list.
func (c *Cluster) confine(t testing.TB) string {
	t.Helper()
	user := c.Namespace
	rbac := rbacclient.NewForConfigOrDie(c.config)
	role, err := rbac.ClusterRoles().Create(Context(t), &rbacv1.ClusterRole{
		ObjectMeta: metav1.ObjectMeta{GenerateName: user + "-"}, Rules: chartRules(t),
	}, metav1.CreateOptions{})
	Check(t, err)
	t.Cleanup(func() { Check(t, rbac.ClusterRoles().Delete(Context(t), role.Name, metav1.DeleteOptions{})) })
	_, err = rbac.ClusterRoleBindings().Create(Context(t), &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: role.Name},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: role.Name},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: user}},
	}, metav1.CreateOptions{})
	Check(t, err)
	t.Cleanup(func() { Check(t, rbac.ClusterRoleBindings().Delete(Context(t), role.Name, metav1.DeleteOptions{})) })
	c.awaitPermission(t, user, &authorizationv1.ResourceAttributes{Verb: "create", Resource: "pods"})

	config, err := clientcmd.NewDefaultClientConfigLoadingRules().Load()
	Check(t, err)
	Check(t, clientcmdapi.MinifyConfig(config))
	for _, identity := range config.AuthInfos {
		identity.Impersonate = user
	}
	path := filepath.Join(t.TempDir(), "kubeconfig")
	Check(t, clientcmd.WriteToFile(*config, path))
	return path
}

func (c *Cluster) awaitPermission(t testing.TB, user string, permission *authorizationv1.ResourceAttributes) {
	reviews := authorizationclient.NewForConfigOrDie(c.config).SubjectAccessReviews()
	Await(t, "the permissions to apply", func() bool {
		review, err := reviews.Create(t.Context(), &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User: user, ResourceAttributes: permission,
		}}, metav1.CreateOptions{})
		Check(t, err)
		return review.Status.Allowed
	})
}
