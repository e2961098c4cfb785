package archive

import (
	"archive/tar"
	"archive/zip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"

	"github.com/klauspost/compress/gzip"
)

// Format says how to read a file.
type Format int

// MaybeTar is for a file that is unpacked if [IsTar] says so.
const (
	Plain Format = iota
	MaybeTar
	Zipped
)

// Digest sums up the content of a file. That of an archive is the names, permissions, links and bytes of its
// entries. Their order, times and owners do not count, and nor does the compression.
func Digest(path string, format Format) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	entries, content := sums{}, NewReader(file)
	isTar, err := IsTar(content)
	switch {
	case err != nil:
	case format == Zipped:
		err = entries.addZip(file)
	case format == MaybeTar && isTar:
		err = entries.addTar(content)
	default:
		err = entries.add("", 0, "", content)
	}
	whole := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		fmt.Fprintf(whole, "%q %x\n", name, entries[name])
	}
	return whole.Sum(nil), err
}

// sums has a digest of each entry. A later one of the same name replaces an earlier one, as when it is unpacked.
type sums map[string][]byte

func (s sums) add(name string, mode fs.FileMode, link string, content io.Reader) error {
	sum := sha256.New()
	fmt.Fprintf(sum, "%o %q\n", mode, link)
	_, err := io.Copy(sum, content)
	s[name] = sum.Sum(nil)
	return err
}

func (s sums) addTar(packed io.Reader) error {
	plain, err := gzip.NewReader(packed)
	if err != nil {
		return err
	}
	for in := tar.NewReader(plain); ; {
		header, err := in.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, plain) // The checksum comes last.
			return err
		}
		if err == nil {
			err = s.add(header.Name, header.FileInfo().Mode(), header.Linkname, in)
		}
		if err != nil {
			return err
		}
	}
}

func (s sums) addZip(file *os.File) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	in, err := zip.NewReader(file, info.Size())
	if err != nil {
		return err
	}
	for _, zipped := range in.File {
		content, err := zipped.Open()
		if err != nil {
			return err
		}
		if err := errors.Join(s.add(zipped.Name, zipped.Mode(), "", content), content.Close()); err != nil {
			return err
		}
	}
	return nil
}
