package archive

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func needLinks(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no mode bits, and links only for some users")
	}
}

// tree describes what is at path: each file by its content, and each link by "-> target".
func tree(t *testing.T, path string) map[string]string {
	found := map[string]string{}
	must(t, filepath.WalkDir(path, func(file string, entry fs.DirEntry, err error) error {
		must(t, err)
		name, _ := filepath.Rel(path, file)
		content, _ := os.ReadFile(file)
		if entry.IsDir() {
			content = []byte("directory")
		} else if link, err := os.Readlink(file); err == nil {
			content = []byte("-> " + link)
		}
		found[filepath.ToSlash(name)] = string(content)
		return nil
	}))
	return found
}

// item is an entry of a hand-made archive. Its content is a link's target.
type item struct {
	kind          byte
	name, content string
}

func tarOf(t *testing.T, items ...item) []byte {
	var packed bytes.Buffer
	compressed := gzip.NewWriter(&packed)
	out := tar.NewWriter(compressed)
	for _, i := range items {
		header, content := &tar.Header{Typeflag: i.kind, Name: i.name, Mode: 0o644, Linkname: i.content}, ""
		if i.kind == tar.TypeReg {
			header.Linkname, header.Size, content = "", int64(len(i.content)), i.content
		}
		must(t, out.WriteHeader(header))
		_, err := io.WriteString(out, content)
		must(t, err)
	}
	must(t, errors.Join(out.Close(), compressed.Close()))
	return packed.Bytes()
}

func zipOf(t *testing.T, items ...item) []byte {
	var packed bytes.Buffer
	out := zip.NewWriter(&packed)
	for _, i := range items {
		header := &zip.FileHeader{Name: i.name}
		if i.kind == tar.TypeSymlink {
			header.SetMode(fs.ModeSymlink | 0o777)
		}
		w, err := out.CreateHeader(header)
		must(t, err)
		_, err = io.WriteString(w, i.content)
		must(t, err)
	}
	must(t, out.Close())
	return packed.Bytes()
}

type format struct {
	of     func(*testing.T, ...item) []byte
	pack   func(io.Writer, string) error
	unpack func(t *testing.T, packed []byte, dir string) (string, error)
}

var formats = map[string]format{
	"tar": {
		tarOf,
		func(w io.Writer, source string) error { return Tar(w, source, DefaultCompression) },
		func(_ *testing.T, packed []byte, dir string) (string, error) {
			return Untar(NewReader(bytes.NewReader(packed)), dir)
		},
	},
	"zip": {zipOf, Zip, func(t *testing.T, packed []byte, dir string) (string, error) {
		file := filepath.Join(t.TempDir(), "a.zip")
		must(t, os.WriteFile(file, packed, 0o600))
		return Unzip(file, dir)
	}},
}

func inBothFormats(t *testing.T, test func(*testing.T, format)) {
	for name, f := range formats {
		t.Run(name, func(t *testing.T) { test(t, f) })
	}
}

func (f format) roundTrip(t *testing.T, source string) string {
	var packed bytes.Buffer
	must(t, f.pack(&packed, source))
	content, err := f.unpack(t, packed.Bytes(), filepath.Join(t.TempDir(), "out"))
	must(t, err)
	return content
}

func TestFilesAndNestedDirectoriesComeBackAsTheyWere(t *testing.T) {
	source := t.TempDir()
	must(t, errors.Join(os.MkdirAll(filepath.Join(source, "a", "b", "empty"), 0o755),
		os.WriteFile(filepath.Join(source, "a", "b", "å b.txt"), []byte("deep\r\n"), 0o644),
		os.WriteFile(filepath.Join(source, "nothing"), nil, 0o644)))
	inBothFormats(t, func(t *testing.T, f format) {
		for _, path := range []string{"", "a", "a/b/empty", "a/b/å b.txt", "nothing"} {
			path = filepath.Join(source, path)
			if diff := cmp.Diff(tree(t, path), tree(t, f.roundTrip(t, path))); diff != "" {
				t.Errorf("%s: %s", path, diff)
			}
		}
	})
}

func TestLinksModesAndTimesAreKept(t *testing.T) {
	needLinks(t)
	source, then := t.TempDir(), time.Unix(1_000_000_000, 0)
	tool, alias := filepath.Join(source, "tool"), filepath.Join(t.TempDir(), "alias")
	must(t, errors.Join(os.WriteFile(tool, []byte("x"), 0o700), os.Chtimes(tool, then, then), os.Symlink("tool", filepath.Join(source, "link")),
		os.Symlink("later", filepath.Join(source, "dangling")), os.Symlink(source, alias)))
	inBothFormats(t, func(t *testing.T, f format) {
		content := f.roundTrip(t, alias)
		if diff := cmp.Diff(tree(t, source), tree(t, content)); diff != "" {
			t.Error(diff)
		}
		if info, err := os.Stat(filepath.Join(content, "tool")); err != nil || info.Mode() != 0o700 || !info.ModTime().Equal(then) {
			t.Errorf("the file is %v (error: %v)", fs.FormatFileInfo(info), err)
		}
	})
}

func TestArchiveWithSeveralEntriesAtTheTopIsADirectory(t *testing.T) {
	inBothFormats(t, func(t *testing.T, f format) {
		packed := f.of(t, item{tar.TypeReg, "./a", "old"}, item{tar.TypeReg, "/b/c", "C"}, item{tar.TypeReg, "a", "A"})
		content, err := f.unpack(t, packed, filepath.Join(t.TempDir(), "out"))
		must(t, err)
		if diff := cmp.Diff(map[string]string{".": "directory", "a": "A", "b": "directory", "b/c": "C"}, tree(t, content)); diff != "" {
			t.Error(diff)
		}
	})
}

func TestZipFileWithBackslashesDoesNotUnpackFlat(t *testing.T) {
	content, err := formats["zip"].unpack(t, zipOf(t, item{name: `top\a\b`, content: "B"}), filepath.Join(t.TempDir(), "out"))
	must(t, err)
	if got := tree(t, content); got["a/b"] != "B" {
		t.Errorf("got %q", got)
	}
}

func TestNothingLeadsOutOfTheTarget(t *testing.T) {
	const file, link = tar.TypeReg, tar.TypeSymlink
	for name, items := range map[string][]item{
		"name":                          {{file, "../precious", "x"}},
		"name with a detour":            {{file, "a/../../precious", "x"}},
		"file through a link":           {{link, "up", ".."}, {file, "up/precious", "x"}},
		"file through absolute link":    {{link, "up", "OUTSIDE"}, {file, "up/precious", "x"}},
		"absolute link":                 {{file, "top/a", ""}, {link, "top/l", "OUTSIDE/precious"}},
		"link alone":                    {{link, "l", "../precious"}},
		"link above the only directory": {{link, "top/l", "../x"}},
		"link through a later link":     {{link, "top/l", "a/b/../x"}, {link, "top/a/b", ".."}},
		"link through what is absent":   {{link, "top/l", "absent/../../x"}},
		"link that would come to":       {{link, "top/l", "absent/../a/b/../x"}, {link, "top/a/b", ".."}},
		"hard link":                     {{tar.TypeLink, "l", "../precious"}},
		"hard link that moves a link":   {{link, "top/a/l", "../x"}, {tar.TypeLink, "top/l", "top/a/l"}},
	} {
		t.Run(name, func(t *testing.T) {
			if strings.Contains(name, "link") {
				needLinks(t)
			}
			inBothFormats(t, func(t *testing.T, f format) {
				if strings.HasPrefix(name, "hard") {
					f = formats["tar"]
				}
				outside, placed := t.TempDir(), []item{}
				must(t, os.WriteFile(filepath.Join(outside, "precious"), []byte("mine"), 0o644))
				for _, i := range items {
					placed = append(placed, item{i.kind, i.name, strings.Replace(i.content, "OUTSIDE", outside, 1)})
				}
				if _, err := f.unpack(t, f.of(t, placed...), filepath.Join(outside, "out")); err == nil || !strings.Contains(err.Error(), "the archive's") {
					t.Errorf("error = %v", err)
				}
				must(t, os.RemoveAll(filepath.Join(outside, "out")))
				if diff := cmp.Diff(map[string]string{".": "directory", "precious": "mine"}, tree(t, outside)); diff != "" {
					t.Error(diff)
				}
			})
		})
	}
}

func TestDamagedTarFileIsAnError(t *testing.T) {
	whole := tarOf(t, item{tar.TypeReg, "a", "content"})
	altered := bytes.Clone(whole)
	altered[len(altered)-6]++
	for name, packed := range map[string][]byte{"cut": whole[:len(whole)-4], "altered": altered, "text": []byte("hello"), "empty": nil} {
		if _, err := formats["tar"].unpack(t, packed, filepath.Join(t.TempDir(), "out")); err == nil {
			t.Errorf("the %s file was unpacked", name)
		}
	}
}

func TestOnlyGzippedTarFilesAreRecognised(t *testing.T) {
	var text bytes.Buffer
	compressed := gzip.NewWriter(&text)
	_, err := compressed.Write(bytes.Repeat([]byte("a line of a log\n"), 100))
	must(t, errors.Join(err, compressed.Close()))
	for content, want := range map[string]bool{
		string(tarOf(t, item{tar.TypeReg, "a", ""})): true, text.String(): false, string(zipOf(t, item{name: "a"})): false, "": false,
	} {
		r := NewReader(strings.NewReader(content))
		got, err := IsTar(r)
		if rest, _ := io.ReadAll(r); err != nil || got != want || string(rest) != content {
			t.Errorf("%.20q: got %v (error: %v), and %d of %d bytes are left", content, got, err, len(rest), len(content))
		}
	}
}
