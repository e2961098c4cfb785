package setup

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/landfall-workflows/landfall/executor/startup"
)

func fill(root *os.Root, v startup.Volume, fsGroup int) error {
	if v.Open && isEmpty(root) {
		if err := root.Chmod(".", fs.ModePerm); err != nil {
			return err
		}
	}
	for _, file := range v.Files {
		err := errors.Join(root.MkdirAll(path.Dir(file.Path), 0o755), root.WriteFile(file.Path, []byte(file.Content), 0o600), root.Chmod(file.Path, file.Mode))
		if err != nil {
			return err
		}
	}
	if fsGroup < 0 || !v.Managed {
		return nil
	}
	access := fs.FileMode(0o660)
	if len(v.Files) > 0 {
		access = 0o440
	}
	return giveToGroup(root, fsGroup, access)
}

func isEmpty(root *os.Root) bool {
	dir, err := root.Open(".")
	if err != nil {
		return false
	}
	defer dir.Close()
	_, err = dir.Readdirnames(1)
	return errors.Is(err, io.EOF)
}

// giveToGroup does what the kubelet does for fsGroup.
func giveToGroup(root *os.Root, group int, access fs.FileMode) error {
	return fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil {
			info, err = entry.Info()
		}
		if err == nil {
			err = root.Lchown(name, -1, group)
		}
		switch {
		case err != nil || entry.Type() == fs.ModeSymlink:
		case entry.IsDir():
			err = root.Chmod(name, info.Mode()|access|0o110|fs.ModeSetgid)
		default:
			err = root.Chmod(name, info.Mode()|access)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil // Another step is at work in the same claim.
		}
		return err
	})
}

// makeSubPaths gives new directories the volume's own mode, as the kubelet does. It refuses a link that leads
// out of the volume, which the engine would follow on its own machine.
func makeSubPaths(root *os.Root, subPaths []string) error {
	top, err := root.Stat(".")
	if err != nil {
		return err
	}
	for _, subPath := range subPaths {
		dir := "."
		for name := range strings.SplitSeq(subPath, "/") {
			dir = path.Join(dir, name)
			if err = root.Mkdir(dir, 0o755); err == nil {
				err = root.Chmod(dir, top.Mode())
			} else {
				_, statErr := root.Stat(dir)
				if errors.Is(err, fs.ErrExist) || statErr == nil {
					err = statErr
				}
			}
			if err != nil {
				return fmt.Errorf("subPath %q: %w", subPath, err)
			}
		}
	}
	return nil
}
