// Package objects owns the Secrets and ConfigMaps of a server that has no cluster: their rules, which are
// Kubernetes', and their files. Nothing here puts a value in an error.
//
// Each is one file, which only the server's user may read, and which is replaced whole. Nothing is cached, so
// a change reaches the next pod of every replica.
package objects

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

const (
	lockFile = "lock"
	// partialFile is the one being written. If a kill leaves it behind, the next change removes it.
	partialFile = "partial"
	// namePrefix keeps a name such as "con" from meaning a device on Windows.
	namePrefix = "_"
)

// Store is a directory, which is made when it is first needed. It implements kubelet.Objects.
type Store struct{ Dir string }

// Secret returns nil if there is none by that name.
func (s Store) Secret(namespace, name string) (*corev1.Secret, error) {
	o, err := s.Get(Key{KindSecret, namespace, name})
	if o == nil {
		return nil, err
	}
	return &corev1.Secret{ObjectMeta: o.meta(), Type: o.Type, Data: o.Binary}, nil
}

// ConfigMap returns nil if there is none by that name.
func (s Store) ConfigMap(namespace, name string) (*corev1.ConfigMap, error) {
	o, err := s.Get(Key{KindConfigMap, namespace, name})
	if o == nil {
		return nil, err
	}
	return &corev1.ConfigMap{ObjectMeta: o.meta(), Data: o.Text, BinaryData: o.Binary}, nil
}

// HowToAdd tells the user what to do about one that is missing.
func (Store) HowToAdd() string {
	return "store it with `landfall apply`, also after a restore, since no backup holds it"
}

// Get returns nil if there is none by that name.
func (s Store) Get(key Key) (*Object, error) {
	// Windows cannot replace a file that is being read.
	lock := flock.New(filepath.Join(s.Dir, lockFile))
	if err := lock.RLock(); err != nil {
		return nil, unlessAbsent(err)
	}
	defer lock.Close()
	return s.read(key)
}

// Names lists those of a kind in a namespace, in order.
func (s Store) Names(kind, namespace string) (names []string, _ error) {
	dir, ok := s.dirOf(kind, namespace)
	if !ok {
		return nil, nil
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if name, ok := strings.CutPrefix(entry.Name(), namePrefix); ok {
			names = append(names, name)
		}
	}
	return names, unlessAbsent(err)
}

// Save stores an object, unless it equals the stored one. If that is refused, the error is a spec.Problems.
func (s Store) Save(o Object, dryRun bool) (created, unchanged bool, _ error) {
	if problems := o.check(); problems != nil {
		return false, false, problems
	}
	err := s.change(func() error {
		stored, err := s.read(o.Key)
		if err != nil {
			return err
		}
		if created = stored == nil; !created {
			if problems := o.checkUpdate(stored); problems != nil {
				return problems
			}
			unchanged = o.equal(stored)
		}
		if dryRun || unchanged {
			return nil
		}
		o.SavedAt = time.Now()
		return s.write(o)
	})
	return created, unchanged, err
}

// Delete reports whether there was one by that name.
func (s Store) Delete(key Key) (found bool, _ error) {
	path, ok := s.pathOf(key)
	if !ok {
		return false, nil
	}
	err := s.change(func() error {
		err := os.Remove(path)
		found = err == nil
		syncDirs(filepath.Dir(path))
		return unlessAbsent(err)
	})
	return found, err
}

// change runs a function while no other process or goroutine has the directory.
func (s Store) change(do func() error) error {
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(s.Dir, lockFile))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	if err := unlessAbsent(os.Remove(filepath.Join(s.Dir, partialFile))); err != nil {
		return err
	}
	return do()
}

func (s Store) read(key Key) (*Object, error) {
	path, ok := s.pathOf(key)
	if !ok {
		return nil, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, unlessAbsent(err)
	}
	o := &Object{Key: key}
	if json.Unmarshal(text, o) != nil {
		return nil, fmt.Errorf("the server's file of %s %q is damaged: delete the %[1]s, and apply it again", key.Kind, key.Name)
	}
	return o, nil
}

func (s Store) write(o Object) error {
	path, _ := s.pathOf(o.Key) // It has been checked.
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(s.Dir, partialFile), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(json.NewEncoder(file).Encode(o), file.Sync(), file.Close()); err != nil {
		return err
	}
	err = os.Rename(file.Name(), path)
	syncDirs(filepath.Dir(path), s.Dir, filepath.Dir(s.Dir))
	return err
}

// dirOf and pathOf make every path, and only of names that Kubernetes allows.
func (s Store) dirOf(kind, namespace string) (_ string, ok bool) {
	return filepath.Join(s.Dir, strings.ToLower(kind)+"s-"+namespace), len(validation.IsDNS1123Label(namespace)) == 0
}

func (s Store) pathOf(key Key) (_ string, ok bool) {
	dir, ok := s.dirOf(key.Kind, key.Namespace)
	return filepath.Join(dir, namePrefix+key.Name), ok && len(validation.IsDNS1123Subdomain(key.Name)) == 0
}

func syncDirs(dirs ...string) {
	for _, path := range dirs {
		if dir, err := os.Open(path); err == nil {
			_ = dir.Sync() // Not every system can.
			dir.Close()
		}
	}
}

func unlessAbsent(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
