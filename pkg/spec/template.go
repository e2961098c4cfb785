package spec

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Template is one callable unit: a body, with the inputs that it takes and the outputs that it gives.
type Template struct {
	// Name is what steps, tasks and the entrypoint call the template by.
	Name string `json:"name,omitempty"`
	// Annotations describe the template. With workflows.argoproj.io/display-name, its steps are shown under another name.
	Annotations map[string]string `json:"annotations,omitempty"`
	// Inputs are the parameters and artifacts that the template takes.
	Inputs  Arguments `json:"inputs,omitzero"`
	Outputs Outputs   `json:"outputs,omitzero"`

	// Chore is for the workflows that Landfall submits itself.
	Chore *Chore `json:"landfallChore,omitempty"`
	// Container runs a command in an image.
	Container    *corev1.Container `json:"container,omitempty"`
	ContainerSet *ContainerSet     `json:"containerSet,omitempty"`
	DAG          *DAG              `json:"dag,omitempty"`
	Data         *Data             `json:"data,omitempty"`
	HTTP         *HTTP             `json:"http,omitempty"`
	// Plugin is not supported, and is refused.
	Plugin   Opaque    `json:"plugin,omitempty"`
	Resource *Resource `json:"resource,omitempty"`
	Script   *Script   `json:"script,omitempty"`
	// Steps are groups that run one after another. The steps in a group run together.
	Steps   [][]Step `json:"steps,omitzero"`
	Suspend *Suspend `json:"suspend,omitempty"`

	// ActiveDeadlineSeconds is how long the pod may run once it has a node.
	ActiveDeadlineSeconds *intstr.IntOrString `json:"activeDeadlineSeconds,omitempty"`
	// FailFast keeps a steps or DAG template from starting more steps once one has failed.
	FailFast *bool    `json:"failFast,omitempty"`
	Memoize  *Memoize `json:"memoize,omitempty"`
	// Metrics are emitted for each step that runs the template.
	Metrics *Metrics `json:"metrics,omitempty"`
	// Parallelism is how many steps of a steps or DAG template may run at once.
	Parallelism *int64 `json:"parallelism,omitempty"`
	// PendingTimeout is how long the step may wait for its command to start, such as 10m.
	PendingTimeout string         `json:"pendingTimeout,omitempty"`
	RetryStrategy  *RetryStrategy `json:"retryStrategy,omitempty"`
	// Synchronization lists the locks that a step holds while it runs the template.
	Synchronization *Synchronization `json:"synchronization,omitempty"`
	// Timeout is how long the step may take, its wait for a pod included, such as 1h.
	Timeout string `json:"timeout,omitempty"`

	PodSettings `json:",inline"`

	// ArchiveLocation is where output artifacts go, in place of the workflow's repository.
	ArchiveLocation *ArtifactLocation `json:"archiveLocation,omitempty"`
	// Daemon lets the next steps start once the pod is ready. It runs until the template around it ends.
	Daemon *bool `json:"daemon,omitempty"`
	// InitContainers run to their end, one after another, before the main container starts.
	InitContainers []HelperContainer `json:"initContainers,omitempty" patchStrategy:"merge" patchMergeKey:"name"`
	// Metadata is put on the pod.
	Metadata Metadata `json:"metadata,omitzero"`
	// PriorityClassName is the pod's priority class.
	PriorityClassName string `json:"priorityClassName,omitempty"`
	// Sidecars run beside the main container, and are stopped when it ends.
	Sidecars []HelperContainer `json:"sidecars,omitempty" patchStrategy:"merge" patchMergeKey:"name"`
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

	// Source is the text of the script.
	Source string `json:"source,omitempty"`
}

// HelperContainer is an init container or a sidecar.
type HelperContainer struct {
	corev1.Container `json:",inline"`

	// MirrorVolumeMounts gives it the mounts of the main container too.
	MirrorVolumeMounts *bool `json:"mirrorVolumeMounts,omitempty"`
}

// ContainerSet runs several containers in one pod, in the order that their dependencies give.
type ContainerSet struct {
	// Containers are the members of the set. The one named main gives the step its outputs.
	Containers []SetContainer `json:"containers"`
	// VolumeMounts are added to every member.
	VolumeMounts  []corev1.VolumeMount `json:"volumeMounts,omitempty"`
	RetryStrategy *SetRetryStrategy    `json:"retryStrategy,omitempty"`
}

// SetContainer is a member of a ContainerSet.
type SetContainer struct {
	corev1.Container `json:",inline"`

	// Dependencies name the members that must succeed before this one starts.
	Dependencies []string `json:"dependencies,omitempty"`
}

// SetRetryStrategy reruns a failed member's command inside its container.
type SetRetryStrategy struct {
	// Retries is how many times a command may run in all.
	Retries *intstr.IntOrString `json:"retries,omitempty"`
	// Duration is the pause between tries, such as 10s.
	Duration string `json:"duration,omitempty"`
}

// Suspend waits for Duration, or until it is resumed.
type Suspend struct {
	// Duration is a number of seconds, or a time such as 5m. With none, the step waits until it is resumed.
	Duration string `json:"duration,omitempty"`
}

// Resource acts on a Kubernetes object.
type Resource struct {
	// Action is what to do with the object.
	Action string `json:"action"`
	// Manifest is the object, as YAML or JSON text.
	Manifest     string        `json:"manifest,omitempty"`
	ManifestFrom *ManifestFrom `json:"manifestFrom,omitempty"`
	// MergeStrategy is the kind of patch that the action patch sends. The default is strategic.
	MergeStrategy string `json:"mergeStrategy,omitempty"`
	// SetOwnerReference has the object deleted when the workflow is.
	SetOwnerReference bool `json:"setOwnerReference,omitempty"`
	// SuccessCondition is what the step waits for in the object, such as "status.succeeded > 0".
	SuccessCondition string `json:"successCondition,omitempty"`
	// FailureCondition fails the step if it holds for the object, such as "status.failed > 3".
	FailureCondition string `json:"failureCondition,omitempty"`
	// Flags are further arguments, as kubectl takes them. Only some of kubectl's are supported.
	Flags []string `json:"flags,omitempty"`
}

// ManifestFrom takes a Resource's manifest from an input artifact.
type ManifestFrom struct {
	// Artifact names one of the template's inputs.
	Artifact *Artifact `json:"artifact"`
}

// HTTP makes one request; the response's body is the result.
type HTTP struct {
	// Method is the request's method. The default is GET.
	Method string `json:"method,omitempty"`
	// URL is where the request goes.
	URL string `json:"url"`
	// Headers are sent with the request.
	Headers []HTTPHeader `json:"headers,omitempty"`
	// Body is the request's body, as text.
	Body     string    `json:"body,omitempty"`
	BodyFrom *HTTPBody `json:"bodyFrom,omitempty"`
	// TimeoutSeconds limits the request and its whole response. By default there is no limit.
	TimeoutSeconds *int64 `json:"timeoutSeconds,omitempty"`
	// SuccessCondition is an expression about request and response. By default any status of 2xx is a success.
	SuccessCondition string `json:"successCondition,omitempty"`
	// InsecureSkipVerify accepts any certificate from the server.
	InsecureSkipVerify bool `json:"insecureSkipVerify,omitempty"`
}

// HTTPHeader is a header of an HTTP template's request.
type HTTPHeader struct {
	// Name is the header's name.
	Name string `json:"name"`
	// Value is the header's value.
	Value     string      `json:"value,omitempty"`
	ValueFrom *FromSecret `json:"valueFrom,omitempty"`
}

// FromSecret takes a value from a Secret in the workflow's namespace.
type FromSecret struct {
	// SecretKeyRef names the Secret and its key.
	SecretKeyRef *corev1.SecretKeySelector `json:"secretKeyRef,omitempty"`
}

// HTTPBody is a request body that need not be text.
type HTTPBody struct {
	// Bytes is the body, in base64.
	Bytes []byte `json:"bytes,omitempty"`
}

// Data lists the keys under an artifact location and passes them through expressions.
type Data struct {
	Source DataSource `json:"source"`
	// Transformation lists the expressions that are applied in turn. Each sees the result so far as data.
	Transformation []Computed `json:"transformation"`
}

// DataSource is where a Data template's list comes from.
type DataSource struct {
	// ArtifactPaths is the location whose keys are listed.
	ArtifactPaths *Artifact `json:"artifactPaths,omitempty"`
}

// Chore is the body of a helper workflow: work on artifacts that Landfall submits for itself, so that it is done in
// the namespace and under the service account that the artifacts belong to.
type Chore struct {
	// Delete lists the artifacts to delete.
	Delete []Artifact `json:"delete,omitempty"`
}
