package executor

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/landfall-workflows/landfall/executor/startup"
)

// install fills the folder that a pod's containers share. They may run as any user, and the init
// container may run again when the pod's sandbox is recreated.
func install(dir string) error {
	self, err := os.Executable()
	if err != nil {
		return fmt.Errorf("find the executor: %w", err)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return fmt.Errorf("make the executor's folder: %w", err)
	}
	if err := copyFile(self, filepath.Join(dir, installedName), programMode); err != nil {
		return fmt.Errorf("install the executor: %w", err)
	}
	scratch := filepath.Join(dir, startup.ScratchName)
	if err := os.MkdirAll(scratch, 0o700); err != nil {
		return fmt.Errorf("make the scratch folder: %w", err)
	}
	return os.Chmod(scratch, fs.ModeSticky|fs.ModePerm)
}

// copyFile replaces the file at `to` in one step, and gives it the mode whatever the umask.
func copyFile(from, to string, mode fs.FileMode) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	partial, err := os.CreateTemp(filepath.Dir(to), ".partial-")
	if err != nil {
		return err
	}
	_, err = io.Copy(partial, source)
	if err := errors.Join(err, partial.Chmod(mode), partial.Close()); err != nil {
		return errors.Join(err, os.Remove(partial.Name()))
	}
	return os.Rename(partial.Name(), to)
}
