package resource

import (
	"fmt"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/landfall-workflows/landfall/pkg/spec"
)

// conditions are label selectors whose keys are paths into an object. As in Argo, all the terms of
// success must hold, but one term of failure is enough.
type conditions struct {
	success, failure []labels.Requirement
}

func parseConditions(template *spec.Resource) (c conditions, err error) {
	if c.success, err = labels.ParseToRequirements(template.SuccessCondition); err != nil {
		return c, fmt.Errorf("resource.successCondition: %w", err)
	}
	if c.failure, err = labels.ParseToRequirements(template.FailureCondition); err != nil {
		return c, fmt.Errorf("resource.failureCondition: %w", err)
	}
	return c, nil
}

func (c conditions) empty() bool {
	return len(c.success)+len(c.failure) == 0
}

// evaluate reports whether an object has succeeded. If it has failed, that is the error.
func (c conditions) evaluate(object *unstructured.Unstructured) (bool, error) {
	for _, term := range c.failure {
		if matches(term, object) {
			return false, fmt.Errorf("failure condition '%s' evaluated true", &term)
		}
	}
	for _, term := range c.success {
		if !matches(term, object) {
			return false, nil
		}
	}
	return true, nil
}

func matches(term labels.Requirement, object *unstructured.Unstructured) bool {
	var value any = object.Object
	for step := range strings.SplitSeq(term.Key(), ".") {
		if value = child(value, step); value == nil {
			return term.Matches(labels.Set{})
		}
	}
	return term.Matches(labels.Set{term.Key(): fmt.Sprint(value)})
}

func child(parent any, step string) any {
	switch parent := parent.(type) {
	case map[string]any:
		return parent[step]
	case []any:
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(parent) {
			return parent[i]
		}
	}
	return nil
}
