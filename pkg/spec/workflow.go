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

	Spec WorkflowSpec `json:"spec"`
}

// WorkflowSpec says what a workflow runs, and how.
type WorkflowSpec struct {
	Entrypoint          string               `json:"entrypoint,omitempty"`
	Arguments           Arguments            `json:"arguments,omitzero"`
	Templates           []Template           `json:"templates,omitempty" patchStrategy:"merge" patchMergeKey:"name"`
	TemplateDefaults    *Template            `json:"templateDefaults,omitempty"`
	WorkflowTemplateRef *WorkflowTemplateRef `json:"workflowTemplateRef,omitempty"`
	OnExit              string               `json:"onExit,omitempty"`
	Hooks               Hooks                `json:"hooks,omitempty"`

	ActiveDeadlineSeconds *int64           `json:"activeDeadlineSeconds,omitempty"`
	Parallelism           *int64           `json:"parallelism,omitempty"`
	Priority              *int32           `json:"priority,omitempty"`
	RetryStrategy         *RetryStrategy   `json:"retryStrategy,omitempty"`
	Shutdown              string           `json:"shutdown,omitempty"`
	Suspend               *bool            `json:"suspend,omitempty"`
	Synchronization       *Synchronization `json:"synchronization,omitempty"`

	PodSettings `json:",inline"`

	DNSConfig            *corev1.PodDNSConfig              `json:"dnsConfig,omitempty"`
	DNSPolicy            corev1.DNSPolicy                  `json:"dnsPolicy,omitempty"`
	HostNetwork          *bool                             `json:"hostNetwork,omitempty"`
	ImagePullSecrets     []corev1.LocalObjectReference     `json:"imagePullSecrets,omitempty" patchStrategy:"merge" patchMergeKey:"name"`
	PodDisruptionBudget  *policyv1.PodDisruptionBudgetSpec `json:"podDisruptionBudget,omitempty"`
	PodMetadata          *Metadata                         `json:"podMetadata,omitempty"`
	PodPriorityClassName string                            `json:"podPriorityClassName,omitempty"`
	VolumeClaimTemplates []corev1.PersistentVolumeClaim    `json:"volumeClaimTemplates,omitempty"`

	ArchiveLogs           *bool                  `json:"archiveLogs,omitempty"`
	ArtifactRepositoryRef *ArtifactRepositoryRef `json:"artifactRepositoryRef,omitempty"`

	ArtifactGC    *WorkflowArtifactGC `json:"artifactGC,omitempty"`
	PodGC         *PodGC              `json:"podGC,omitempty"`
	TTLStrategy   *TTLStrategy        `json:"ttlStrategy,omitempty"`
	VolumeClaimGC *VolumeClaimGC      `json:"volumeClaimGC,omitempty"`

	Metrics          *Metrics          `json:"metrics,omitempty"`
	WorkflowMetadata *WorkflowMetadata `json:"workflowMetadata,omitempty"`
	ExecutorPlugins  Opaque            `json:"executorPlugins,omitempty"`
}

// PodSettings are the pod-level fields that both a workflow and a template may set.
type PodSettings struct {
	Affinity                     *corev1.Affinity             `json:"affinity,omitempty"`
	AutomountServiceAccountToken *bool                        `json:"automountServiceAccountToken,omitempty"`
	Executor                     *Executor                    `json:"executor,omitempty"`
	HostAliases                  []corev1.HostAlias           `json:"hostAliases,omitempty" patchStrategy:"merge" patchMergeKey:"ip"`
	NodeSelector                 map[string]string            `json:"nodeSelector,omitempty"`
	PodResources                 *corev1.ResourceRequirements `json:"podResources,omitempty"`
	PodSpecPatch                 string                       `json:"podSpecPatch,omitempty"`
	ResourceClaims               []corev1.PodResourceClaim    `json:"resourceClaims,omitempty" patchStrategy:"merge" patchMergeKey:"name"`
	SchedulerName                string                       `json:"schedulerName,omitempty"`
	SecurityContext              *corev1.PodSecurityContext   `json:"securityContext,omitempty"`
	ServiceAccountName           string                       `json:"serviceAccountName,omitempty"`
	Tolerations                  []corev1.Toleration          `json:"tolerations,omitempty"`
	Volumes                      []corev1.Volume              `json:"volumes,omitempty" patchStrategy:"merge" patchMergeKey:"name"`
}

// Executor names the service account of Argo's executor. Landfall's executor needs no
// Kubernetes permissions, so it has none of its own.
type Executor struct {
	ServiceAccountName string `json:"serviceAccountName,omitempty"`
}

// WorkflowTemplateRef names the stored template that a workflow is an instance of.
type WorkflowTemplateRef struct {
	Name         string `json:"name,omitempty"`
	ClusterScope bool   `json:"clusterScope,omitempty"`
}

// Metadata is labels and annotations to put on something.
type Metadata struct {
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

// WorkflowMetadata is put on the workflow itself when it starts.
type WorkflowMetadata struct {
	Metadata `json:",inline"`

	LabelsFrom map[string]Computed `json:"labelsFrom,omitempty"`
}

// Computed holds one bare expression.
type Computed struct {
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
