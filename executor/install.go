package executor

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/landfall-workflows/landfall/executor/internal/artifacts"
	"github.com/landfall-workflows/landfall/executor/startup"
)

const imageCABundle = "/etc/ssl/certs/ca-certificates.crt"

// install fills the directory that a pod's containers share. They may run as any user, and the init
// container may run again when the pod's sandbox is recreated.
func install(dir string) error {
	self, err := os.Executable()
	if err != nil {
		return fmt.Errorf("find the executor: %w", err)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return fmt.Errorf("make the executor's directory: %w", err)
	}
	if err := copyFile(self, filepath.Join(dir, installedName), programMode); err != nil {
		return fmt.Errorf("install the executor: %w", err)
	}
	scratch := filepath.Join(dir, startup.ScratchName)
	if err := os.MkdirAll(scratch, 0o700); err != nil {
		return fmt.Errorf("make the scratch directory: %w", err)
	}
	return os.Chmod(scratch, fs.ModeSticky|fs.ModePerm)
}

// installTools fills the tools directory.
func installTools(dir string, secrets startup.Secrets, sealKey []byte) error {
	if err := copyToolbox(dir); err != nil {
		return fmt.Errorf("deliver the toolbox: %w", err)
	}
	return artifacts.Seal(dir, secrets, sealKey)
}

// copyToolbox copies nothing in the local runtimes, where every container finds it with the executor.
func copyToolbox(dir string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil || filepath.Base(self) != installedName || filepath.Dir(self) == startup.ProgramsDir {
		return err
	}
	name := artifacts.ToolboxName()
	if err := copyFile(filepath.Join(filepath.Dir(self), name), filepath.Join(dir, name), programMode); err != nil {
		return err
	}
	bundle := cmp.Or(os.Getenv("SSL_CERT_FILE"), imageCABundle)
	if err := copyFile(bundle, filepath.Join(dir, startup.CABundleName), dataMode); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// copyFile replaces the file at `to` atomically, and gives it the mode whatever the umask.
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
