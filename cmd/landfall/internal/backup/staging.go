package backup

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// staging is a directory of restored artifacts, beside the one that it is to replace.
type staging struct{ path, target string }

// newStaging first removes any that a killed restore left.
func newStaging(target string) (staging, error) {
	s := staging{target + ".restoring", target}
	if err := os.RemoveAll(s.path); err != nil {
		return s, err
	}
	return s, os.MkdirAll(s.path, 0o700)
}

// discard does nothing after commit. What it cannot remove, the next restore does.
func (s staging) discard() { _ = os.RemoveAll(s.path) }

// add shares a file with the target if that has the same, so that a restore in place needs little room.
func (s staging) add(header *tar.Header, content io.Reader) error {
	key, inDir := strings.CutPrefix(header.Name, artifactsDir+"/")
	name, err := filepath.Localize(key)
	if !inDir || err != nil || header.Typeflag != tar.TypeReg {
		return fmt.Errorf("the backup cannot be used: %q is no artifact that this system can store", header.Name)
	}
	restored, existing := filepath.Join(s.path, name), filepath.Join(s.target, name)
	digest := sha256.New()
	if err := writeFile(restored, io.TeeReader(content, digest)); err != nil {
		return fmt.Errorf("restore %s: %w", header.Name, err)
	}
	if link := restored + ".link"; bytes.Equal(digestOf(existing), digest.Sum(nil)) && os.Link(existing, link) == nil {
		return os.Rename(link, restored)
	}
	return os.Chtimes(restored, header.ModTime, header.ModTime)
}

func writeFile(name string, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Sync(), file.Close())
}

// digestOf is nil for a file that cannot be read.
func digestOf(name string) []byte {
	file, err := os.Open(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	digest := sha256.New()
	if _, err := io.Copy(digest, file); err != nil {
		return nil
	}
	return digest.Sum(nil)
}

// commit returns the name, with the suffix, under which it has set the target aside.
func (s staging) commit(suffix string) (replaced string, _ error) {
	if err := os.Rename(s.target, s.target+suffix); err == nil {
		replaced = s.target + suffix
	} else if !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("set the old artifacts aside: %w", err)
	}
	return replaced, os.Rename(s.path, s.target)
}
