package archive

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

var errOutside = errors.New("it leads out of the artifact")

// entry is one member of an archive, which is not trusted.
type entry struct {
	name     string
	mode     fs.FileMode
	modified time.Time
	link     string
	hardLink bool
	content  io.Reader
}

// target is the directory that is being filled.
type target struct{ root *os.Root }

func unpack(dir string, fill func(target) error) (string, error) {
	if err := os.Mkdir(dir, 0o755); err != nil {
		return "", err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	if err := fill(target{root}); err != nil {
		return "", err
	}
	top, err := os.ReadDir(dir)
	if err != nil {
		return "", err
	}
	if len(top) != 1 {
		return dir, checkLinks(dir)
	}
	content := filepath.Join(dir, top[0].Name())
	switch {
	case top[0].IsDir():
		return content, checkLinks(content)
	case !top[0].Type().IsRegular():
		return "", fmt.Errorf("the archive's link %q: %w", top[0].Name(), errOutside)
	}
	return content, nil
}

// local drops leading slashes, as tar does.
func local(name string) (string, error) {
	name = filepath.Clean(filepath.FromSlash(strings.TrimLeft(name, "/")))
	if !filepath.IsLocal(name) {
		return "", errOutside
	}
	return name, nil
}

func (t target) add(e entry) error {
	name, err := local(e.name)
	if err == nil {
		err = t.create(name, e)
	}
	if err != nil {
		return fmt.Errorf("the archive's entry %q: %w", e.name, err)
	}
	return nil
}

// create skips devices and pipes. A later entry replaces an earlier one of its name.
func (t target) create(name string, e entry) error {
	if e.mode.IsDir() {
		return t.root.MkdirAll(name, 0o755)
	}
	if err := t.root.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	if err := t.root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	switch {
	case e.hardLink:
		original, err := local(e.link)
		if err != nil {
			return err
		}
		return t.root.Link(original, name)
	case e.mode.Type() == fs.ModeSymlink:
		return t.root.Symlink(filepath.FromSlash(e.link), name)
	case e.mode.IsRegular():
		return t.write(name, e)
	}
	return nil
}

func (t target) write(name string, e entry) error {
	file, err := t.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, e.mode.Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(file, e.content)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	_ = t.root.Chtimes(name, time.Time{}, e.modified) // Some volumes keep no times.
	return nil
}

// checkLinks comes last, since where a link leads depends on the links that follow it.
func checkLinks(dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return filepath.WalkDir(dir, func(path string, found fs.DirEntry, err error) error {
		if err != nil || found.Type() != fs.ModeSymlink {
			return err
		}
		name := strings.TrimPrefix(path, dir+string(filepath.Separator))
		link, err := root.Readlink(name)
		if err != nil {
			return err
		}
		// The root checks a link as far as its path exists. The rest may come to exist, so it must only descend.
		_, err = root.Stat(name)
		if err != nil && (!errors.Is(err, fs.ErrNotExist) || hasInnerDotDot(link)) {
			return fmt.Errorf("the archive's link %q to %q: %w", filepath.ToSlash(name), link, errOutside)
		}
		return nil
	})
}

// hasInnerDotDot reports whether a path has ".." after a name.
func hasInnerDotDot(path string) bool {
	steps := strings.Split(filepath.ToSlash(path), "/")
	first := slices.IndexFunc(steps, func(step string) bool { return step != ".." && step != "." && step != "" })
	return first >= 0 && slices.Contains(steps[first:], "..")
}
