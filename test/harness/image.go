package harness

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

var credentials = remote.WithAuthFromKeychain(authn.DefaultKeychain)

// PushProgram pushes an image that holds nothing but one Go program, at the root under its directory's
// name. It returns the image's reference.
func (*Cluster) PushProgram(t testing.TB, pkg string, config v1.Config) string {
	t.Helper()
	target, err := v1.ParsePlatform(platform)
	Check(t, err)
	binary := filepath.Join(t.TempDir(), path.Base(pkg))
	_, err = runGo([]string{"GOOS=" + target.OS, "GOARCH=" + target.Architecture}, "build", "-o", binary, pkg)
	Check(t, err)

	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: target.OS, Architecture: target.Architecture, RootFS: v1.RootFS{Type: "layers"}, Config: config})
	Check(t, err)
	image, err = mutate.AppendLayers(image, layerOf(t, filepath.Dir(binary)))
	Check(t, err)
	digest, err := image.Digest()
	Check(t, err)
	tag, err := name.NewTag(registry + "/landfall-test/" + path.Base(pkg) + ":" + digest.Hex[:16])
	Check(t, err)
	Check(t, remote.Write(tag, image, credentials, remote.WithContext(Context(t))))
	return tag.String()
}

func layerOf(t testing.TB, dir string) v1.Layer {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	Check(t, errors.Join(writer.AddFS(os.DirFS(dir)), writer.Close()))
	layer, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive.Bytes())), nil })
	Check(t, err)
	return layer
}

// FileSize is the size of a file, named without a leading slash, in an image in the registry.
func (*Cluster) FileSize(t testing.TB, reference, file string) int64 {
	t.Helper()
	parsed, err := name.ParseReference(reference)
	Check(t, err)
	target, err := v1.ParsePlatform(platform)
	Check(t, err)
	image, err := remote.Image(parsed, credentials, remote.WithPlatform(*target), remote.WithContext(Context(t)))
	Check(t, err)
	files := mutate.Extract(image)
	defer files.Close()
	for archive := tar.NewReader(files); ; {
		header, err := archive.Next()
		if err != nil {
			t.Fatalf("look for %s in %s: %v", file, reference, err)
		}
		if header.Name == file {
			return header.Size
		}
	}
}

// PushWindowsOnly pushes an index whose one image, an empty one, is for Windows.
func (*Cluster) PushWindowsOnly(t testing.TB) string {
	t.Helper()
	windows := v1.Platform{OS: "windows", Architecture: "amd64", OSVersion: "10.0.20348.1"}
	index := mutate.AppendManifests(empty.Index, mutate.IndexAddendum{Add: empty.Image, Descriptor: v1.Descriptor{Platform: &windows}})
	tag, err := name.NewTag(registry + "/landfall-test/windows-only:1")
	Check(t, err)
	Check(t, remote.WriteIndex(tag, index, credentials, remote.WithContext(Context(t))))
	return tag.String()
}

// Registry is the one that the tests push to.
func Registry() string { return registry }
