package spec

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// RetryStrategy says when a template that ended badly runs again.
type RetryStrategy struct {
	// Limit is how many times to run again. With none, there is no end.
	Limit *intstr.IntOrString `json:"limit,omitempty"`
	// RetryPolicy names the endings that are worth another try. The default is OnFailure, or Always if there is an expression.
	RetryPolicy RetryPolicy `json:"retryPolicy,omitempty"`
	// Expression must be true for another try to start, such as "lastRetry.exitCode != '2'".
	Expression string         `json:"expression,omitempty"`
	Backoff    *Backoff       `json:"backoff,omitempty"`
	Affinity   *RetryAffinity `json:"affinity,omitempty"`
}

// RetryPolicy names the endings that are worth another try.
type RetryPolicy string

// The retry policies.
const (
	RetryAlways           RetryPolicy = "Always"
	RetryOnFailure        RetryPolicy = "OnFailure"
	RetryOnError          RetryPolicy = "OnError"
	RetryOnTransientError RetryPolicy = "OnTransientError"
)

// Backoff spaces tries out: the nth retry waits Duration × Factor^(n-1), up to Cap.
type Backoff struct {
	// Duration is the pause before the first retry: a number of seconds, or a time such as 2m.
	Duration string `json:"duration,omitempty"`
	// Factor multiplies the pause after each retry.
	Factor *intstr.IntOrString `json:"factor,omitempty"`
	// Cap is the longest pause.
	Cap string `json:"cap,omitempty"`
	// MaxDuration is how long all the tries may take together.
	MaxDuration string `json:"maxDuration,omitempty"`
}

// RetryAffinity keeps a retry off the nodes where earlier tries ran.
type RetryAffinity struct {
	// NodeAntiAffinity turns it on. Write it as {}.
	NodeAntiAffinity *struct{} `json:"nodeAntiAffinity,omitempty"`
}

// Synchronization lists the locks that are taken, all together, before work starts.
type Synchronization struct {
	// Mutexes are locks with one holder each.
	Mutexes []Mutex `json:"mutexes,omitempty"`
	// Semaphores are locks with a set number of holders each.
	Semaphores []Semaphore `json:"semaphores,omitempty"`
}

// Mutex is a lock with one holder.
type Mutex struct {
	// Name is the same for all who share the lock.
	Name string `json:"name,omitempty"`
	// Namespace is the lock's namespace. The default is the workflow's.
	Namespace string `json:"namespace,omitempty"`
	// Database has no effect, since all locks are in the database.
	Database bool `json:"database,omitempty"`
}

// Semaphore is a lock whose number of holders is kept in a ConfigMap or in the database.
type Semaphore struct {
	// ConfigMapKeyRef names the ConfigMap and the key that hold the limit.
	ConfigMapKeyRef *corev1.ConfigMapKeySelector `json:"configMapKeyRef,omitempty"`
	Database        *DatabaseKey                 `json:"database,omitempty"`
	// Namespace is the lock's namespace. The default is the workflow's.
	Namespace string `json:"namespace,omitempty"`
}

// DatabaseKey names a semaphore whose limit is kept in the database.
type DatabaseKey struct {
	// Key is the name that was given to `landfall sync create`.
	Key string `json:"key"`
}

// Memoize reuses the outputs of an earlier success that had the same key.
type Memoize struct {
	// Key says which runs of the template are the same work. It takes letters, digits and '-', and usually has tags.
	Key string `json:"key"`
	// MaxAge is the age above which a result is not reused, such as 24h.
	MaxAge string     `json:"maxAge,omitempty"`
	Cache  *MemoCache `json:"cache,omitempty"`
}

// MemoCache names the cache that a key belongs to.
type MemoCache struct {
	// ConfigMap gives the cache its name. Results are kept in the database, and no ConfigMap is read or written.
	ConfigMap *corev1.ConfigMapKeySelector `json:"configMap,omitempty"`
}

// PodGC says when finished pods are deleted.
type PodGC struct {
	// Strategy says what a pod's deletion waits for.
	Strategy string `json:"strategy,omitempty"`
	// LabelSelector limits the deletion to the pods that match.
	LabelSelector *metav1.LabelSelector `json:"labelSelector,omitempty"`
	// DeleteDelayDuration is how much longer a pod is kept, such as 30s.
	DeleteDelayDuration string `json:"deleteDelayDuration,omitempty"`
}

// VolumeClaimGC says when the workflow's volume claims are deleted.
type VolumeClaimGC struct {
	// Strategy says what the deletion waits for. The default is OnWorkflowSuccess.
	Strategy string `json:"strategy,omitempty"`
}

// TTLStrategy says how long an ended workflow is kept.
type TTLStrategy struct {
	// SecondsAfterCompletion applies however the workflow has ended.
	SecondsAfterCompletion *int32 `json:"secondsAfterCompletion,omitempty"`
	// SecondsAfterSuccess applies if it has succeeded.
	SecondsAfterSuccess *int32 `json:"secondsAfterSuccess,omitempty"`
	// SecondsAfterFailure applies if it has failed.
	SecondsAfterFailure *int32 `json:"secondsAfterFailure,omitempty"`
}

// Metrics are the custom metrics that a workflow or template emits.
type Metrics struct {
	// Prometheus lists the metrics.
	Prometheus []Metric `json:"prometheus,omitempty"`
}

// Metric is one custom metric: a counter, a gauge or a histogram.
type Metric struct {
	// Name is the metric's name.
	Name string `json:"name"`
	// Help says what the metric measures.
	Help string `json:"help"`
	// Labels tell the metric's series apart.
	Labels []MetricLabel `json:"labels,omitempty"`
	// When is a condition, such as "{{status}} == Failed". If it is false, nothing is emitted.
	When      string     `json:"when,omitempty"`
	Counter   *Counter   `json:"counter,omitempty"`
	Gauge     *Gauge     `json:"gauge,omitempty"`
	Histogram *Histogram `json:"histogram,omitempty"`
}

// MetricLabel is a label of a Metric.
type MetricLabel struct {
	// Key is the label's name.
	Key string `json:"key"`
	// Value is the label's value.
	Value string `json:"value"`
}

// Counter adds Value.
type Counter struct {
	// Value is the number to add, as text. It may have tags.
	Value string `json:"value"`
}

// Gauge sets, adds or subtracts Value.
type Gauge struct {
	// Value is a number, as text. It may have tags.
	Value string `json:"value"`
	// Realtime keeps a gauge of a duration up to date while the work runs.
	Realtime *bool `json:"realtime,omitempty"`
	// Operation is what to do with the value. The default is Set.
	Operation string `json:"operation,omitempty"`
}

// Histogram observes Value.
type Histogram struct {
	// Value is the number to observe, as text. It may have tags.
	Value string `json:"value"`
	// Buckets are the upper bounds of the buckets.
	Buckets []json.Number `json:"buckets"`
}
