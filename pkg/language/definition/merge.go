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
func overlay[T any](override, base T) (merged T, err error) {
	patch, err := json.Marshal(override)
	if err != nil {
		return merged, err
	}
	original, err := json.Marshal(base)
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

// mergeSpecs fills what override leaves open from base. Neither is changed.
func mergeSpecs(override, base *spec.WorkflowSpec) (*spec.WorkflowSpec, error) {
	plain := func(s spec.WorkflowSpec) spec.WorkflowSpec {
		s.Templates, s.Hooks, s.Arguments = nil, nil, spec.Arguments{}
		return s
	}
	merged, err := overlay(plain(*override), plain(*base))
	if err != nil {
		return nil, err
	}
	merged.Templates = union(override.Templates, base.Templates, func(t *spec.Template) string { return t.Name })
	merged.Tolerations = mergeTolerations(override.Tolerations, base.Tolerations)
	merged.Hooks = mergeMaps(override.Hooks, base.Hooks)
	merged.Arguments, err = mergeArguments(&override.Arguments, &base.Arguments)
	return &merged, err
}

// mergeArguments takes each argument whole, so that none ends up with two sources.
func mergeArguments(override, base *spec.Arguments) (spec.Arguments, error) {
	merged := spec.Arguments{
		Parameters: union(override.Parameters, base.Parameters, func(p *spec.Parameter) string { return p.Name }),
		Artifacts:  union(override.Artifacts, base.Artifacts, func(a *spec.Artifact) string { return a.Name }),
	}
	for i, p := range override.Parameters {
		if p.Value == nil && p.ValueFrom == nil && p.Default == nil && base.Parameter(p.Name) != nil {
			merged.Parameters[i] = *base.Parameter(p.Name)
		}
	}
	for i := range override.Artifacts {
		a := &merged.Artifacts[i]
		if other := base.Artifact(a.Name); other != nil && sameDriver(&a.ArtifactLocation, &other.ArtifactLocation) {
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
func mergeTolerations(override, base []corev1.Toleration) []corev1.Toleration {
	return union(override, base, func(t *corev1.Toleration) string { return t.Key })
}

// union gives override's items, and then those of base's whose keys are new.
func union[T any](override, base []T, key func(*T) string) []T {
	taken := make(map[string]bool, len(override))
	for i := range override {
		taken[key(&override[i])] = true
	}
	all := slices.Clone(override)
	for i := range base {
		if !taken[key(&base[i])] {
			all = append(all, base[i])
		}
	}
	return all
}

func mergeMaps[M ~map[string]V, V any](override, base M) M {
	if len(base) == 0 {
		return override
	}
	merged := maps.Clone(base)
	maps.Copy(merged, override)
	return merged
}
