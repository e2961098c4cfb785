package archive

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/klauspost/compress/gzip"
)

const (
	// sniffSize holds a tar file's first header, however it was compressed.
	sniffSize = 256 << 10
	maxLink   = 4 << 10
)

// NewReader returns a reader that IsTar can look ahead in.
func NewReader(r io.Reader) *bufio.Reader { return bufio.NewReaderSize(r, sniffSize) }

// IsTar reports whether r is at the start of a gzipped tar file. It consumes nothing.
func IsTar(r *bufio.Reader) (bool, error) {
	start, err := r.Peek(r.Size())
	if err != nil && !errors.Is(err, io.EOF) {
		return false, err
	}
	plain, err := gzip.NewReader(bytes.NewReader(start))
	if err == nil {
		_, err = tar.NewReader(plain).Next()
	}
	return err == nil, nil
}

// Untar unpacks a tar file, gzipped or not, into the new directory dir. It returns the path of the
// content: the entry at the top if there is only one, or else dir.
func Untar(r *bufio.Reader, dir string) (string, error) {
	var plain io.Reader = r
	magic, err := r.Peek(2)
	if err == nil && string(magic) == "\x1f\x8b" {
		plain, err = gzip.NewReader(r)
	}
	if err != nil {
		return "", fmt.Errorf("read it as a tar file: %w", err)
	}
	return unpack(dir, func(t target) error {
		in := tar.NewReader(plain)
		for {
			header, err := in.Next()
			if errors.Is(err, io.EOF) {
				_, err = io.Copy(io.Discard, plain) // The checksum comes last.
				return err
			} else if err != nil {
				return fmt.Errorf("read it as a tar file: %w", err)
			}
			e := entry{name: header.Name, mode: header.FileInfo().Mode(), modified: header.ModTime, link: header.Linkname, content: in}
			e.hardLink = header.Typeflag == tar.TypeLink
			if header.Typeflag == tar.TypeXGlobalHeader {
				continue
			}
			if err := t.add(e); err != nil {
				return err
			}
		}
	})
}

// Unzip is Untar for the zip file at source.
func Unzip(source, dir string) (string, error) {
	in, err := zip.OpenReader(source)
	if err != nil {
		return "", fmt.Errorf("read it as a zip file: %w", err)
	}
	defer in.Close()
	return unpack(dir, func(t target) error {
		for _, file := range in.File {
			if err := t.addZipped(file); err != nil {
				return err
			}
		}
		return nil
	})
}

func (t target) addZipped(file *zip.File) error {
	content, err := file.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	// Windows PowerShell writes backslashes, which the format forbids.
	e := entry{name: strings.ReplaceAll(file.Name, `\`, "/"), mode: file.Mode(), modified: file.Modified, content: content}
	if strings.HasSuffix(e.name, "/") {
		e.mode = fs.ModeDir
	}
	if e.mode.Type() == fs.ModeSymlink {
		link, err := io.ReadAll(io.LimitReader(content, maxLink))
		if err != nil {
			return err
		}
		e.link = string(link)
	}
	return t.add(e)
}
