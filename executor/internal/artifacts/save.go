package artifacts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/landfall-workflows/landfall/executor/internal/files"
	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/pkg/artifact/archive"
	"github.com/landfall-workflows/landfall/pkg/artifact/filestream"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Save stores every output that it can, and the log. It returns those, and the first error if any.
func (m *Mover) Save(ctx context.Context) (stored []*landfallv1.Artifact, firstErr error) {
	outputs := m.Artifacts.GetOutputs()
	var logErr error
	if m.log != nil {
		if logErr = m.log.close(); logErr == nil {
			log := proto.CloneOf(m.Artifacts.GetLog())
			log.Path = m.log.file.Name()
			outputs = append(slices.Clip(outputs), log)
		}
	}
	stored, firstErr = SaveEach(outputs, func(output *executorv1.Transfer) (bool, error) {
		path := startup.LocalPath(output.GetPath())
		switch info, err := os.Stat(path); {
		case errors.Is(err, fs.ErrNotExist):
			return false, nil
		case err != nil:
			return true, err
		case !info.IsDir() && !info.Mode().IsRegular():
			return true, fmt.Errorf("%s is neither a file nor a directory", output.GetPath())
		}
		return true, m.save(ctx, output, path)
	})
	return stored, cmp.Or(firstErr, logErr)
}

// SaveEach has save store each output, and say whether the command wrote it. It returns those that were
// stored, and the first error if any.
func SaveEach(outputs []*executorv1.Transfer, save func(*executorv1.Transfer) (written bool, _ error)) (stored []*landfallv1.Artifact, firstErr error) {
	for _, output := range outputs {
		written, err := save(output)
		if !written && !output.GetOptional() {
			err = fmt.Errorf("the command did not write %s: write it, or set optional", output.GetPath())
		}
		if err != nil {
			firstErr = cmp.Or(firstErr, fmt.Errorf("output artifact %q: %w", output.GetArtifact().GetName(), err))
		} else if written {
			stored = append(stored, output.GetArtifact())
		}
	}
	return stored, firstErr
}

// Pack sends what is at path in the form in which Landfall's own store keeps that output.
func Pack(output *executorv1.Transfer, path string, send filestream.Sender) error {
	if pack := packer(output, path); pack != nil {
		return send.Send(filestream.Whole, pack)
	}
	return sendFiles(send, path)
}

func (m *Mover) save(ctx context.Context, output *executorv1.Transfer, path string) error {
	if location, inStore := output.GetLocation().(*executorv1.Transfer_Key); inStore {
		return m.Store.Put(ctx, location.Key, func(send filestream.Sender) error { return Pack(output, path, send) })
	}
	pack := packer(output, path)
	if pack == nil {
		return m.toolbox.transfer(ctx, startup.Put, output, files.Resolve(path))
	}
	packed, err := os.CreateTemp(m.Scratch, "packed-")
	if err != nil {
		return err
	}
	defer os.Remove(packed.Name())
	if err := errors.Join(pack(packed), packed.Close()); err != nil {
		return err
	}
	return m.toolbox.transfer(ctx, startup.Put, output, packed.Name())
}

// packer returns nil for an output that is stored as it is.
func packer(output *executorv1.Transfer, path string) func(io.Writer) error {
	switch output.GetPacking() {
	case executorv1.Packing_PACKING_NONE:
		return nil
	case executorv1.Packing_PACKING_ZIP:
		return func(w io.Writer) error { return archive.Zip(w, path) }
	default:
		level := archive.DefaultCompression
		if output.CompressionLevel != nil {
			level = int(output.GetCompressionLevel())
		}
		return func(w io.Writer) error { return archive.Tar(w, path, level) }
	}
}

// sendFiles sends the file at path, or each regular file below the directory there.
func sendFiles(send filestream.Sender, path string) error {
	if !files.IsDir(path) {
		return sendFile(send, filestream.Whole, path)
	}
	path += string(filepath.Separator) // With this, the walk enters a link or a mounted volume at its start.
	return filepath.WalkDir(path, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		name, err := filepath.Rel(path, file)
		if err != nil {
			return err
		}
		if name = filepath.ToSlash(name); !fs.ValidPath(name) {
			return fmt.Errorf("the name %q is not UTF-8, as a key must be: pack the artifact", name)
		}
		return sendFile(send, name, file)
	})
}

func sendFile(send filestream.Sender, name, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return send.Copy(name, file)
}
