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
	for _, output := range outputs {
		path := startup.LocalPath(output.GetPath())
		info, err := os.Stat(path)
		switch missing := errors.Is(err, fs.ErrNotExist); {
		case missing && output.GetOptional():
			continue
		case missing:
			err = fmt.Errorf("the command did not write %s: write it, or set optional", output.GetPath())
		case err != nil:
		case !info.IsDir() && !info.Mode().IsRegular():
			err = fmt.Errorf("%s is neither a file nor a directory", output.GetPath())
		default:
			err = m.save(ctx, output, path)
		}
		if err != nil {
			firstErr = cmp.Or(firstErr, fmt.Errorf("output artifact %q: %w", output.GetArtifact().GetName(), err))
			continue
		}
		stored = append(stored, output.GetArtifact())
	}
	return stored, cmp.Or(firstErr, logErr)
}

func (m *Mover) save(ctx context.Context, output *executorv1.Transfer, path string) error {
	pack := packer(output, path)
	switch location, inStore := output.GetLocation().(*executorv1.Transfer_Key); {
	case inStore && pack != nil:
		return m.Store.Put(ctx, location.Key, func(send filestream.Sender) error { return send.Send(filestream.Whole, pack) })
	case inStore:
		return m.Store.Put(ctx, location.Key, func(send filestream.Sender) error { return sendFiles(send, path) })
	case pack == nil:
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
