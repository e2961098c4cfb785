package spec

import (
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// APIVersion is the apiVersion of every kind in this package.
const APIVersion = "argoproj.io/v1alpha1"

// The kinds of document that this package describes.
const (
	KindWorkflow                = "Workflow"
	KindWorkflowTemplate        = "WorkflowTemplate"
	KindClusterWorkflowTemplate = "ClusterWorkflowTemplate"
	KindCronWorkflow            = "CronWorkflow"
	KindWorkflowEventBinding    = "WorkflowEventBinding"
)

// Workflow is a document of kind Workflow, WorkflowTemplate or ClusterWorkflowTemplate:
// the three have one shape.
type Workflow struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	// Spec says what the workflow runs, and how.
	Spec WorkflowSpec `json:"spec"`
}

// WorkflowSpec says what a workflow runs, and how.
type WorkflowSpec struct {
	// Entrypoint names the template that the workflow starts with.
	Entrypoint string `json:"entrypoint,omitempty"`
	// Arguments are the workflow's parameters and artifacts. The entrypoint gets them as inputs, and any template can read
	// {{workflow.parameters.NAME}}.
	Arguments Arguments `json:"arguments,omitzero"`
	// Templates are the units that the workflow can call.
	Templates []Template `json:"templates,omitempty" patchStrategy:"merge" patchMergeKey:"name"`
	// TemplateDefaults gives values to the fields that a template does not set.
	TemplateDefaults    *Template            `json:"templateDefaults,omitempty"`
	WorkflowTemplateRef *WorkflowTemplateRef `json:"workflowTemplateRef,omitempty"`
	// OnExit names the template that runs after the entrypoint, however that has ended.
	OnExit string `json:"onExit,omitempty"`
	// Hooks call templates when expressions about the workflow become true. The one named exit runs at its end.
	Hooks Hooks `json:"hooks,omitempty"`

	// ActiveDeadlineSeconds is how long the workflow may run before it is stopped.
	ActiveDeadlineSeconds *int64 `json:"activeDeadlineSeconds,omitempty"`
	// Parallelism is how many of the workflow's pods may run at once.
	Parallelism *int64 `json:"parallelism,omitempty"`
	// Priority orders the workflows that wait for a lock or for room. The highest goes first.
	Priority *int32 `json:"priority,omitempty"`
	// RetryStrategy applies to every template that has none of its own.
	RetryStrategy *RetryStrategy `json:"retryStrategy,omitempty"`
	// Shutdown ends the workflow early. Stop runs its exit handlers, and Terminate does not.
	Shutdown string `json:"shutdown,omitempty"`
	// Suspend keeps the workflow from starting steps until it is resumed.
	Suspend *bool `json:"suspend,omitempty"`
	// Synchronization lists the locks that the workflow holds while it runs.
	Synchronization *Synchronization `json:"synchronization,omitempty"`

	PodSettings `json:",inline"`

	// DNSConfig adds to the DNS settings of every pod.
	DNSConfig *corev1.PodDNSConfig `json:"dnsConfig,omitempty"`
	// DNSPolicy is the DNS policy of every pod.
	DNSPolicy corev1.DNSPolicy `json:"dnsPolicy,omitempty"`
	// HostNetwork puts every pod in its node's network.
	HostNetwork *bool `json:"hostNetwork,omitempty"`
	// ImagePullSecrets name the Secrets with which images are pulled.
	ImagePullSecrets []corev1.LocalObjectReference `json:"imagePullSecrets,omitempty" patchStrategy:"merge" patchMergeKey:"name"`
	// PodDisruptionBudget is created for the workflow's pods, and lasts while it runs.
	PodDisruptionBudget *policyv1.PodDisruptionBudgetSpec `json:"podDisruptionBudget,omitempty"`
	// PodMetadata is put on every pod.
	PodMetadata *Metadata `json:"podMetadata,omitempty"`
	// PodPriorityClassName is the priority class of every pod whose template names none.
	PodPriorityClassName string `json:"podPriorityClassName,omitempty"`
	// VolumeClaimTemplates describe claims that are created when the workflow starts. A step mounts one as a volume of the
	// same name.
	VolumeClaimTemplates []corev1.PersistentVolumeClaim `json:"volumeClaimTemplates,omitempty"`

	// ArchiveLogs stores each step's log as an output artifact.
	ArchiveLogs           *bool                  `json:"archiveLogs,omitempty"`
	ArtifactRepositoryRef *ArtifactRepositoryRef `json:"artifactRepositoryRef,omitempty"`

	ArtifactGC    *WorkflowArtifactGC `json:"artifactGC,omitempty"`
	PodGC         *PodGC              `json:"podGC,omitempty"`
	TTLStrategy   *TTLStrategy        `json:"ttlStrategy,omitempty"`
	VolumeClaimGC *VolumeClaimGC      `json:"volumeClaimGC,omitempty"`

	// Metrics are emitted for the workflow as a whole.
	Metrics          *Metrics          `json:"metrics,omitempty"`
	WorkflowMetadata *WorkflowMetadata `json:"workflowMetadata,omitempty"`
	// ExecutorPlugins are not supported, and are refused.
	ExecutorPlugins Opaque `json:"executorPlugins,omitempty"`
}

// PodSettings are the pod-level fields that both a workflow and a template may set.
type PodSettings struct {
	// Affinity says which nodes, and which other pods, a pod is placed with.
	Affinity *corev1.Affinity `json:"affinity,omitempty"`
	// AutomountServiceAccountToken says whether a pod gets its service account's token.
	AutomountServiceAccountToken *bool `json:"automountServiceAccountToken,omitempty"`
	// Executor has no effect, since Landfall's executor needs no Kubernetes permissions.
	Executor *Executor `json:"executor,omitempty"`
	// HostAliases are added to a pod's hosts file.
	HostAliases []corev1.HostAlias `json:"hostAliases,omitempty" patchStrategy:"merge" patchMergeKey:"ip"`
	// NodeSelector holds the labels that a pod's node must have.
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`
	// PodResources are the requests and limits of a pod as a whole.
	PodResources *corev1.ResourceRequirements `json:"podResources,omitempty"`
	// PodSpecPatch is a strategic merge patch for a pod's spec, as YAML or JSON text. It may have tags in any field.
	PodSpecPatch string `json:"podSpecPatch,omitempty"`
	// ResourceClaims name the devices that a pod claims.
	ResourceClaims []corev1.PodResourceClaim `json:"resourceClaims,omitempty" patchStrategy:"merge" patchMergeKey:"name"`
	// SchedulerName names the scheduler that places a pod.
	SchedulerName string `json:"schedulerName,omitempty"`
	// SecurityContext holds the security settings of a pod as a whole.
	SecurityContext *corev1.PodSecurityContext `json:"securityContext,omitempty"`
	// ServiceAccountName names the service account that a pod runs under.
	ServiceAccountName string `json:"serviceAccountName,omitempty"`
	// Tolerations name the taints of nodes that a pod accepts.
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`
	// Volumes are what containers can mount. A pod gets only those that it mounts.
	Volumes []corev1.Volume `json:"volumes,omitempty" patchStrategy:"merge" patchMergeKey:"name"`
}

// Executor names the service account of Argo's executor. Landfall's executor needs no
// Kubernetes permissions, so it has none of its own.
type Executor struct {
	// ServiceAccountName has no effect.
	ServiceAccountName string `json:"serviceAccountName,omitempty"`
}

// WorkflowTemplateRef names the stored template that a workflow is an instance of.
type WorkflowTemplateRef struct {
	// Name is the stored template's name.
	Name string `json:"name,omitempty"`
	// ClusterScope says that it is a ClusterWorkflowTemplate.
	ClusterScope bool `json:"clusterScope,omitempty"`
}

// Metadata is labels and annotations to put on something.
type Metadata struct {
	// Labels are Kubernetes labels.
	Labels map[string]string `json:"labels,omitempty"`
	// Annotations are Kubernetes annotations.
	Annotations map[string]string `json:"annotations,omitempty"`
}

// WorkflowMetadata is put on the workflow itself when it starts.
type WorkflowMetadata struct {
	Metadata `json:",inline"`

	// LabelsFrom holds labels whose values are expressions.
	LabelsFrom map[string]Computed `json:"labelsFrom,omitempty"`
}

// Computed holds one bare expression.
type Computed struct {
	// Expression is written without {{= and }}.
	Expression string `json:"expression"`
}

// Template returns the template with that name, or nil.
func (s *WorkflowSpec) Template(name string) *Template {
	for i := range s.Templates {
		if s.Templates[i].Name == name {
			return &s.Templates[i]
		}
	}
	return nil
}
