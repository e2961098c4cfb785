// Package repository owns where artifacts are stored: Argo's description of a repository, and the
// rules that turn it and an artifact's own fields into a whole location.
package repository

import (
	"cmp"
	"path"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/landfall-workflows/landfall/pkg/spec"
)

// defaultKey is the directory of one pod's artifacts in a repository that names no other.
const defaultKey = "{{workflow.name}}/{{pod.name}}"

// Repository is where artifacts go that name no place of their own. With no driver, that is
// Landfall's own store.
type Repository struct {
	ArchiveLogs *bool `json:"archiveLogs,omitempty"`

	Artifactory *Artifactory `json:"artifactory,omitempty"`
	Azure       *Azure       `json:"azure,omitempty"`
	GCS         *GCS         `json:"gcs,omitempty"`
	S3          *S3          `json:"s3,omitempty"`
}

// Artifactory is a repository on an Artifactory server.
type Artifactory struct {
	spec.BasicAuth `json:",inline"`

	RepoURL   string `json:"repoURL,omitempty"`
	KeyFormat string `json:"keyFormat,omitempty"`
}

// Azure is a repository in a blob container.
type Azure struct {
	spec.AzureArtifact `json:",inline"`

	BlobNameFormat string `json:"blobNameFormat,omitempty"`
}

// GCS is a repository in a Google Cloud Storage bucket.
type GCS struct {
	spec.GCSArtifact `json:",inline"`

	KeyFormat string `json:"keyFormat,omitempty"`
}

// S3 is a repository in an S3 bucket.
type S3 struct {
	spec.S3Artifact `json:",inline"`

	KeyFormat string `json:"keyFormat,omitempty"`
	KeyPrefix string `json:"keyPrefix,omitempty"`
}

// Parse reads a repository as YAML or JSON. A driver that Landfall lacks is refused by name.
func Parse(text string) (Repository, error) {
	var r Repository
	err := yaml.UnmarshalStrict([]byte(text), &r)
	return r, err
}

// Folder is the location under which one pod's artifacts go. Its key has tags in it.
func (r Repository) Folder() spec.ArtifactLocation {
	switch {
	case r.Artifactory != nil:
		address := strings.TrimSuffix(r.Artifactory.RepoURL, "/") + "/" + cmp.Or(r.Artifactory.KeyFormat, defaultKey)
		return spec.ArtifactLocation{Artifactory: &spec.ArtifactoryArtifact{URL: address, BasicAuth: r.Artifactory.BasicAuth}}
	case r.Azure != nil:
		return WithKey(spec.ArtifactLocation{Azure: &r.Azure.AzureArtifact}, cmp.Or(r.Azure.BlobNameFormat, defaultKey))
	case r.GCS != nil:
		return WithKey(spec.ArtifactLocation{GCS: &r.GCS.GCSArtifact}, cmp.Or(r.GCS.KeyFormat, defaultKey))
	case r.S3 != nil:
		return WithKey(spec.ArtifactLocation{S3: &r.S3.S3Artifact}, cmp.Or(r.S3.KeyFormat, path.Join(r.S3.KeyPrefix, defaultKey)))
	}
	// By UID, so that a later workflow of the same name cannot overwrite what a memoized result refers to.
	return spec.ArtifactLocation{Stored: &spec.StoredArtifact{Key: "{{workflow.uid}}/{{pod.name}}"}}
}
