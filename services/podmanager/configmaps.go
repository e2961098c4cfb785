package podmanager

import (
	corev1 "k8s.io/api/core/v1"

	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/kubelet"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/provision"
)

// ConfigMapAnswers answers lookups from some ConfigMaps as the service would, for a run that has no pod-manager.
func ConfigMapAnswers(configMaps []corev1.ConfigMap) func(namespace string, key *podmanagerv1.ConfigMapKey) *podmanagerv1.Answer {
	given := kubelet.Given{ConfigMaps: configMaps}
	return func(namespace string, key *podmanagerv1.ConfigMapKey) *podmanagerv1.Answer {
		return provision.LookUp(namespace, key, given.HowToAdd(), func(name string) (*corev1.ConfigMap, error) { return given.ConfigMap(namespace, name) })
	}
}
