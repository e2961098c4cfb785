package collector

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/pkg/artifact/bucket"
	"github.com/landfall-workflows/landfall/pkg/spec"
	"github.com/landfall-workflows/landfall/services/collector/internal/artifacts"
)

// ArtifactStore is where the collector keeps artifacts: in at most one of a folder and a bucket.
type ArtifactStore struct {
	// Folder is where the files go if there is no bucket: the data folder by default.
	Folder string `json:"folder,omitempty"`
	// S3, GCS and Azure name a bucket as an artifact does. Its key is a prefix.
	S3    *spec.S3Artifact    `json:"s3,omitempty"`
	GCS   *spec.GCSArtifact   `json:"gcs,omitempty"`
	Azure *spec.AzureArtifact `json:"azure,omitempty"`
	// SecretsFolder holds each secret that the bucket names as a file, NAME/KEY.
	SecretsFolder string `json:"secretsFolder,omitempty"`
}

func (c ArtifactStore) open(dataDir string) (*artifacts.Store, error) {
	chosen := 0
	for _, set := range []bool{c.Folder != "", c.S3 != nil, c.GCS != nil, c.Azure != nil} {
		if set {
			chosen++
		}
	}
	if chosen > 1 {
		return nil, errors.New("set only one of folder, s3, gcs and azure")
	}
	location := &spec.ArtifactLocation{S3: c.S3, GCS: c.GCS, Azure: c.Azure}
	prefix, inBucket := bucket.Key(location)
	if !inBucket {
		return artifacts.New(artifacts.Folder(cmp.Or(c.Folder, dataDir, ".")), ""), nil
	}
	b, err := bucket.Open(location, c.secret)
	return artifacts.New(b, prefix), err
}

func (c ArtifactStore) inDataFolder() bool {
	return c.Folder == "" && c.S3 == nil && c.GCS == nil && c.Azure == nil
}

func (c ArtifactStore) secret(ref *corev1.SecretKeySelector) ([]byte, error) {
	if c.SecretsFolder == "" {
		return nil, fmt.Errorf("set secretsFolder to a folder that has the file %s/%s", ref.Name, ref.Key)
	}
	return os.ReadFile(filepath.Join(c.SecretsFolder, ref.Name, ref.Key))
}

// storeStatus gives an error of the store its code. That of a broken stream is kept.
func storeStatus(err error) error {
	if _, isStatus := status.FromError(err); isStatus {
		return err
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return status.Error(codes.NotFound, err.Error())
	case errors.Is(err, fs.ErrInvalid):
		return status.Error(codes.InvalidArgument, err.Error())
	}
	return status.Errorf(codes.Aborted, "Landfall's artifact store: %v", err)
}
