package server

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"sync"
)

const digestKeySize = 32

// digestKey is the user's key for the digests of Secrets and passed variables. It lies among the user's settings, so that
// a copy of the cache reveals nothing. Where it cannot be kept, it is new each time, and steps with Secrets run again.
var digestKey = sync.OnceValue(func() []byte {
	fresh := make([]byte, digestKeySize)
	_, _ = rand.Read(fresh) // It cannot fail.
	dir, err := os.UserConfigDir()
	if err != nil {
		return fresh
	}
	path := filepath.Join(dir, "landfall", "digest.key")
	if key, err := os.ReadFile(path); err == nil && len(key) == digestKeySize {
		return key
	}
	_ = errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, fresh, 0o600))
	return fresh
})
