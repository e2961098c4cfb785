package access

import (
	"fmt"
	"slices"
)

// Verb is one of Kubernetes' verbs.
type Verb string

// The verbs.
const (
	Get    Verb = "get"
	List   Verb = "list"
	Watch  Verb = "watch"
	Create Verb = "create"
	Update Verb = "update"
	Patch  Verb = "patch"
	Delete Verb = "delete"
)

// Reads reports whether the verb changes nothing.
func (v Verb) Reads() bool { return slices.Contains([]Verb{Get, List, Watch}, v) }

// Resource is a resource of the API group argoproj.io, or else one of the last three, which are Kubernetes' own.
type Resource string

// The resources.
const (
	Workflows        Resource = "workflows"
	CronWorkflows    Resource = "cronworkflows"
	Templates        Resource = "workflowtemplates"
	ClusterTemplates Resource = "clusterworkflowtemplates"
	EventBindings    Resource = "workfloweventbindings"
	PodLogs          Resource = "pods/log"
	Secrets          Resource = "secrets"
	ConfigMaps       Resource = "configmaps"
)

// Permission allows one verb on one resource.
type Permission struct {
	Verb     Verb
	Resource Resource
	// Namespace is empty for the whole cluster, and Name for every object.
	Namespace, Name string
}

func (p Permission) String() string {
	if p.Namespace == "" {
		return fmt.Sprintf("%s %s cluster-wide", p.Verb, p.Resource)
	}
	return fmt.Sprintf("%s %s in namespace %.80q", p.Verb, p.Resource, p.Namespace)
}
