package launches

import (
	"runtime"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/placement"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

// runsOnWindows is known once a pod is complete. A runtime that places nothing has only this machine.
func (m *Manager) runsOnWindows(pod *corev1.Pod) bool {
	if _, ok := m.Runtime.(podruntime.Placer); ok {
		return placement.IsWindows(&pod.Spec)
	}
	return runtime.GOOS == "windows"
}
