package migration

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall-workflows/landfall/pkg/argo/crd"
	"github.com/landfall-workflows/landfall/pkg/argo/objectclient"
	"github.com/landfall-workflows/landfall/pkg/language/definition"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// finish drops the problems about templates that were missing only because they came later, or
// because this is a dry run. What still has an error is refused.
func (i Importer) finish(results []Result) []Result {
	created := slices.DeleteFunc(slices.Clone(results), func(r Result) bool {
		return r.Outcome != Created || r.Key.Kind == spec.KindCronWorkflow || r.Problems.Refuse()
	})
	for n := range results {
		result := &results[n]
		result.Problems = slices.DeleteFunc(slices.Clone(result.Problems), func(p spec.Problem) bool {
			return (p.Warning || i.DryRun) && slices.ContainsFunc(created, func(template Result) bool { return isMissing(result.Key, p, template.Key) })
		})
		if result.Problems.Refuse() {
			result.Outcome = Refused
		}
	}
	return results
}

// isMissing reports whether a problem says that a template is missing.
func isMissing(caller crd.Key, problem spec.Problem, template crd.Key) bool {
	ref := definition.Ref{Name: template.Name, ClusterScope: template.Namespace == ""}
	return (ref.ClusterScope || template.Namespace == caller.Namespace) && strings.Contains(problem.Message, "there is no "+ref.String())
}

// cronWarnings say what a cron workflow will do otherwise than it did, or than its owner may think.
func cronWarnings(object *unstructured.Unstructured, stored *objectclient.Stored) (warnings spec.Problems) {
	warn := func(applies bool, field, message, fix string) {
		if applies {
			warnings = append(warnings, spec.Problem{Field: field, Message: message, Fix: fix, Warning: true})
		}
	}
	content, _ := object.Object["spec"].(map[string]any)
	schedules, _, _ := unstructured.NestedStringSlice(content, "schedules")
	if schedule, ok := content["schedule"].(string); ok {
		schedules = append(schedules, schedule)
	}
	every := func(schedule string) bool { return strings.HasPrefix(schedule, "@every") }
	zone, _ := content["timezone"].(string)
	suspended := content["suspend"] == true
	warn(isUnsuspended(stored) && !suspended, "spec.suspend", "it fires both in the cluster and in Landfall", "suspend one of them")
	warn(stored == nil && suspended, "spec.suspend", "it is suspended in the cluster too", "leave it out when you resume the others")
	warn(slices.ContainsFunc(schedules, every), "spec.schedules", "@every counts from 1970, and not from the controller's start", "")
	warn(zone == "" && !slices.ContainsFunc(schedules, every), "spec.timezone", "is not set, so the scheduler's zone applies", "set it, if the controller had another")
	warn(content["stopStrategy"] != nil, "spec.stopStrategy", "its counts of runs start again from 0", "")
	return warnings
}
