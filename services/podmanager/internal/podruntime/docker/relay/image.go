package relay

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// emptyImage is named for no registry. A change to its content needs a new tag.
const emptyImage = "localhost/landfall-empty:1"

// ensureImage loads the image, and does not import it: each load gives the same ID, so a race leaves no second image.
func (r *Relay) ensureImage(ctx context.Context) error {
	if _, err := r.engine.ImageInspect(ctx, emptyImage); !cerrdefs.IsNotFound(err) {
		return err
	}
	archive, err := emptyImageArchive(r.engine.Arch)
	if err != nil {
		return err
	}
	loading, err := r.engine.ImageLoad(ctx, archive)
	if err != nil {
		return fmt.Errorf("load image %s: %w", emptyImage, err)
	}
	defer loading.Close()
	said, _ := io.ReadAll(loading) // It matters only if the image is then missing.
	if _, err := r.engine.ImageInspect(ctx, emptyImage); err != nil {
		return fmt.Errorf("load image %s: %w: %s", emptyImage, err, said)
	}
	return nil
}

func emptyImageArchive(arch string) (*bytes.Buffer, error) {
	var layer, archive bytes.Buffer
	files := tar.NewWriter(&layer)
	if err := errors.Join(files.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: "tmp/", Mode: 0o1777}), files.Close()); err != nil {
		return nil, err
	}
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: arch, RootFS: v1.RootFS{Type: "layers"}})
	if err == nil {
		image, err = mutate.AppendLayers(image, static.NewLayer(layer.Bytes(), types.DockerUncompressedLayer))
	}
	if err != nil {
		return nil, err
	}
	return &archive, tarball.Write(name.MustParseReference(emptyImage), image, &archive)
}
