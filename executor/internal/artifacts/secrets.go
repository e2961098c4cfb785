package artifacts

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/landfall-workflows/landfall/executor/startup"
)

const sealedName = "sealed"

// readSecrets reads the files NAME/KEY of a mounted volume.
func readSecrets(dir string) (startup.Secrets, error) {
	if dir == "" {
		return nil, nil
	}
	volume := os.DirFS(dir)
	names, err := fs.Glob(volume, "*/*")
	if err != nil {
		return nil, err
	}
	secrets := make(startup.Secrets)
	for _, name := range names {
		if strings.HasPrefix(name, "..") { // The kubelet's own.
			continue
		}
		if secrets[name], err = fs.ReadFile(volume, name); err != nil {
			return nil, fmt.Errorf("read the secret %s: %w", name, err)
		}
	}
	return secrets, nil
}

// Seal encrypts secrets into the tools directory, so that no command can read them.
func Seal(toolsDir string, secrets startup.Secrets, key []byte) error {
	aead, err := newCipher(key)
	if err != nil {
		return err
	}
	plain, err := json.Marshal(secrets)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(toolsDir, sealedName), aead.Seal(nil, nil, plain, nil), 0o644)
}

// unseal returns no secrets if the pod has no tools directory.
func unseal(toolsDir string, key []byte) (secrets startup.Secrets, err error) {
	sealed, err := os.ReadFile(filepath.Join(toolsDir, sealedName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	aead, err := newCipher(key)
	if err != nil {
		return nil, err
	}
	plain, err := aead.Open(nil, nil, sealed, nil)
	if err != nil {
		return nil, fmt.Errorf("open the artifact stores' secrets: %w", err)
	}
	err = json.Unmarshal(plain, &secrets)
	return secrets, err
}

func newCipher(key []byte) (cipher.AEAD, error) {
	sum := sha256.Sum256(key)
	block, err := aes.NewCipher(sum[:])
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}
