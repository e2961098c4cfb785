package inspection

import (
	"path"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Permission is one of the pod-manager's, on a resource of the core group.
type Permission struct {
	Verb, Resource, Subresource string
	// loss is what happens without it.
	loss string
}

var getNamespace = Permission{"get", "namespaces", "", "steps' pods have no controller, and `kubectl drain` needs --force"}

// Permissions are those without which a simple step still runs, so that nobody would notice that they are missing.
var Permissions = []Permission{
	getNamespace,
	{"list", "limitranges", "", "a LimitRange may refuse the containers that Landfall adds"},
	{"list", "events", "", "a slow start is taken for a lost node"},
	{"get", "pods", "log", "the log of a step that is killed may lack its last lines"},
	{"get", "secrets", "", "entry points cannot be read from private registries"},
}

func (p Permission) condition() *landfallv1.Condition {
	return warning("Give it the rules in the chart's rules/pod-manager.yaml.",
		"the pod-manager may not %s %s here, so %s", p.Verb, path.Join(p.Resource, p.Subresource), p.loss)
}
