package certificates

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"log/slog"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall-workflows/landfall/pkg/argo/crd"
	"github.com/landfall-workflows/landfall/pkg/platform/trust"
)

// New is for the installation NAMESPACE/NAME, in the cluster that kubectl would find.
func New(installation string) (*Controller, error) {
	namespace, name, _ := strings.Cut(installation, "/")
	if namespace == "" || name == "" || strings.Contains(name, "/") {
		return nil, fmt.Errorf("%q is not of the form NAMESPACE/NAME", installation)
	}
	cluster, err := crd.Connect("", "")
	if err != nil {
		return nil, err
	}
	return &Controller{name: name, secrets: cluster.Core("secrets", namespace), configMaps: cluster.Core("configmaps", namespace)}, nil
}

type contents struct {
	pair        trust.Pair
	authorities string
}

// secret is one as it was read.
type secret struct {
	name string
	contents
	// object is nil if there was none.
	object *unstructured.Unstructured
}

func (c *Controller) read(ctx context.Context, suffix string) (secret, error) {
	name := c.name + suffix
	object, err := c.secrets.Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return secret{name: name}, nil
	} else if err != nil {
		return secret{}, fmt.Errorf("read the Secret %s: %w", name, err)
	}
	file := func(key string) string {
		text, _ := base64.StdEncoding.DecodeString(field(object, key)) // The API server encoded it.
		return string(text)
	}
	return secret{name, contents{trust.Pair{Certificate: file(trust.CertificateFile), Key: file(trust.KeyFile)}, file(trust.AuthoritiesFile)}, object}, nil
}

func field(object *unstructured.Unstructured, key string) string {
	value, _, _ := unstructured.NestedString(object.Object, "data", key)
	return value
}

// write fails with a conflict if someone else has written since last was read.
func (c *Controller) write(ctx context.Context, last secret, next contents) (err error) {
	if next == last.contents {
		return nil
	}
	data := map[string]any{}
	for key, text := range map[string]string{trust.CertificateFile: next.pair.Certificate, trust.KeyFile: next.pair.Key, trust.AuthoritiesFile: next.authorities} {
		if text != "" {
			data[key] = base64.StdEncoding.EncodeToString([]byte(text))
		}
	}
	if last.object == nil {
		err = c.create(ctx, last.name, data)
	} else {
		last.object.Object["data"] = data
		_, err = c.secrets.Update(ctx, last.object, metav1.UpdateOptions{})
	}
	if err != nil {
		return fmt.Errorf("write the Secret %s: %w", last.name, err)
	}
	slog.Info("stored a certificate", "secret", last.name)
	return nil
}

// create uses server-side apply, since a Role cannot limit a plain create to one name. Its field manager
// is a new one, so it conflicts with any replica that has created the Secret first.
func (c *Controller) create(ctx context.Context, name string, data map[string]any) error {
	object := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Secret", "type": string(corev1.SecretTypeTLS), "data": data}}
	object.SetName(name)
	// With the label app.kubernetes.io/instance, Argo CD could take it for its own, and prune it.
	object.SetLabels(map[string]string{"app.kubernetes.io/name": "landfall", "app.kubernetes.io/managed-by": "landfall"})
	_, err := c.secrets.Apply(ctx, name, object, metav1.ApplyOptions{FieldManager: "landfall-" + rand.Text()})
	return err
}
