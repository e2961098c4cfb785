package harness

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// RunExamples runs all of docs/examples at once, and requires that each succeeds.
func (l *Landfall) RunExamples(t *testing.T) {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(Checkout(t), "docs", "examples", "*.yaml"))
	if err != nil || len(files) == 0 {
		t.Fatalf("found no examples: %v", err)
	}
	files = slices.DeleteFunc(files, func(file string) bool { return strings.HasSuffix(file, ".test.yaml") })
	var names []string
	for _, file := range files {
		l.createObjects(t, file)
		names = append(names, strings.TrimSpace(l.CLI(t, "submit", "--output", "name", file)))
	}
	for i, name := range names {
		t.Run(filepath.Base(files[i]), func(t *testing.T) { l.Wait(t, name, landfallv1.Phase_PHASE_SUCCEEDED) })
	}
}

// createObjects stores an example's Secrets, ConfigMaps and templates, as its reader would.
func (l *Landfall) createObjects(t *testing.T, file string) {
	text, err := os.ReadFile(file)
	Check(t, err)
	for documents := yaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(text))); ; {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return
		}
		Check(t, err)
		switch Decode[metav1.TypeMeta](t, document).Kind {
		case "Secret":
			_, err = l.Core.Secrets(l.Namespace).Create(t.Context(), Decode[corev1.Secret](t, document), metav1.CreateOptions{})
		case "ConfigMap":
			_, err = l.Core.ConfigMaps(l.Namespace).Create(t.Context(), Decode[corev1.ConfigMap](t, document), metav1.CreateOptions{})
		case "WorkflowTemplate":
			create := l.Command(t, "template", "create", "-")
			create.Stdin = bytes.NewReader(document)
			Output(t, create)
		}
		Check(t, err)
	}
}

// Decode reads an object from YAML.
func Decode[T any](t *testing.T, document []byte) *T {
	object := new(T)
	Check(t, yaml.Unmarshal(document, object))
	return object
}
