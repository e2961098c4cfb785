package harness

import (
	"net"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall-workflows/landfall/pkg/artifact/bucket"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

const s3Secret = "my-minio-cred"

// S3 returns a directory of the test's own on the server that `test/testbed/cluster s3` starts, which
// both pods and this machine can reach. Its keys are put in the test's namespace, and are returned too.
func (c *Cluster) S3(t testing.TB) (*spec.S3Artifact, bucket.Secrets) {
	t.Helper()
	secret, err := c.Core.Secrets(metav1.NamespaceDefault).Get(Context(t), s3Secret, metav1.GetOptions{})
	if err != nil {
		t.Fatalf("no S3 server: run `test/testbed/cluster s3` (%v)", err)
	}
	secret.ObjectMeta = metav1.ObjectMeta{Name: s3Secret}
	_, err = c.Core.Secrets(c.Namespace).Create(Context(t), secret, metav1.CreateOptions{})
	Check(t, err)
	name := corev1.LocalObjectReference{Name: s3Secret}
	location := &spec.S3Artifact{
		Endpoint: net.JoinHostPort(host, "9000"), Insecure: new(true), Bucket: "my-bucket", Key: c.Namespace,
		AccessKeySecret: &corev1.SecretKeySelector{LocalObjectReference: name, Key: "accesskey"},
		SecretKeySecret: &corev1.SecretKeySelector{LocalObjectReference: name, Key: "secretkey"},
	}
	return location, func(ref *corev1.SecretKeySelector) ([]byte, error) { return secret.Data[ref.Key], nil }
}

// Host is the address at which pods reach this machine.
func Host() string { return host }
