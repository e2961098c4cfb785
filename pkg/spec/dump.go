package spec

import (
	"encoding/json"
	"slices"

	"k8s.io/apimachinery/pkg/types"
)

// Version gives the `metadata.uid` and `metadata.resourceVersion` that the document was written with.
// They say which state of which object it was made from, and are left out of the object that is loaded.
func (d *Document) Version() (uid types.UID, resourceVersion string) {
	if d.root == nil || d.root.field("metadata") == nil {
		return "", ""
	}
	metadata := d.root.field("metadata").value
	return types.UID(metadata.textAt("uid", "")), metadata.textAt("resourceVersion", "")
}

// VersionedJSON gives a document's workflow, template or cron workflow with its [Document.Version],
// by which a server can tell that an update is out of date. A cron workflow also keeps what
// [Document.Schedule] and [Document.Resumes] give.
func (d *Document) VersionedJSON() ([]byte, error) {
	if d.CronWorkflow != nil {
		cron := *d.CronWorkflow
		cron.UID, cron.ResourceVersion = d.Version()
		return json.Marshal(struct {
			*CronWorkflow

			Spec writtenCronSpec `json:"spec"`
		}{&cron, cron.Spec.asWritten(d.Schedule(), d.Resumes())})
	}
	workflow := *d.Workflow
	workflow.UID, workflow.ResourceVersion = d.Version()
	return json.Marshal(&workflow)
}

// withoutServerFields drops what a server added to an object, so that a dump of it is the
// document that was submitted.
func withoutServerFields(root *node) *node {
	return root.without("status").edit("metadata", func(metadata *node) *node {
		return metadata.
			without("uid", "resourceVersion", "generation", "selfLink", "managedFields",
				"creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds").
			edit("labels", func(labels *node) *node {
				return labels.without(LabelPhase, LabelCompleted, "workflows.argoproj.io/workflow-archiving-status")
			}).
			edit("annotations", func(annotations *node) *node {
				return annotations.without("kubectl.kubernetes.io/last-applied-configuration")
			})
	})
}

// without gives a copy of a mapping that lacks those keys.
func (n *node) without(keys ...string) *node {
	edited := *n
	edited.fields = slices.DeleteFunc(slices.Clone(n.fields), func(f field) bool { return slices.Contains(keys, f.key) })
	return &edited
}

// edit gives a copy of a mapping with one value changed.
func (n *node) edit(key string, change func(*node) *node) *node {
	edited := n.without()
	if f := edited.field(key); f != nil {
		f.value = change(f.value)
	}
	return edited
}
