package podspec

import (
	"bytes"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"sigs.k8s.io/yaml"
)

func applyPatch(spec *corev1.PodSpec, text string) error {
	patch, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		return err
	}
	if bytes.Equal(patch, []byte("null")) {
		return nil
	}
	// Decoding names the field that has the wrong type, which the merge's own errors do not.
	if err := json.Unmarshal(patch, new(corev1.PodSpec)); err != nil {
		return err
	}
	*spec, err = merge(*spec, patch)
	return err
}

func merge[T corev1.PodSpec | corev1.Container](base T, patch []byte) (merged T, err error) {
	// The library panics on some malformed directives, and a patch is the user's text.
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("malformed strategic merge patch: %v", r)
		}
	}()
	original, err := json.Marshal(base)
	if err != nil {
		return merged, err
	}
	patched, err := strategicpatch.StrategicMergePatch(original, patch, base)
	if err != nil {
		return merged, err
	}
	err = json.Unmarshal(patched, &merged)
	return merged, err
}
