// Package archive packs and unpacks artifacts as gzipped tar and zip files, in bounded memory and
// with no outside tool. Names in archives have only "/", on every system.
//
// An archive has one entry at its top, named after what was packed. Unpacking writes through an
// os.Root, so nothing lands outside the target, and it refuses links that lead outside.
package archive

import (
	"archive/tar"
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/klauspost/compress/gzip"
)

// DefaultCompression is the level for a template that names none.
const DefaultCompression = gzip.DefaultCompression

// member is a file, directory or symbolic link that is to be packed.
type member struct {
	name string
	path string
	info fs.FileInfo
	link string
}

// Tar writes the file or directory at source as a gzipped tar file.
func Tar(w io.Writer, source string, level int) error {
	compressed, err := gzip.NewWriterLevel(w, level)
	if err != nil {
		return err
	}
	out := tar.NewWriter(compressed)
	err = walk(source, func(m member) error {
		header, err := tar.FileInfoHeader(m.info, m.link)
		if err != nil {
			return err
		}
		header.Name = m.name
		if err := out.WriteHeader(header); err != nil {
			return err
		}
		return m.copyTo(out)
	})
	if err != nil {
		return err
	}
	return errors.Join(out.Close(), compressed.Close())
}

// Zip writes the file or directory at source as a zip file.
func Zip(w io.Writer, source string) error {
	out := zip.NewWriter(w)
	err := walk(source, func(m member) error {
		header, err := zip.FileInfoHeader(m.info)
		if err != nil {
			return err
		}
		header.Name, header.Method = m.name, zip.Deflate
		content, err := out.CreateHeader(header)
		if err != nil {
			return err
		}
		if m.link != "" {
			_, err = io.WriteString(content, m.link)
			return err
		}
		return m.copyTo(content)
	})
	if err != nil {
		return err
	}
	return out.Close()
}

// walk follows source itself if it is a link, but no link below it. It skips sockets, pipes and devices.
func walk(source string, visit func(member) error) error {
	source, err := filepath.Abs(source)
	if err != nil {
		return err
	}
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	top := filepath.Base(source)
	if !filepath.IsLocal(top) {
		top = "root"
	}
	if !info.IsDir() {
		return visit(member{name: top, path: source, info: info})
	}
	// With the separator, the walk enters a link or a mounted volume at its start.
	return filepath.WalkDir(source+string(filepath.Separator), func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		below, err := filepath.Rel(source, file)
		if err != nil {
			return err
		}
		m := member{name: path.Join(top, filepath.ToSlash(below)), path: file}
		if m.info, err = entry.Info(); err != nil {
			return err
		}
		switch {
		case entry.IsDir():
			m.name += "/"
		case entry.Type() == fs.ModeSymlink:
			if m.link, err = os.Readlink(file); err != nil {
				return err
			}
			m.link = filepath.ToSlash(m.link)
		case !entry.Type().IsRegular():
			return nil
		}
		return visit(m)
	})
}

// copyTo copies only the size in the header, since a sidecar may still be appending.
func (m member) copyTo(w io.Writer) error {
	if !m.info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(m.path)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err = io.CopyN(w, file, m.info.Size()); errors.Is(err, io.EOF) {
		return fmt.Errorf("%s shrank while it was being packed", m.path)
	}
	return err
}
