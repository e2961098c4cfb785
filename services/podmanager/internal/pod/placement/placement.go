// Package placement reads from a pod's spec what kind of node it will run on. That has to be known
// before the pod exists, since its paths differ between Linux and Windows.
package placement

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// betaOSLabel is still set by the kubelet, and still found in older workflows.
const betaOSLabel = "beta.kubernetes.io/os"

// IsWindows reports whether a pod can run only on Windows. One that leaves it open is taken for Linux's.
func IsWindows(pod *corev1.PodSpec) bool {
	if pod.OS != nil {
		return pod.OS.Name == corev1.Windows
	}
	return IsHostProcess(pod) || !slices.ContainsFunc(alternatives(pod), func(all requirements) bool {
		return !slices.ContainsFunc(all, demandsWindows)
	})
}

// IsHostProcess reports whether a pod's containers run directly on a Windows host. All do, or none.
func IsHostProcess(pod *corev1.PodSpec) bool {
	asks := func(options *corev1.WindowsSecurityContextOptions) bool {
		return options != nil && options.HostProcess != nil && *options.HostProcess
	}
	return pod.SecurityContext != nil && asks(pod.SecurityContext.WindowsOptions) ||
		slices.ContainsFunc(pod.Containers, func(c corev1.Container) bool {
			return c.SecurityContext != nil && asks(c.SecurityContext.WindowsOptions)
		})
}

// Label returns the value that a label has on every node that the pod may run on, or "" if it may vary.
func Label(pod *corev1.PodSpec, key string) string {
	var value string
	for _, all := range alternatives(pod) {
		i := slices.IndexFunc(all, func(r corev1.NodeSelectorRequirement) bool {
			return r.Key == key && r.Operator == corev1.NodeSelectorOpIn && len(r.Values) == 1
		})
		if i < 0 || value != "" && value != all[i].Values[0] {
			return ""
		}
		value = all[i].Values[0]
	}
	return value
}

type requirements = []corev1.NodeSelectorRequirement

// alternatives is never empty. A node fits the pod if it meets all the requirements of any of them.
func alternatives(pod *corev1.PodSpec) []requirements {
	var selected requirements
	for key, value := range pod.NodeSelector {
		selected = append(selected, corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{value}})
	}
	var all []requirements
	if affinity := pod.Affinity; affinity != nil && affinity.NodeAffinity != nil {
		if required := affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution; required != nil {
			for _, term := range required.NodeSelectorTerms {
				all = append(all, slices.Concat(selected, term.MatchExpressions))
			}
		}
	}
	if len(all) == 0 {
		return []requirements{selected}
	}
	return all
}

func demandsWindows(r corev1.NodeSelectorRequirement) bool {
	switch r.Key {
	case corev1.LabelWindowsBuild:
		return r.Operator == corev1.NodeSelectorOpIn || r.Operator == corev1.NodeSelectorOpExists
	case corev1.LabelOSStable, betaOSLabel:
		linux, windows := slices.Contains(r.Values, string(corev1.Linux)), slices.Contains(r.Values, string(corev1.Windows))
		return r.Operator == corev1.NodeSelectorOpIn && windows && !linux || r.Operator == corev1.NodeSelectorOpNotIn && linux
	}
	return false
}
