package artifacts

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/landfall-workflows/landfall/executor/internal/archive"
	"github.com/landfall-workflows/landfall/executor/internal/link"
	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/pkg/artifact/filestream"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
)

// Fetch puts an input at target. It replaces a file that is there, and adds to a folder.
func (m Mover) Fetch(ctx context.Context, input *executorv1.Transfer, target string) error {
	err := m.fetch(ctx, input, filepath.Clean(target))
	if _, missing := errors.AsType[link.Missing](err); err == nil || missing && input.GetOptional() {
		return nil
	}
	return fmt.Errorf("input artifact %q: %w", input.GetArtifact().GetName(), err)
}

func (m Mover) fetch(ctx context.Context, input *executorv1.Transfer, target string) error {
	// The work is done on the target's own volume, so that a rename finishes it.
	near := filepath.Dir(target)
	if info, err := os.Stat(target); err == nil && info.IsDir() {
		near = target // It may be a volume's mount point.
	} else if err := os.MkdirAll(near, 0o755); err != nil {
		return err
	}
	work, err := os.MkdirTemp(near, ".landfall-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	content, err := m.obtain(ctx, input, arrival{input.GetPacking(), filepath.Join(work, "stored"), filepath.Join(work, "unpacked")})
	if err != nil {
		return err
	}
	if near == target {
		target = followed(target)
	}
	if err := merge(content, target); err != nil {
		return err
	}
	return setMode(input, target)
}

// obtain returns where the input's content is, unpacked.
func (m Mover) obtain(ctx context.Context, input *executorv1.Transfer, a arrival) (content string, err error) {
	switch location := input.GetLocation().(type) {
	case *executorv1.Transfer_Key:
		err = m.Store.Get(ctx, location.Key, func(files *filestream.Reader) (err error) {
			content, err = a.fromStream(files)
			return err
		})
		return content, err
	case *executorv1.Transfer_Raw:
		err = os.WriteFile(a.stored, []byte(location.Raw), 0o644)
	default:
		err = m.Toolbox.transfer(ctx, startup.Get, input, a.stored)
	}
	if err != nil {
		return "", err
	}
	return a.fromDisk()
}

// arrival is where an input is kept as it was stored, and where it is unpacked.
type arrival struct {
	packing          executorv1.Packing
	stored, unpacked string
}

func (a arrival) fromStream(files *filestream.Reader) (string, error) {
	// An earlier try may have left these.
	if err := errors.Join(os.RemoveAll(a.stored), os.RemoveAll(a.unpacked)); err != nil {
		return "", err
	}
	isFile, err := files.IsFile()
	if err != nil {
		return "", err
	}
	if !isFile {
		return a.stored, files.Save(a.stored)
	}
	if _, err := files.Next(); err != nil {
		return "", err
	}
	return a.unpack(files, func(content io.Reader) error {
		file, err := os.Create(a.stored)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, content)
		return errors.Join(err, file.Close())
	})
}

func (a arrival) fromDisk() (string, error) {
	if info, err := os.Stat(a.stored); err != nil || info.IsDir() {
		return a.stored, err
	}
	file, err := os.Open(a.stored)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return a.unpack(file, func(io.Reader) error { return nil })
}

// unpack reads a single file. Unless that is a tar file, keep must see that it is at a.stored.
func (a arrival) unpack(file io.Reader, keep func(io.Reader) error) (string, error) {
	content := archive.NewReader(file)
	isTar := a.packing == executorv1.Packing_PACKING_TAR
	if a.packing == executorv1.Packing_PACKING_UNSPECIFIED {
		var err error
		if isTar, err = archive.IsTar(content); err != nil {
			return "", err
		}
	}
	if isTar {
		return archive.Untar(content, a.unpacked)
	}
	if err := keep(content); err != nil || a.packing != executorv1.Packing_PACKING_ZIP {
		return a.stored, err
	}
	return archive.Unzip(a.stored, a.unpacked)
}

// merge moves from to `to`. It follows no link there, and removes no folder.
func merge(from, to string) error {
	source, err := os.Lstat(from)
	if err != nil {
		return err
	}
	existing, err := os.Lstat(to)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case existing.IsDir() && source.IsDir():
		return mergeEntries(from, to)
	case existing.IsDir():
		return fmt.Errorf("it has a file for %s, which is a folder: give it a path inside that folder", to)
	case source.IsDir():
		if err := os.Remove(to); err != nil {
			return err
		}
	}
	return os.Rename(from, to)
}

func mergeEntries(from, to string) error {
	entries, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := merge(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

func setMode(input *executorv1.Transfer, path string) error {
	if input.Mode == nil {
		return nil
	}
	// A folder comes after its entries, since the mode may close it.
	if info, err := os.Stat(path); err == nil && info.IsDir() && input.GetRecurseMode() {
		entries, err := os.ReadDir(path)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if entry.Type() == fs.ModeSymlink {
				continue
			}
			if err := setMode(input, filepath.Join(path, entry.Name())); err != nil {
				return err
			}
		}
	}
	return os.Chmod(path, fs.FileMode(input.GetMode()).Perm())
}
