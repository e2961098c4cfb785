package lint

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// lifetime checks what a workflow has made for it, and when that and the workflow itself go away.
func (l *linter) lifetime(s *spec.WorkflowSpec) {
	l.oneOf("spec.shutdown", s.Shutdown, "Stop", "Terminate")
	names := uniqueNames{}
	for i := range s.VolumeClaimTemplates {
		if name := s.VolumeClaimTemplates[i].Name; !expression.HasTags(name) {
			l.name(index("spec.volumeClaimTemplates", i)+".metadata", name, nodeName, names)
		}
	}
	if budget := s.PodDisruptionBudget; budget != nil && budget.MinAvailable != nil && budget.MaxUnavailable != nil {
		l.fail("spec.podDisruptionBudget", "has both minAvailable and maxUnavailable", "keep one")
	}
	if s.VolumeClaimGC != nil {
		l.oneOf("spec.volumeClaimGC.strategy", s.VolumeClaimGC.Strategy, "OnWorkflowSuccess", "OnWorkflowCompletion")
	}
	if s.ArtifactGC != nil {
		l.artifactGC("spec.artifactGC", &s.ArtifactGC.ArtifactGC)
		if patch := s.ArtifactGC.PodSpecPatch; patch != "" && !expression.HasTags(patch) {
			l.podSpecPatch("spec.artifactGC.podSpecPatch", patch)
		}
	}
	if s.PodGC != nil {
		l.podGC("spec.podGC", s.PodGC)
	}
	if ttl := s.TTLStrategy; ttl != nil {
		l.ttl("spec.ttlStrategy.secondsAfterCompletion", ttl.SecondsAfterCompletion)
		l.ttl("spec.ttlStrategy.secondsAfterSuccess", ttl.SecondsAfterSuccess)
		l.ttl("spec.ttlStrategy.secondsAfterFailure", ttl.SecondsAfterFailure)
	}
}

func (l *linter) artifactGC(field string, gc *spec.ArtifactGC) {
	if gc != nil {
		l.oneOf(field+".strategy", gc.Strategy, "OnWorkflowCompletion", "OnWorkflowDeletion", "Never")
	}
}

func (l *linter) podGC(field string, gc *spec.PodGC) {
	l.oneOf(field+".strategy", gc.Strategy, "OnPodCompletion", "OnPodSuccess", "OnWorkflowCompletion", "OnWorkflowSuccess")
	l.duration(field+".deleteDelayDuration", gc.DeleteDelayDuration)
	tagged := false
	expression.Walk(gc.LabelSelector, "", func(_, _ string) { tagged = true })
	if _, err := metav1.LabelSelectorAsSelector(gc.LabelSelector); !tagged {
		l.failIf(field+".labelSelector", err)
	}
}

func (l *linter) ttl(field string, seconds *int32) {
	if seconds != nil && *seconds < 0 {
		l.warn(field, "is negative, so the workflow is deleted as soon as it ends", "to keep it, remove the field")
	}
}
