package archive_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/landfall-workflows/landfall/pkg/artifact/archive"
)

func TestADigestFollowsTheContentAlone(t *testing.T) {
	for format, pack := range map[archive.Format]func(io.Writer, string) error{
		archive.MaybeTar: func(w io.Writer, source string) error { return archive.Tar(w, source, archive.DefaultCompression) },
		archive.Zipped:   archive.Zip,
	} {
		digest := func(name, text string, mode os.FileMode, year int, as archive.Format) string {
			dir, packed := filepath.Join(t.TempDir(), "top"), &bytes.Buffer{}
			file, stored, at := filepath.Join(dir, name), dir+".packed", time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC)
			err := errors.Join(os.Mkdir(dir, 0o755), os.WriteFile(file, []byte(text), mode), os.Chtimes(file, at, at), pack(packed, dir))
			if err = errors.Join(err, os.WriteFile(stored, packed.Bytes(), 0o600)); err != nil {
				t.Fatal(err)
			}
			sum, err := archive.Digest(stored, as)
			if err != nil {
				t.Fatal(err)
			}
			return string(sum)
		}
		first := digest("a", "north", 0o600, 2001, format)
		if first != digest("a", "north", 0o600, 2020, format) {
			t.Errorf("format %d: a file's time counts", format)
		}
		for what, other := range map[string]string{
			"name": digest("b", "north", 0o600, 2001, format), "content": digest("a", "south", 0o600, 2001, format), "mode": digest("a", "north", 0o400, 2001, format),
		} {
			if other == first {
				t.Errorf("format %d: a file's %s does not count", format, what)
			}
		}
		if digest("a", "north", 0o600, 2001, archive.Plain) == digest("a", "north", 0o600, 2020, archive.Plain) {
			t.Errorf("format %d: an archive that is not to be unpacked was", format)
		}
	}
}
