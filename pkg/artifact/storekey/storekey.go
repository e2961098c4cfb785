// Package storekey owns the form of the keys in Landfall's own store, for the services that must
// agree on it. A key that Landfall makes up begins with a run's UID, or is that of an upload.
package storekey

import (
	"path"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
)

const (
	uploads  = "uploads/"
	uuidSize = 36
	// runVersion is the version of the UUIDs that runs have.
	runVersion = 7
	// plainCharacters are taken to be part of a key wherever they follow its beginning.
	plainCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-"
)

// Root keeps the store apart from whatever else its directory or bucket holds. Below it, each namespace has a directory.
const Root = "landfall-artifacts"

// UploadAge is how long an upload is kept although nothing refers to it, unless artifactAge is set.
const UploadAge = 30 * 24 * time.Hour

// Clean drops needless slashes. It reports false for a key that the store cannot have.
func Clean(key string) (string, bool) {
	if slices.Contains(strings.Split(key, "/"), "..") || strings.ContainsRune(key, 0) {
		return "", false
	}
	return path.Clean("/" + key)[1:], true
}

// Lineage returns a clean key and each directory above it, up to the empty key.
func Lineage(key string) []string {
	lineage := []string{key}
	for key != "" {
		key = key[:max(strings.LastIndexByte(key, '/'), 0)]
		lineage = append(lineage, key)
	}
	return lineage
}

// NewUpload makes up the key for an uploaded file.
func NewUpload(namespace, fileName string) string {
	return path.Join(uploads, namespace, uuid.NewString(), fileName)
}

// IsUpload reports whether a clean key has the form that NewUpload gives.
func IsUpload(namespace, key string) bool {
	rest, found := strings.CutPrefix(key, uploads+namespace+"/")
	id, name, _ := strings.Cut(rest, "/")
	return found && len(id) == uuidSize && uuid.Validate(id) == nil && name != "" && !strings.Contains(name, "/")
}

// Mentioned returns what looks like a key of Landfall's making anywhere in a text, such as a manifest
// as JSON, since any value may reach a key through a tag. Where it cannot tell how a key goes on, it
// returns the directory above. So a run's UID alone stands for all that the run has stored.
func Mentioned(text string) (keys []string) {
	for at := 0; ; {
		start, id := nextUUID(text, at)
		if start < 0 {
			return keys
		}
		at = start + uuidSize
		if dir := uploadDir(text[:start]); dir != "" || id.Version() == runVersion {
			rest := restOfKey(text[at:])
			if key, ok := Clean(dir + text[start:at] + rest); ok {
				keys = append(keys, key)
			}
			at += len(rest)
		}
	}
}

// nextUUID returns -1 if none begins at or after from.
func nextUUID(text string, from int) (start int, id uuid.UUID) {
	const firstDash = 8
	for start = from; start+uuidSize <= len(text); start++ {
		skip := strings.IndexByte(text[start+firstDash:], '-')
		if start += skip; skip < 0 || start+uuidSize > len(text) {
			break
		}
		if id, err := uuid.Parse(text[start : start+uuidSize]); err == nil {
			return start, id
		}
	}
	return -1, id
}

// uploadFolder returns the "uploads/NAMESPACE/" with which a text ends, if it does.
func uploadDir(before string) string {
	const longestNamespace = 63
	rest, found := strings.CutSuffix(before[max(len(before)-len(uploads)-longestNamespace-1, 0):], "/")
	cut := strings.LastIndexByte(rest, '/') + 1
	if !found || !strings.HasSuffix(rest[:cut], uploads) {
		return ""
	}
	return uploads + rest[cut:] + "/"
}

// restOfKey returns the whole names that follow a UUID, each after its slash.
func restOfKey(after string) string {
	if !strings.HasPrefix(after, "/") {
		return ""
	}
	switch end := len(after) - len(strings.TrimLeft(after, plainCharacters)); {
	case end == len(after) || after[end] == '"':
		return after[:end]
	default:
		return after[:strings.LastIndexByte(after[:end], '/')]
	}
}
