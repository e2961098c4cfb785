package artifacts

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/landfall-workflows/landfall/executor/internal/collector"
	"github.com/landfall-workflows/landfall/executor/internal/files"
	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/pkg/artifact/archive"
	"github.com/landfall-workflows/landfall/pkg/artifact/filestream"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
)

// load puts an input at target. It replaces a file that is there, and adds to a directory.
func (m *Mover) load(ctx context.Context, input *executorv1.Transfer, target string) error {
	err := m.loadTo(ctx, input, filepath.Clean(target))
	if _, missing := errors.AsType[collector.NotFoundError](err); err == nil || missing && input.GetOptional() {
		return nil
	}
	return fmt.Errorf("input artifact %q: %w", input.GetArtifact().GetName(), err)
}

func (m *Mover) loadTo(ctx context.Context, input *executorv1.Transfer, target string) error {
	// The work is done on the target's own volume, so that a rename finishes it.
	parent := filepath.Dir(target)
	if files.IsDir(target) {
		parent = target // It may be a volume's mount point.
	} else if err := os.MkdirAll(parent, 0o755); err != nil {
		return err
	}
	temp, err := os.MkdirTemp(parent, ".landfall-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(temp)
	content, err := m.download(ctx, input, downloadIn(temp, input))
	if err != nil {
		return err
	}
	if parent == target {
		target = files.Resolve(target)
	}
	if err := archive.Merge(content, target); err != nil {
		return err
	}
	return setMode(input, target)
}

// download returns where the input's content is, unpacked.
func (m *Mover) download(ctx context.Context, input *executorv1.Transfer, d download) (content string, err error) {
	switch location := input.GetLocation().(type) {
	case *executorv1.Transfer_Key:
		err = m.Store.Get(ctx, location.Key, func(stream *filestream.Reader) (err error) {
			content, err = d.fromStream(stream)
			return err
		})
		return content, err
	case *executorv1.Transfer_Raw:
		err = os.WriteFile(d.stored, []byte(location.Raw), 0o644)
	default:
		err = m.toolbox.transfer(ctx, startup.Get, input, d.stored)
	}
	if err != nil {
		return "", err
	}
	return d.fromDisk()
}

// download is where an input is kept as it was stored, and where it is unpacked.
type download struct {
	packing          executorv1.Packing
	stored, unpacked string
}

func downloadIn(dir string, input *executorv1.Transfer) download {
	return download{input.GetPacking(), filepath.Join(dir, "stored"), filepath.Join(dir, "unpacked")}
}

// Unpack reads an input from Landfall's own store into an empty directory, and returns where its content is.
func Unpack(input *executorv1.Transfer, stream *filestream.Reader, dir string) (string, error) {
	return downloadIn(dir, input).fromStream(stream)
}

func (d download) fromStream(stream *filestream.Reader) (string, error) {
	// An earlier try may have left these.
	if err := errors.Join(os.RemoveAll(d.stored), os.RemoveAll(d.unpacked)); err != nil {
		return "", err
	}
	isFile, err := stream.IsFile()
	if err != nil {
		return "", err
	}
	if !isFile {
		return d.stored, stream.Save(d.stored)
	}
	if _, err := stream.Next(); err != nil {
		return "", err
	}
	return d.unpack(stream, false)
}

func (d download) fromDisk() (string, error) {
	if files.IsDir(d.stored) {
		return d.stored, nil
	}
	file, err := os.Open(d.stored)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return d.unpack(file, true)
}

// unpack reads a single file. Unless that is a tar file or is on disk already, it is written to d.stored.
func (d download) unpack(file io.Reader, onDisk bool) (path string, err error) {
	content := archive.NewReader(file)
	isTar := d.packing == executorv1.Packing_PACKING_TAR
	if d.packing == executorv1.Packing_PACKING_UNSPECIFIED {
		if isTar, err = archive.IsTar(content); err != nil {
			return "", err
		}
	}
	if isTar {
		return archive.Untar(content, d.unpacked)
	}
	if !onDisk {
		err = files.Write(d.stored, content)
	}
	if err != nil || d.packing != executorv1.Packing_PACKING_ZIP {
		return d.stored, err
	}
	return archive.Unzip(d.stored, d.unpacked)
}

func setMode(input *executorv1.Transfer, path string) error {
	if input.Mode == nil {
		return nil
	}
	// A directory comes after its entries, since the mode may make it unreadable.
	if input.GetRecurseMode() && files.IsDir(path) {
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
