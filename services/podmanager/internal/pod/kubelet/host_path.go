package kubelet

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
)

var hostPathKinds = map[corev1.HostPathType]fs.FileMode{
	corev1.HostPathDirectoryOrCreate: fs.ModeDir,
	corev1.HostPathDirectory:         fs.ModeDir,
	corev1.HostPathFileOrCreate:      0,
	corev1.HostPathFile:              0,
	corev1.HostPathSocket:            fs.ModeSocket,
	corev1.HostPathCharDev:           fs.ModeDevice | fs.ModeCharDevice,
	corev1.HostPathBlockDev:          fs.ModeDevice,
}

// PrepareHostPath checks a path's type, and creates a missing one only if that says so.
func PrepareHostPath(source corev1.HostPathVolumeSource) error {
	if !filepath.IsAbs(source.Path) {
		return fmt.Errorf("hostPath %q is not an absolute path", source.Path)
	}
	kind := *cmp.Or(source.Type, new(corev1.HostPathUnset))
	info, err := os.Stat(source.Path)
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case missing && kind == corev1.HostPathDirectoryOrCreate:
		return os.MkdirAll(source.Path, 0o755)
	case missing && kind == corev1.HostPathFileOrCreate:
		file, err := os.OpenFile(source.Path, os.O_RDONLY|os.O_CREATE, 0o644)
		if err != nil {
			return err
		}
		return file.Close()
	case missing:
		return fmt.Errorf("hostPath %s does not exist: create it, or set its type to DirectoryOrCreate", source.Path)
	case err != nil:
		return err
	}
	if want, checked := hostPathKinds[kind]; checked && info.Mode().Type() != want {
		return fmt.Errorf("hostPath %s is not of type %s", source.Path, kind)
	}
	return nil
}
