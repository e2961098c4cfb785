package main

import (
	"archive/tar"
	"bytes"
	"io"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/landfall-workflows/landfall/pkg/platform/trust"
)

// user is numeric, since the kubelet cannot check `runAsNonRoot` against a name.
const user = "65532:65532"

// entry is a file, or a directory if its path ends in a slash.
type entry struct {
	path string
	mode int64
	data []byte
}

// assemble makes an image that depends on its arguments alone: it holds no time and nothing of this machine.
func assemble(platform v1.Platform, programs ...entry) (v1.Image, error) {
	base, err := newLayer(nil,
		entry{path: "etc/", mode: 0o755},
		entry{path: "etc/ssl/", mode: 0o755},
		entry{path: "etc/ssl/certs/", mode: 0o755},
		entry{path: "etc/ssl/certs/ca-certificates.crt", mode: 0o644, data: trust.PublicRoots()},
		entry{path: "tmp/", mode: 0o1777},
	)
	if err != nil {
		return nil, err
	}
	top, err := newLayer(nil, programs...)
	if err != nil {
		return nil, err
	}
	image, err := newImage(platform, v1.Config{Entrypoint: []string{"/" + programs[0].path}, User: user})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(image, base, top)
}

func newImage(platform v1.Platform, config v1.Config) (v1.Image, error) {
	return mutate.ConfigFile(
		mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON),
		&v1.ConfigFile{
			OS:           platform.OS,
			OSVersion:    platform.OSVersion,
			OSFeatures:   platform.OSFeatures,
			Architecture: platform.Architecture,
			RootFS:       v1.RootFS{Type: "layers"},
			Config:       config,
		})
}

// newLayer passes each header through adapt, unless that is nil.
func newLayer(adapt func(*tar.Header), entries ...entry) (v1.Layer, error) {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	for _, e := range entries {
		header := &tar.Header{Typeflag: tar.TypeReg, Name: e.path, Mode: e.mode, Size: int64(len(e.data))}
		if strings.HasSuffix(e.path, "/") {
			header.Typeflag = tar.TypeDir
		}
		if adapt != nil {
			adapt(header)
		}
		if err := writer.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := writer.Write(e.data); err != nil {
			return nil, err
		}
	}
	if err := writer.Close(); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive.Bytes())), nil }
	return tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
}
