package resource

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// ErrStillWaiting says that a simulated object meets neither of its template's conditions.
var ErrStillWaiting = errors.New("the object meets neither successCondition nor failureCondition")

// Simulate is [Run] for an object that is given as JSON, and never changes. With none, the conditions count as
// met. The given parameters take the place of those that would be read.
func Simulate(ctx context.Context, template *spec.Resource, outputs []spec.Parameter, object []byte, given []startup.Parameter) ([]startup.Parameter, error) {
	conditions, err := parseConditions(template)
	if err != nil {
		return nil, err
	}
	readers, err := parseOutputs(outputs)
	if err != nil {
		return nil, err
	}
	var objects []*unstructured.Unstructured
	if object != nil {
		t := &target{object: &unstructured.Unstructured{}}
		if err := json.Unmarshal(object, &t.object.Object); err != nil {
			return nil, err
		}
		if met, err := conditions.evaluate(t.object); err != nil {
			return nil, fmt.Errorf("%s: %w", t, err)
		} else if !met {
			return nil, ErrStillWaiting
		}
		objects = append(objects, t.object)
	}
	read, err := readOutputs(ctx, readers, objects)
	for i, parameter := range read {
		if at := slices.IndexFunc(given, func(p startup.Parameter) bool { return p.Name == parameter.Name }); at >= 0 {
			read[i] = given[at]
		}
	}
	return read, err
}
