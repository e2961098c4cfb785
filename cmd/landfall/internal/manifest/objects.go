package manifest

import (
	"io"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/pkg/spec"
)

// ReadObjects gives the Secrets and ConfigMaps of files, directories and "-", and passes over all else.
func ReadObjects(stdin io.Reader, paths []string) (secrets []corev1.Secret, configMaps []corev1.ConfigMap, _ spec.Problems) {
	in, _ := LoadTree(stdin, paths, false)
	for _, document := range in.Documents {
		if document.Secret != nil {
			secrets = append(secrets, *document.Secret)
		} else if document.ConfigMap != nil {
			configMaps = append(configMaps, *document.ConfigMap)
		}
	}
	return secrets, configMaps, in.Problems()
}
