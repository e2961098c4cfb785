package toolbox_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/pkg/artifact/bucket"
	"github.com/landfall-workflows/landfall/pkg/artifact/bucket/buckettest"
	"github.com/landfall-workflows/landfall/pkg/spec"
	"github.com/landfall-workflows/landfall/test/harness"
)

func TestS3(t *testing.T) {
	location, secrets := harness.NewCluster(t).S3(t)
	b, err := bucket.Open(&spec.ArtifactLocation{S3: location}, secrets)
	harness.Check(t, err)
	t.Cleanup(func() {
		for object, err := range b.List(harness.Context(t), location.Key+"/") {
			harness.Check(t, err)
			harness.Check(t, b.Delete(harness.Context(t), object.Key))
		}
	})
	buckettest.Run(t, b, location.Key+"/")
}

func TestADirectoryPassesThroughANewS3Bucket(t *testing.T) {
	cluster := harness.NewCluster(t)
	s3, lookUp := cluster.S3(t)
	id, _ := lookUp(s3.AccessKeySecret)
	key, _ := lookUp(s3.SecretKeySecret)
	secrets := startup.Secrets{s3.AccessKeySecret.Name + "/accesskey": id, s3.SecretKeySecret.Name + "/secretkey": key}
	s3.Bucket, s3.Key, s3.CreateBucketIfNotPresent = cluster.Namespace, "hold", &spec.S3NewBucket{}
	defer removeBucket(t, s3, string(id), string(key))
	from, to := t.TempDir(), filepath.Join(t.TempDir(), "got")
	harness.Check(t, os.CopyFS(from, fstest.MapFS{"a": {}, "deep/er/b": {Data: []byte("cargo")}}))
	expect := func(operation startup.Operation, path string, wantCode int, want string) {
		t.Helper()
		if code, said := transfer(t, operation, spec.ArtifactLocation{S3: s3}, path, secrets); code != wantCode || !strings.Contains(said, want) {
			t.Fatalf("%s gave %d: %s", operation, code, said)
		}
	}
	expect(startup.Get, to, 1, "bucket does not exist")
	expect(startup.Put, from, 0, "")
	expect(startup.Put, from, 0, "")
	expect(startup.Get, to, 0, "")
	harness.Check(t, fstest.TestFS(os.DirFS(to), "a", "deep/er/b"))
	s3.Key = "hol"
	expect(startup.Get, to+"2", startup.ExitNotFound, `no object or folder "hol"`)
	secrets[s3.SecretKeySecret.Name+"/secretkey"] = []byte("wrong")
	expect(startup.Get, to+"2", 1, "HTTP 403")
}

// removeBucket matters because the server has room for only a few.
func removeBucket(t *testing.T, location *spec.S3Artifact, id, key string) {
	client, err := minio.New(location.Endpoint, &minio.Options{Creds: credentials.NewStaticV4(id, key, "")})
	harness.Check(t, err)
	for object := range client.ListObjectsIter(t.Context(), location.Bucket, minio.ListObjectsOptions{Recursive: true}) {
		harness.Check(t, client.RemoveObject(t.Context(), location.Bucket, object.Key, minio.RemoveObjectOptions{}))
	}
	harness.Check(t, client.RemoveBucket(t.Context(), location.Bucket))
}
