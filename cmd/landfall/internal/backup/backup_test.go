package backup_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/backup"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func emptyState(t *testing.T) backup.State {
	dir := filepath.Join(t.TempDir(), "data")
	return backup.State{Database: filepath.Join(dir, "landfall.db"), DataDir: dir}
}

// idOf makes the database if there is none.
func idOf(t *testing.T, state backup.State) string {
	t.Helper()
	db, err := database.Open(t.Context(), database.Options{URL: state.Database, Temporary: true})
	must(t, err)
	must(t, db.Close())
	return db.ID()
}

func dirOf(state backup.State) string { return filepath.Join(state.DataDir, "landfall-artifacts") }

func stateWith(t *testing.T, artifacts map[string]string) backup.State {
	t.Helper()
	state := emptyState(t)
	idOf(t, state)
	for key, content := range artifacts {
		name := filepath.Join(dirOf(state), key)
		must(t, os.MkdirAll(filepath.Dir(name), 0o700))
		must(t, os.WriteFile(name, []byte(content), 0o600))
	}
	return state
}

func filesIn(t *testing.T, directory string) map[string]string {
	t.Helper()
	files, tree := map[string]string{}, os.DirFS(directory)
	must(t, fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(tree, name)
		files[name] = string(content)
		return err
	}))
	return files
}

func backUp(t *testing.T, state backup.State) []byte {
	t.Helper()
	var out bytes.Buffer
	scratch := t.TempDir()
	must(t, backup.Write(t.Context(), &out, state, scratch))
	if left := filesIn(t, scratch); len(left) > 0 {
		t.Errorf("%d files were left behind", len(left))
	}
	return out.Bytes()
}

func TestRestoreReplacesDatabaseAndArtifactsAndKeepsTheOldOnes(t *testing.T) {
	want := map[string]string{"ns/same": "same", "ns/changed": "new", "ns/run/empty": "", "ns/" + strings.Repeat("é", 100): "long"}
	withPartial := maps.Clone(want)
	withPartial[".partial/123"] = "half"
	source := stateWith(t, withPartial)
	old := map[string]string{"ns/same": "same", "ns/changed": "old", "ns/later": "later"}
	target := stateWith(t, old)
	oldID := idOf(t, target)
	same, err := os.Stat(filepath.Join(dirOf(target), "ns", "same"))
	must(t, err)

	replaced, err := backup.Restore(t.Context(), bytes.NewReader(backUp(t, source)), target)
	must(t, err)
	if got := filesIn(t, dirOf(target)); !maps.Equal(got, want) || idOf(t, target) != idOf(t, source) {
		t.Errorf("restored %q", got)
	}
	if got := filesIn(t, replaced.Artifacts); !maps.Equal(got, old) || idOf(t, backup.State{Database: replaced.Database}) != oldID {
		t.Errorf("set aside %q", got)
	}
	if restored, err := os.Stat(filepath.Join(dirOf(target), "ns", "same")); err != nil || !os.SameFile(same, restored) {
		t.Errorf("an unchanged file takes its room twice (%v)", err)
	}
}

func TestAServerWithNoArtifactsIsRestoredIntoANewDirectory(t *testing.T) {
	source, target := stateWith(t, nil), emptyState(t)
	replaced, err := backup.Restore(t.Context(), bytes.NewReader(backUp(t, source)), target)
	if err != nil || replaced != (backup.Replaced{}) || idOf(t, target) != idOf(t, source) {
		t.Errorf("got %+v, %v", replaced, err)
	}
}

// withEntry adds a file to a backup.
func withEntry(t *testing.T, whole []byte, header *tar.Header) []byte {
	t.Helper()
	compressed, err := gzip.NewReader(bytes.NewReader(whole))
	must(t, err)
	entries, err := io.ReadAll(compressed)
	must(t, err)
	const endMarker = 1024
	var out bytes.Buffer
	again := gzip.NewWriter(&out)
	_, err = again.Write(entries[:len(entries)-endMarker])
	must(t, err)
	archive := tar.NewWriter(again)
	must(t, archive.WriteHeader(header))
	must(t, archive.Close())
	must(t, again.Close())
	return out.Bytes()
}

func TestABadBackupChangesNothing(t *testing.T) {
	noise := make([]byte, 200_000)
	rand.Read(noise)
	whole := backUp(t, stateWith(t, map[string]string{"ns/noise": string(noise)}))
	flipped := slices.Clone(whole)
	flipped[len(flipped)/2] ^= 1
	target := stateWith(t, map[string]string{"ns/kept": "kept"})
	before := filesIn(t, filepath.Dir(target.DataDir))
	for name, bad := range map[string][]byte{
		"empty":          nil,
		"only its start": whole[:5],
		"no database":    whole[:100],
		"halved":         whole[:len(whole)/2],
		"a byte short":   whole[:len(whole)-1],
		"a bit flipped":  flipped,
		"a way out":      withEntry(t, whole, &tar.Header{Name: "landfall-artifacts/../../out"}),
		"another file":   withEntry(t, whole, &tar.Header{Name: "tls/ca.key"}),
		"a link":         withEntry(t, whole, &tar.Header{Name: "landfall-artifacts/ns/link", Typeflag: tar.TypeSymlink, Linkname: ".."}),
	} {
		if _, err := backup.Restore(t.Context(), bytes.NewReader(bad), target); err == nil || !strings.Contains(err.Error(), "the backup") {
			t.Errorf("%s: got %v", name, err)
		}
		if after := filesIn(t, filepath.Dir(target.DataDir)); !maps.Equal(after, before) {
			t.Fatalf("%s: the files are now %q", name, slices.Sorted(maps.Keys(after)))
		}
	}
}
