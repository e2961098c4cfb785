package objects

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/landfall-workflows/landfall/pkg/spec"
)

// The kinds.
const (
	KindSecret    = "Secret"
	KindConfigMap = "ConfigMap"
)

// Key names an object.
type Key struct{ Kind, Namespace, Name string }

// Object is a Secret or a ConfigMap, as it is stored.
type Object struct {
	Key `json:"-"`

	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
	Type        corev1.SecretType `json:"type,omitempty"`
	Immutable   bool              `json:"immutable,omitempty"`
	// Text is a ConfigMap's data. Binary is its binaryData, or a Secret's data.
	Text    map[string]string `json:"text,omitempty"`
	Binary  map[string][]byte `json:"binary,omitempty"`
	SavedAt time.Time         `json:"savedAt"`
}

// Keys lists the keys of its values, in order.
func (o *Object) Keys() []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(o.Text)), maps.Keys(o.Binary))
	slices.Sort(keys)
	return keys
}

func (o *Object) meta() metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: o.Namespace, Name: o.Name, Labels: o.Labels, Annotations: o.Annotations}
}

func (o *Object) equal(other *Object) bool {
	return o.sameValues(other) && o.Immutable == other.Immutable && maps.Equal(o.Labels, other.Labels) && maps.Equal(o.Annotations, other.Annotations)
}

func (o *Object) sameValues(other *Object) bool {
	return maps.Equal(o.Text, other.Text) && maps.EqualFunc(o.Binary, other.Binary, bytes.Equal)
}

func (o *Object) check() (problems spec.Problems) {
	meta := o.meta()
	for _, fault := range apivalidation.ValidateObjectMeta(&meta, true, apivalidation.NameIsDNSSubdomain, field.NewPath("metadata")) {
		problems = append(problems, spec.Problem{Field: fault.Field, Message: fmt.Sprintf("%.500s", fault.ErrorBody())})
	}
	values, keys := 0, 0
	for _, key := range o.Keys() {
		if faults := validation.IsConfigMapKey(key); len(faults) > 0 {
			// It is not quoted, since a slip such as {token=abc} puts the value in the key.
			problems = append(problems, spec.Problem{Field: "data", Message: "a key is not valid: " + strings.Join(faults, "; ")})
		}
		_, isText := o.Text[key]
		if _, isBinary := o.Binary[key]; isText && isBinary {
			problems = append(problems, spec.Problem{Field: "binaryData", Message: fmt.Sprintf("the key %.80q is in data too", key)})
		}
		values, keys = values+len(o.Text[key])+len(o.Binary[key]), keys+len(key)
	}
	for key, value := range o.Labels {
		keys += len(key) + len(value)
	}
	if max(values, keys) > corev1.MaxSecretSize {
		message := fmt.Sprintf("a %s may hold 1 MiB of values, and as much of keys and labels, but this has %d and %d bytes", o.Kind, values, keys)
		problems = append(problems, spec.Problem{Field: "data", Message: message, Fix: "keep large data in an artifact"})
	}
	problems = slices.Compact(append(problems, o.checkType()...))
	return problems[:min(len(problems), spec.MaxProblems)]
}

// checkType applies the rules of Kubernetes' built-in types of Secret.
func (o *Object) checkType() spec.Problems {
	has := func(key string) bool { _, found := o.Binary[key]; return found }
	isJSON := func(key string) bool { return json.Unmarshal(o.Binary[key], new(map[string]json.RawMessage)) == nil }
	var needs string
	switch {
	case o.Type == corev1.SecretTypeDockerConfigJson && !isJSON(corev1.DockerConfigJsonKey):
		needs = "a JSON object under the key " + corev1.DockerConfigJsonKey
	case o.Type == corev1.SecretTypeDockercfg && !isJSON(corev1.DockerConfigKey):
		needs = "a JSON object under the key " + corev1.DockerConfigKey
	case o.Type == corev1.SecretTypeBasicAuth && !has(corev1.BasicAuthUsernameKey) && !has(corev1.BasicAuthPasswordKey):
		needs = "the key username or password"
	case o.Type == corev1.SecretTypeSSHAuth && len(o.Binary[corev1.SSHAuthPrivateKey]) == 0:
		needs = "a value under the key " + corev1.SSHAuthPrivateKey
	case o.Type == corev1.SecretTypeTLS && (!has(corev1.TLSCertKey) || !has(corev1.TLSPrivateKeyKey)):
		needs = "the keys tls.crt and tls.key"
	case o.Type == corev1.SecretTypeServiceAccountToken && o.Annotations[corev1.ServiceAccountNameKey] == "":
		needs = "the annotation " + corev1.ServiceAccountNameKey
	default:
		return nil
	}
	return spec.Problems{{Field: "type", Message: fmt.Sprintf("a Secret of type %s needs %s", o.Type, needs)}}
}

func (o *Object) checkUpdate(stored *Object) spec.Problems {
	fix := fmt.Sprintf("first run 'landfall %s delete %s'", strings.ToLower(o.Kind), o.Name)
	switch {
	case o.Type != stored.Type:
		return spec.Problems{{Field: "type", Message: fmt.Sprintf("cannot be changed from %.80q", stored.Type), Fix: fix}}
	case stored.Immutable && (!o.Immutable || !o.sameValues(stored)):
		return spec.Problems{{Field: "immutable", Message: "the stored " + o.Kind + " is immutable, so only its labels and annotations may change", Fix: fix}}
	}
	return nil
}
