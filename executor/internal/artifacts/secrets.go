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

// ReadSecrets reads the files NAME/KEY of a mounted volume.
func ReadSecrets(dir string) (startup.Secrets, error) {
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

// Seal leaves secrets in a kit, where they are of no use to a command.
func Seal(kit string, secrets startup.Secrets, key []byte) error {
	box, err := newBox(key)
	if err != nil {
		return err
	}
	plain, err := json.Marshal(secrets)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(kit, sealedName), box.Seal(nil, nil, plain, nil), 0o644)
}

// Unseal returns no secrets if the pod has no kit.
func Unseal(kit string, key []byte) (secrets startup.Secrets, err error) {
	sealed, err := os.ReadFile(filepath.Join(kit, sealedName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	box, err := newBox(key)
	if err != nil {
		return nil, err
	}
	plain, err := box.Open(nil, nil, sealed, nil)
	if err != nil {
		return nil, fmt.Errorf("open the artifact stores' secrets: %w", err)
	}
	err = json.Unmarshal(plain, &secrets)
	return secrets, err
}

func newBox(key []byte) (cipher.AEAD, error) {
	sum := sha256.Sum256(key)
	block, err := aes.NewCipher(sum[:])
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}
