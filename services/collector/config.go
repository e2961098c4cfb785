package collector

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall-workflows/landfall/pkg/artifact/bucket"
	"github.com/landfall-workflows/landfall/pkg/artifact/storekey"
	"github.com/landfall-workflows/landfall/pkg/spec"
	"github.com/landfall-workflows/landfall/services/collector/internal/artifacts"
	"github.com/landfall-workflows/landfall/services/collector/internal/attempt"
)

// Config is the collector's part of the config file. A zero value means the default.
type Config struct {
	// Lease is how long an executor may go without a heartbeat before its attempt counts as lost. The default is 45s. See
	// docs/learn/reliability.md#no-wait-without-a-reason-and-a-timer.
	Lease metav1.Duration `json:"lease,omitzero"`
	// ClaimDeadline is how long a starting pod may go without progress before its attempt counts as lost. The default is 5m.
	ClaimDeadline metav1.Duration `json:"claimDeadline,omitzero"`
	// BlockedDeadline is how long a pod may be blocked, for example by a failing image pull, before its step ends in Error. The default is 15m. See docs/operate/slow-starts.md.
	BlockedDeadline metav1.Duration `json:"blockedDeadline,omitzero"`
	// StopSlack is how long Landfall waits for a stopped step's report after its grace period has ended. The default is 30s.
	StopSlack metav1.Duration `json:"stopSlack,omitzero"`
	// PodIdleTime is how long a reused pod waits for another step. The default is 5s. See docs/write/pod-reuse.md.
	PodIdleTime metav1.Duration `json:"podIdleTime,omitzero"`
	// LogSize is how much of each container's log is kept. The oldest lines are dropped. The default is 10Mi. See docs/learn/logs.md.
	LogSize resource.Quantity `json:"logSize,omitzero"`
	// LogAge is how long a workflow's logs are kept after it has ended. By default that is 720h, except that cron runs
	// and workflows that are or will be archived keep theirs until they are permanently deleted. See docs/learn/logs.md#how-long-logs-are-kept.
	LogAge metav1.Duration `json:"logAge,omitzero"`
	// ArtifactStore is where Landfall's own store keeps its files. That store takes the artifacts that have no other repository. See
	// docs/write/artifacts.md#landfalls-own-store.
	ArtifactStore ArtifactStore `json:"artifactStore,omitzero"`
	// ArtifactAge is how long a workflow's files stay in Landfall's own store after it has ended. By default they stay until the workflow is deleted. See
	// docs/write/artifacts.md#how-long-files-are-kept.
	ArtifactAge metav1.Duration `json:"artifactAge,omitzero"`
}

func (c Config) validate() error {
	for key, value := range map[string]int64{
		"lease": int64(c.Lease.Duration), "claimDeadline": int64(c.ClaimDeadline.Duration),
		"blockedDeadline": int64(c.BlockedDeadline.Duration), "stopSlack": int64(c.StopSlack.Duration),
		"podIdleTime": int64(c.PodIdleTime.Duration),
		"logSize":     c.LogSize.Value(), "logAge": int64(c.LogAge.Duration), "artifactAge": int64(c.ArtifactAge.Duration),
	} {
		if value < 0 {
			return fmt.Errorf("%s must not be negative", key)
		}
	}
	if lease := c.limits().Lease; lease < attempt.MinLease {
		return fmt.Errorf("lease is %s, and must be at least %s", lease, attempt.MinLease)
	}
	return nil
}

func (c Config) limits() attempt.Limits {
	return attempt.Limits{
		Lease:     cmp.Or(c.Lease.Duration, 45*time.Second),
		Claim:     cmp.Or(c.ClaimDeadline.Duration, 5*time.Minute),
		Blocked:   cmp.Or(c.BlockedDeadline.Duration, 15*time.Minute),
		StopSlack: cmp.Or(c.StopSlack.Duration, 30*time.Second),
	}
}

func (c Config) podIdleTime() time.Duration { return cmp.Or(c.PodIdleTime.Duration, 5*time.Second) }

func (c Config) logSize() int64 { return cmp.Or(c.LogSize.Value(), 10<<20) }

func (c Config) uploadAge() time.Duration { return cmp.Or(c.ArtifactAge.Duration, storekey.UploadAge) }

// ArtifactStore is where the collector keeps artifacts: in at most one of a directory and a bucket.
type ArtifactStore struct {
	// Folder is the directory for the files, if no bucket is set. The default is the data directory.
	Folder string `json:"folder,omitempty"`
	// S3, GCS and Azure name a bucket as an artifact does. Its key is a prefix.
	S3    *spec.S3Artifact    `json:"s3,omitempty"`
	GCS   *spec.GCSArtifact   `json:"gcs,omitempty"`
	Azure *spec.AzureArtifact `json:"azure,omitempty"`
	// SecretsFolder is the directory that holds the bucket's Secrets, with each key in a file NAME/KEY.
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

func (c ArtifactStore) inDataDir() bool {
	return c.Folder == "" && c.S3 == nil && c.GCS == nil && c.Azure == nil
}

func (c ArtifactStore) secret(ref *corev1.SecretKeySelector) ([]byte, error) {
	if c.SecretsFolder == "" {
		return nil, fmt.Errorf("set secretsFolder to a directory that has the file %s/%s", ref.Name, ref.Key)
	}
	return os.ReadFile(filepath.Join(c.SecretsFolder, ref.Name, ref.Key))
}
