// Package argojson translates workflows and cron workflows into the JSON that Argo gives, which
// users' scripts and Argo's clients read. It does no I/O.
package argojson

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall-workflows/landfall/pkg/spec"
)

// Workflow is a run as Argo shows it.
type Workflow struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec   spec.WorkflowSpec `json:"spec"`
	Status Status            `json:"status"`
}

// Status is how far a workflow has come.
type Status struct {
	Phase      string          `json:"phase,omitempty"`
	Message    string          `json:"message,omitempty"`
	StartedAt  metav1.Time     `json:"startedAt"`
	FinishedAt metav1.Time     `json:"finishedAt"`
	Progress   string          `json:"progress,omitempty"`
	Conditions []Condition     `json:"conditions,omitempty"`
	Outputs    *spec.Outputs   `json:"outputs,omitempty"`
	Nodes      map[string]Node `json:"nodes,omitempty"`

	ResourcesDuration map[string]int64 `json:"resourcesDuration,omitempty"`
	Locks             Locks            `json:"synchronization,omitzero"`
	// StoredSpec is the spec that is run, if a stored template or defaults add to the workflow's.
	StoredSpec *spec.WorkflowSpec `json:"storedWorkflowTemplateSpec,omitempty"`
	// StoredTemplates are what its nodes run of stored templates, by scope and name.
	StoredTemplates map[string]json.RawMessage `json:"storedTemplates,omitempty"`
	// EstimatedDuration is in seconds.
	EstimatedDuration int64           `json:"estimatedDuration,omitempty"`
	VolumeClaims      []corev1.Volume `json:"persistentVolumeClaims,omitempty"`
	Repository        *Repository     `json:"artifactRepositoryRef,omitempty"`
}

// Condition is one named fact about a workflow.
type Condition struct {
	Type    string                 `json:"type"`
	Status  metav1.ConditionStatus `json:"status"`
	Message string                 `json:"message,omitempty"`
}

// Node is one element of a run.
type Node struct {
	ID           string        `json:"id"`
	Name         string        `json:"name"`
	DisplayName  string        `json:"displayName"`
	Type         string        `json:"type"`
	TemplateName string        `json:"templateName,omitempty"`
	BoundaryID   string        `json:"boundaryID,omitempty"`
	Phase        string        `json:"phase,omitempty"`
	Message      string        `json:"message,omitempty"`
	StartedAt    metav1.Time   `json:"startedAt"`
	FinishedAt   metav1.Time   `json:"finishedAt"`
	Progress     string        `json:"progress,omitempty"`
	PodIP        string        `json:"podIP,omitempty"`
	HostNodeName string        `json:"hostNodeName,omitempty"`
	NodeFlag     NodeFlag      `json:"nodeFlag,omitzero"`
	Inputs       *spec.Outputs `json:"inputs,omitempty"`
	Outputs      *spec.Outputs `json:"outputs,omitempty"`
	// Children are the nodes that ran next, whether inside this one or after it.
	Children []string `json:"children,omitempty"`
	// OutboundNodes are the last nodes inside a Steps or DAG node that has ended.
	OutboundNodes []string `json:"outboundNodes,omitempty"`

	TemplateRef *spec.TemplateRef `json:"templateRef,omitempty"`
	// TemplateScope is where the template that called this node is kept.
	TemplateScope     string           `json:"templateScope,omitempty"`
	Daemoned          bool             `json:"daemoned,omitempty"`
	Memoization       *Memoization     `json:"memoizationStatus,omitempty"`
	Synchronization   *Synchronization `json:"synchronizationStatus,omitempty"`
	ResourcesDuration map[string]int64 `json:"resourcesDuration,omitempty"`
}

// Memoization says what a node looked for in a cache.
type Memoization struct {
	Hit       bool   `json:"hit"`
	Key       string `json:"key"`
	CacheName string `json:"cacheName"`
}

// Synchronization says which locks a node waits for.
type Synchronization struct {
	Waiting string `json:"waiting"`
}

// NodeFlag says why a node exists, if not as an ordinary step.
type NodeFlag struct {
	Hooked  bool `json:"hooked,omitempty"`
	Retried bool `json:"retried,omitempty"`
}
