package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

var libraryPath = regexp.MustCompile(`/\S+`)

// AddSystemProgram pushes an image with one of this machine's programs added, at the same path and with its libraries.
func (*Cluster) AddSystemProgram(t testing.TB, reference, program string) string {
	t.Helper()
	if _, err := os.Stat(program); err != nil {
		Missing(t, "this test needs "+program)
	}
	root := t.TempDir()
	for _, file := range append(libraryPath.FindAllString(Output(t, exec.Command("ldd", program)), -1), program) {
		content, err := os.ReadFile(file)
		Check(t, err)
		Check(t, os.MkdirAll(filepath.Join(root, filepath.Dir(file)), 0o755))
		Check(t, os.WriteFile(filepath.Join(root, file), content, 0o755))
	}
	base, err := name.NewTag(reference)
	Check(t, err)
	image, err := remote.Image(base, credentials, remote.WithContext(Context(t)))
	Check(t, err)
	image, err = mutate.AppendLayers(image, layerOf(t, root))
	Check(t, err)
	digest, err := image.Digest()
	Check(t, err)
	tag := base.Tag(digest.Hex[:16])
	Check(t, remote.Write(tag, image, credentials, remote.WithContext(Context(t))))
	return tag.String()
}
