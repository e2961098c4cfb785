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

	"github.com/landfall-workflows/landfall/executor/internal/archive"
	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/pkg/artifact/filestream"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Save stores every output that it can. It returns those, and the first fault if any.
func (m Mover) Save(ctx context.Context, outputs []*executorv1.Transfer) (stored []*landfallv1.Artifact, fault error) {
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
			err = fmt.Errorf("%s is neither a file nor a folder", output.GetPath())
		default:
			err = m.save(ctx, output, path)
		}
		if err != nil {
			fault = cmp.Or(fault, fmt.Errorf("output artifact %q: %w", output.GetArtifact().GetName(), err))
			continue
		}
		stored = append(stored, output.GetArtifact())
	}
	return stored, fault
}

func (m Mover) save(ctx context.Context, output *executorv1.Transfer, path string) error {
	pack := packer(output, path)
	switch location, own := output.GetLocation().(*executorv1.Transfer_Key); {
	case own && pack != nil:
		return m.Store.Put(ctx, location.Key, func(send filestream.Sender) error { return send.Send(filestream.Whole, pack) })
	case own:
		return m.Store.Put(ctx, location.Key, func(send filestream.Sender) error { return sendFiles(send, path) })
	case pack == nil:
		return m.Toolbox.transfer(ctx, startup.Put, output, followed(path))
	}
	packed, err := os.CreateTemp(m.Scratch, "packed-")
	if err != nil {
		return err
	}
	defer os.Remove(packed.Name())
	if err := errors.Join(pack(packed), packed.Close()); err != nil {
		return err
	}
	return m.Toolbox.transfer(ctx, startup.Put, output, packed.Name())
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

func followed(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// sendFiles sends the file at path, or each regular file below the folder there.
func sendFiles(send filestream.Sender, path string) error {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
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
