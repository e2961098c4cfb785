package definition

import (
	"encoding/json"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/landfall-workflows/landfall/pkg/spec"
)

// overlay is Kubernetes' strategic merge. It passes through untyped JSON, which would respell the
// numbers of loop items, so its callers keep steps and tasks out of it.
func overlay[T any](strong, weak T) (merged T, err error) {
	patch, err := json.Marshal(strong)
	if err != nil {
		return merged, err
	}
	original, err := json.Marshal(weak)
	if err != nil {
		return merged, err
	}
	document, err := strategicpatch.StrategicMergePatch(original, patch, merged)
	if err != nil {
		return merged, err
	}
	err = json.Unmarshal(document, &merged)
	return merged, err
}

// mergeSpecs fills what strong leaves open from weak. Neither is changed.
func mergeSpecs(strong, weak *spec.WorkflowSpec) (*spec.WorkflowSpec, error) {
	plain := func(s spec.WorkflowSpec) spec.WorkflowSpec {
		s.Templates, s.Hooks, s.Arguments = nil, nil, spec.Arguments{}
		return s
	}
	merged, err := overlay(plain(*strong), plain(*weak))
	if err != nil {
		return nil, err
	}
	merged.Templates = union(strong.Templates, weak.Templates, func(t *spec.Template) string { return t.Name })
	merged.Tolerations = mergeTolerations(strong.Tolerations, weak.Tolerations)
	merged.Hooks = mergeMaps(strong.Hooks, weak.Hooks)
	merged.Arguments, err = mergeArguments(&strong.Arguments, &weak.Arguments)
	return &merged, err
}

// mergeArguments takes each argument whole, so that none ends up with two sources.
func mergeArguments(strong, weak *spec.Arguments) (spec.Arguments, error) {
	merged := spec.Arguments{
		Parameters: union(strong.Parameters, weak.Parameters, func(p *spec.Parameter) string { return p.Name }),
		Artifacts:  union(strong.Artifacts, weak.Artifacts, func(a *spec.Artifact) string { return a.Name }),
	}
	for i, p := range strong.Parameters {
		if p.Value == nil && p.ValueFrom == nil && p.Default == nil && weak.Parameter(p.Name) != nil {
			merged.Parameters[i] = *weak.Parameter(p.Name)
		}
	}
	for i := range strong.Artifacts {
		a := &merged.Artifacts[i]
		if other := weak.Artifact(a.Name); other != nil && sameDriver(&a.ArtifactLocation, &other.ArtifactLocation) {
			var err error
			if a.ArtifactLocation, err = overlay(a.ArtifactLocation, other.ArtifactLocation); err != nil {
				return merged, err
			}
		}
	}
	return merged, nil
}

func sameDriver(a, b *spec.ArtifactLocation) bool {
	return a.S3 != nil && b.S3 != nil || a.GCS != nil && b.GCS != nil || a.Azure != nil && b.Azure != nil ||
		a.Git != nil && b.Git != nil || a.HTTP != nil && b.HTTP != nil || a.Artifactory != nil && b.Artifactory != nil
}

// mergeTolerations goes by key, which the strategic merge cannot, since a toleration need not have one.
func mergeTolerations(strong, weak []corev1.Toleration) []corev1.Toleration {
	return union(strong, weak, func(t *corev1.Toleration) string { return t.Key })
}

// union gives strong's items, and then those of weak's whose keys are new.
func union[T any](strong, weak []T, key func(*T) string) []T {
	taken := make(map[string]bool, len(strong))
	for i := range strong {
		taken[key(&strong[i])] = true
	}
	all := slices.Clone(strong)
	for i := range weak {
		if !taken[key(&weak[i])] {
			all = append(all, weak[i])
		}
	}
	return all
}

func mergeMaps[M ~map[string]V, V any](strong, weak M) M {
	if len(weak) == 0 {
		return strong
	}
	merged := maps.Clone(weak)
	maps.Copy(merged, strong)
	return merged
}
