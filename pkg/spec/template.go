package spec

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Template is one callable unit: a body, with the inputs that it takes and the outputs that it gives.
type Template struct {
	Name        string            `json:"name,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
	Inputs      Arguments         `json:"inputs,omitzero"`
	Outputs     Outputs           `json:"outputs,omitzero"`

	Chore        *Chore            `json:"landfallChore,omitempty"`
	Container    *corev1.Container `json:"container,omitempty"`
	ContainerSet *ContainerSet     `json:"containerSet,omitempty"`
	DAG          *DAG              `json:"dag,omitempty"`
	Data         *Data             `json:"data,omitempty"`
	HTTP         *HTTP             `json:"http,omitempty"`
	Plugin       Opaque            `json:"plugin,omitempty"`
	Resource     *Resource         `json:"resource,omitempty"`
	Script       *Script           `json:"script,omitempty"`
	Steps        [][]Step          `json:"steps,omitzero"`
	Suspend      *Suspend          `json:"suspend,omitempty"`

	ActiveDeadlineSeconds *intstr.IntOrString `json:"activeDeadlineSeconds,omitempty"`
	FailFast              *bool               `json:"failFast,omitempty"`
	Memoize               *Memoize            `json:"memoize,omitempty"`
	Metrics               *Metrics            `json:"metrics,omitempty"`
	Parallelism           *int64              `json:"parallelism,omitempty"`
	PendingTimeout        string              `json:"pendingTimeout,omitempty"`
	RetryStrategy         *RetryStrategy      `json:"retryStrategy,omitempty"`
	Synchronization       *Synchronization    `json:"synchronization,omitempty"`
	Timeout               string              `json:"timeout,omitempty"`

	PodSettings `json:",inline"`

	ArchiveLocation   *ArtifactLocation `json:"archiveLocation,omitempty"`
	Daemon            *bool             `json:"daemon,omitempty"`
	InitContainers    []HelperContainer `json:"initContainers,omitempty" patchStrategy:"merge" patchMergeKey:"name"`
	Metadata          Metadata          `json:"metadata,omitzero"`
	PriorityClassName string            `json:"priorityClassName,omitempty"`
	Sidecars          []HelperContainer `json:"sidecars,omitempty" patchStrategy:"merge" patchMergeKey:"name"`
}

// Body names the field of a template that says what it does.
type Body string

// The bodies that a template may have.
const (
	BodyChore        Body = "landfallChore"
	BodyContainer    Body = "container"
	BodyContainerSet Body = "containerSet"
	BodyDAG          Body = "dag"
	BodyData         Body = "data"
	BodyHTTP         Body = "http"
	BodyPlugin       Body = "plugin"
	BodyResource     Body = "resource"
	BodyScript       Body = "script"
	BodySteps        Body = "steps"
	BodySuspend      Body = "suspend"
)

// Bodies lists the bodies that are set. A valid template has exactly one.
func (t *Template) Bodies() []Body {
	var bodies []Body
	add := func(body Body, set bool) {
		if set {
			bodies = append(bodies, body)
		}
	}
	add(BodyChore, t.Chore != nil)
	add(BodyContainer, t.Container != nil)
	add(BodyContainerSet, t.ContainerSet != nil)
	add(BodyDAG, t.DAG != nil)
	add(BodyData, t.Data != nil)
	add(BodyHTTP, t.HTTP != nil)
	add(BodyPlugin, t.Plugin != nil)
	add(BodyResource, t.Resource != nil)
	add(BodyScript, t.Script != nil)
	add(BodySteps, t.Steps != nil)
	add(BodySuspend, t.Suspend != nil)
	return bodies
}

// Body returns the body of a valid template, or "" if it has none.
func (t *Template) Body() Body {
	if bodies := t.Bodies(); len(bodies) > 0 {
		return bodies[0]
	}
	return ""
}

// InPod reports whether the body runs in a pod of its own.
func (b Body) InPod() bool {
	return b != "" && b != BodyDAG && b != BodySteps && b != BodySuspend && b != BodyPlugin
}

// Script is a container whose command is given Source as a file, after its other arguments.
type Script struct {
	corev1.Container `json:",inline"`

	Source string `json:"source,omitempty"`
}

// HelperContainer is an init container or a sidecar.
type HelperContainer struct {
	corev1.Container `json:",inline"`

	MirrorVolumeMounts *bool `json:"mirrorVolumeMounts,omitempty"`
}

// ContainerSet runs several containers in one pod, in the order that their dependencies give.
type ContainerSet struct {
	Containers    []SetContainer       `json:"containers"`
	VolumeMounts  []corev1.VolumeMount `json:"volumeMounts,omitempty"`
	RetryStrategy *SetRetryStrategy    `json:"retryStrategy,omitempty"`
}

// SetContainer is a member of a ContainerSet.
type SetContainer struct {
	corev1.Container `json:",inline"`

	Dependencies []string `json:"dependencies,omitempty"`
}

// SetRetryStrategy reruns a failed member's command inside its container.
type SetRetryStrategy struct {
	Retries  *intstr.IntOrString `json:"retries,omitempty"`
	Duration string              `json:"duration,omitempty"`
}

// Suspend waits for Duration, or until it is resumed.
type Suspend struct {
	Duration string `json:"duration,omitempty"`
}

// Resource acts on a Kubernetes object.
type Resource struct {
	Action            string        `json:"action"`
	Manifest          string        `json:"manifest,omitempty"`
	ManifestFrom      *ManifestFrom `json:"manifestFrom,omitempty"`
	MergeStrategy     string        `json:"mergeStrategy,omitempty"`
	SetOwnerReference bool          `json:"setOwnerReference,omitempty"`
	SuccessCondition  string        `json:"successCondition,omitempty"`
	FailureCondition  string        `json:"failureCondition,omitempty"`
	Flags             []string      `json:"flags,omitempty"`
}

// ManifestFrom takes a Resource's manifest from an input artifact.
type ManifestFrom struct {
	Artifact *Artifact `json:"artifact"`
}

// HTTP makes one request; the response's body is the result.
type HTTP struct {
	Method             string       `json:"method,omitempty"`
	URL                string       `json:"url"`
	Headers            []HTTPHeader `json:"headers,omitempty"`
	Body               string       `json:"body,omitempty"`
	BodyFrom           *HTTPBody    `json:"bodyFrom,omitempty"`
	TimeoutSeconds     *int64       `json:"timeoutSeconds,omitempty"`
	SuccessCondition   string       `json:"successCondition,omitempty"`
	InsecureSkipVerify bool         `json:"insecureSkipVerify,omitempty"`
}

// HTTPHeader is a header of an HTTP template's request.
type HTTPHeader struct {
	Name      string      `json:"name"`
	Value     string      `json:"value,omitempty"`
	ValueFrom *FromSecret `json:"valueFrom,omitempty"`
}

// FromSecret takes a value from a Secret in the workflow's namespace.
type FromSecret struct {
	SecretKeyRef *corev1.SecretKeySelector `json:"secretKeyRef,omitempty"`
}

// HTTPBody is a request body that need not be text.
type HTTPBody struct {
	Bytes []byte `json:"bytes,omitempty"`
}

// Data lists the keys under an artifact location and passes them through expressions.
type Data struct {
	Source         DataSource `json:"source"`
	Transformation []Computed `json:"transformation"`
}

// DataSource is where a Data template's list comes from.
type DataSource struct {
	ArtifactPaths *Artifact `json:"artifactPaths,omitempty"`
}

// Chore is the body of a helper workflow: work on artifacts that Landfall submits for itself, so that it is done in
// the namespace and under the service account that the artifacts belong to.
type Chore struct {
	Delete []Artifact `json:"delete,omitempty"`
}
