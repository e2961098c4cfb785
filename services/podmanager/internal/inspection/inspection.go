// Package inspection owns what `landfall doctor` says of a namespace: which conditions its objects
// show, and what to do about each. It does no I/O.
package inspection

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Facts are what the pod-manager has read. An object that is missing, or may not be read, is left empty.
type Facts struct {
	Now         time.Time
	Namespace   corev1.Namespace
	LimitRanges []corev1.LimitRange
	// Pod is a step's, as admission left it, and Node is where it ran.
	Pod  *corev1.Pod
	Node corev1.Node
	// Denied has those of [Permissions] that the pod-manager lacks.
	Denied []Permission
	// LabelsUnread says that the pod-manager may not list namespaces, which is how it finds their labels.
	LabelsUnread bool
	// IsOwn says that Landfall itself runs in the namespace, and IsGuarded that its objects there are reserved.
	IsOwn, IsGuarded bool
	// PodsPerSecond is the config's resourceRateLimit, or 0.
	PodsPerSecond float64
}

// Conditions lists what the facts show.
func Conditions(facts Facts) []*landfallv1.Condition {
	var found []*landfallv1.Condition
	for _, permission := range facts.Denied {
		found = append(found, permission.condition())
	}
	for _, check := range []func(Facts) *landfallv1.Condition{openShift, podSecurity, limitRanges, ownNamespace, parallelismLimit, rateLimit} {
		found = append(found, check(facts))
	}
	if facts.Pod != nil {
		for _, check := range []func(Facts) *landfallv1.Condition{serviceMesh, httpProxy, collectorIPs, caExpiry, controller, karpenter, spotNode} {
			found = append(found, check(facts))
		}
	}
	return slices.DeleteFunc(found, func(c *landfallv1.Condition) bool { return c == nil })
}

func note(format string, args ...any) *landfallv1.Condition {
	return &landfallv1.Condition{Severity: landfallv1.Severity_SEVERITY_NOTE, Message: fmt.Sprintf(format, args...)}
}

func warning(advice, format string, args ...any) *landfallv1.Condition {
	return &landfallv1.Condition{Severity: landfallv1.Severity_SEVERITY_WARNING, Message: fmt.Sprintf(format, args...), Advice: advice}
}

// Unreadable says that some facts are missing.
func Unreadable(err error) *landfallv1.Condition {
	return warning("", "the pod-manager cannot inspect the namespace: %v", err)
}
