package crd

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall-workflows/landfall/pkg/spec"
)

// The annotations that the intake writes on an object.
const (
	// AnnotationReceipt says how far a Workflow has been taken.
	AnnotationReceipt = "landfall.io/receipt"
	// AnnotationRefusal says why a template or cron workflow was not stored.
	AnnotationRefusal = "landfall.io/refusal"
	// AnnotationWarnings lists the problems of a template that was stored in spite of them.
	AnnotationWarnings = "landfall.io/warnings"
)

var bookkeeping = []string{
	spec.LabelObjectUID, spec.AnnotationObject, spec.AnnotationObjectDigest, spec.AnnotationObjectNamespaceUID,
	spec.AnnotationImported, AnnotationReceipt, AnnotationRefusal,
	AnnotationWarnings, corev1.LastAppliedConfigAnnotation,
}

// Manifest is what an object's author wrote. The spec is not read here, so that the API sees every
// field and names those that it does not know.
type Manifest struct {
	APIVersion string          `json:"apiVersion"`
	Kind       string          `json:"kind"`
	Metadata   Metadata        `json:"metadata"`
	Spec       json.RawMessage `json:"spec,omitempty"`
}

// Metadata leaves out owners, finalizers and all else that has meaning only in a cluster.
type Metadata struct {
	Namespace    string            `json:"namespace,omitempty"`
	Name         string            `json:"name"`
	GenerateName string            `json:"generateName,omitempty"`
	Labels       map[string]string `json:"labels,omitempty"`
	Annotations  map[string]string `json:"annotations,omitempty"`
}

// ManifestOf gives an object's manifest. Its labels and annotations are copies, and never nil.
func ManifestOf(object *unstructured.Unstructured) Manifest {
	m := Manifest{APIVersion: spec.APIVersion, Kind: object.GetKind(), Metadata: Metadata{
		Namespace: object.GetNamespace(), Name: object.GetName(), GenerateName: object.GetGenerateName(),
		Labels: WithoutBookkeeping(object.GetLabels()), Annotations: WithoutBookkeeping(object.GetAnnotations()),
	}}
	if content := object.Object["spec"]; content != nil {
		m.Spec, _ = json.Marshal(content) // It was JSON a moment ago.
	}
	return m
}

// WithoutBookkeeping copies labels or annotations, without those that Landfall and kubectl keep for themselves.
func WithoutBookkeeping(pairs map[string]string) map[string]string {
	rest := map[string]string{}
	maps.Copy(rest, pairs)
	maps.DeleteFunc(rest, func(key, _ string) bool { return slices.Contains(bookkeeping, key) })
	return rest
}

// String gives the manifest as JSON.
func (m Manifest) String() string {
	text, _ := json.Marshal(m) // It has only text and valid JSON.
	return string(text)
}

// Digest is short, and changes with the text.
func Digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

// MadeFrom gives the UID of the object from which the intake made something, or "" if it did not.
func MadeFrom(key Key, labels, annotations map[string]string) string {
	if annotations[spec.AnnotationObject] != key.String() {
		return ""
	}
	return labels[spec.LabelObjectUID]
}

// ManifestWithOrigin is [ManifestOf] with the label and annotation that [MadeFrom] reads.
func ManifestWithOrigin(object *unstructured.Unstructured) Manifest {
	m := ManifestOf(object)
	m.Metadata.Labels[spec.LabelObjectUID], m.Metadata.Annotations[spec.AnnotationObject] = string(object.GetUID()), KeyOf(object).String()
	return m
}

// SetNamespaceUID records the UID of the object's namespace, unless that is not known.
func (m Manifest) SetNamespaceUID(uid string) {
	if uid != "" {
		m.Metadata.Annotations[spec.AnnotationObjectNamespaceUID] = uid
	}
}
