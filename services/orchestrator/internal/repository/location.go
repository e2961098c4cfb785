package repository

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/spec"
)

// Whole reports whether a location needs nothing from a repository.
func Whole(l spec.ArtifactLocation) bool {
	switch {
	case l.S3 != nil:
		return l.S3.Endpoint != "" && l.S3.Bucket != "" && l.S3.Key != ""
	case l.GCS != nil:
		return l.GCS.Bucket != "" && l.GCS.Key != ""
	case l.Azure != nil:
		return l.Azure.Endpoint != "" && l.Azure.Container != "" && l.Azure.Blob != ""
	}
	return l.Artifactory != nil || l.Git != nil || l.HTTP != nil || l.Raw != nil || l.Stored != nil
}

// Named reports whether a location has at least a key.
func Named(l spec.ArtifactLocation) bool { return Whole(l) || key(l) != "" }

// Complete gives a location that has only a key the rest from a directory's. A bucket of its own is kept.
func Complete(l, dir spec.ArtifactLocation) spec.ArtifactLocation {
	if Whole(l) {
		return l
	}
	completed := WithKey(dir, key(l))
	if l.S3 != nil && completed.S3 != nil {
		completed.S3.Bucket = cmp.Or(l.S3.Bucket, completed.S3.Bucket)
	}
	return completed
}

// Below returns the location of a file or directory inside another.
func Below(l spec.ArtifactLocation, name string) (spec.ArtifactLocation, error) {
	if l.Git != nil || l.Raw != nil {
		return l, errors.New("a git or raw artifact has no parts with locations of their own")
	}
	if slices.Contains(strings.Split(name, "/"), "..") {
		return l, fmt.Errorf("%q leads out of the artifact", name)
	}
	return WithKey(l, path.Join(key(l), name)), nil
}

func key(l spec.ArtifactLocation) string {
	switch {
	case l.S3 != nil:
		return l.S3.Key
	case l.GCS != nil:
		return l.GCS.Key
	case l.Azure != nil:
		return l.Azure.Blob
	case l.Stored != nil:
		return l.Stored.Key
	case l.Artifactory != nil:
		return pathOf(l.Artifactory.URL)
	case l.HTTP != nil:
		return pathOf(l.HTTP.URL)
	}
	return ""
}

// WithKey returns a copy of a location that holds only its driver, with another key.
func WithKey(l spec.ArtifactLocation, key string) (changed spec.ArtifactLocation) {
	switch {
	case l.S3 != nil:
		changed.S3 = new(*l.S3)
		changed.S3.Key = key
	case l.GCS != nil:
		changed.GCS = new(*l.GCS)
		changed.GCS.Key = key
	case l.Azure != nil:
		changed.Azure = new(*l.Azure)
		changed.Azure.Blob = key
	case l.Stored != nil:
		changed.Stored = &spec.StoredArtifact{Key: key}
	case l.Artifactory != nil:
		changed.Artifactory = new(*l.Artifactory)
		changed.Artifactory.URL = withPath(l.Artifactory.URL, key)
	case l.HTTP != nil:
		changed.HTTP = new(*l.HTTP)
		changed.HTTP.URL = withPath(l.HTTP.URL, key)
	}
	return changed
}

// pathOf and withPath leave it to the driver to refuse an address that cannot be parsed.
func pathOf(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return parsed.Path
}

func withPath(address, path string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return address
	}
	parsed.Path, parsed.RawPath = path, ""
	return parsed.String()
}
