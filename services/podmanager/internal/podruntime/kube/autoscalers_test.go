package kube

import (
	"maps"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestAutoscalersWaitForAStepUnlessItsWorkflowSaysOtherwise(t *testing.T) {
	const karpenter, autoscaler = annotationDoNotDisrupt, annotationSafeToEvict
	for _, c := range []struct{ own, want map[string]string }{
		{nil, map[string]string{karpenter: "true", autoscaler: "on-completion"}},
		{map[string]string{karpenter: "false", autoscaler: "true"}, map[string]string{autoscaler: "true"}},
		{map[string]string{karpenter: "30m", autoscaler: "false"}, map[string]string{karpenter: "30m", autoscaler: "false"}},
	} {
		meta := metav1.ObjectMeta{Annotations: maps.Clone(c.own)}
		if adviseAutoscalers(&meta); !maps.Equal(meta.Annotations, c.want) {
			t.Errorf("%v became %v", c.own, meta.Annotations)
		}
	}
}
