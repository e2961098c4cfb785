package chart_test

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
)

func TestRenderingIsTheSameEveryTimeAndHasNoSecretAndNoHook(t *testing.T) {
	first := render(t, production)
	if second, err := helm(t, production, "template", "landfall"); err != nil || second != string(first) {
		t.Errorf("the second rendering differs (%v)", err)
	}
	if len(objects[corev1.Secret](t, first, "Secret")) > 0 || strings.Contains(string(first), "helm.sh/hook") {
		t.Error("there is a Secret or a hook")
	}
	// Argo CD would put back what Landfall writes there.
	if public, found := objects[corev1.ConfigMap](t, first, "ConfigMap")["landfall-ca"]; !found || public.Data != nil {
		t.Errorf("the ConfigMap for clients is %v", public)
	}
}

func TestPermissionsForCertificatesAreLimitedByName(t *testing.T) {
	r := render(t, "config: {namespace: team}", "--is-upgrade")
	roles := objects[rbacv1.Role](t, r, "Role")
	for _, name := range []string{"landfall-certificates", "landfall-upgrade"} {
		if rules := roles[name].Rules; len(rules) == 0 || slices.ContainsFunc(rules, func(rule rbacv1.PolicyRule) bool { return len(rule.ResourceNames) == 0 }) {
			t.Errorf("%s has the rules %v", name, rules)
		}
	}
}

func TestOwnCertificateNeedsNoPermissionsAndNoHook(t *testing.T) {
	r := string(render(t, "tls: {existingSecret: own}", "--is-upgrade"))
	if strings.Contains(r, "resourceNames") || strings.Contains(r, "helm.sh/hook") || !strings.Contains(r, `"secretName":"own"`) {
		t.Errorf("got\n%s", r)
	}
}
