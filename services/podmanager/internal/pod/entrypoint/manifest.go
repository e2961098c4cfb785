package entrypoint

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	containerv1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/placement"
)

// read asks for a name's digest with HEAD, which Docker Hub does not count as a pull, and fetches
// only a manifest that it has not seen.
func (r *Registry) read(ctx context.Context, ref name.Reference, auth authn.Authenticator, platform platform) (Image, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	puller, err := remote.NewPuller(remote.WithAuth(auth), remote.WithRetryBackoff(remote.Backoff{Steps: 1}))
	if err != nil {
		return Image{}, err
	}
	// The repository is in the key, because a registry can name any digest that it likes.
	keyOf := func(digest containerv1.Hash) string { return fmt.Sprint(ref.Context().Name(), digest, platform) }
	if head, err := puller.Head(ctx, ref); err == nil {
		if image, ok := r.images.Get(keyOf(head.Digest)); ok {
			return image.(Image), nil
		}
	}
	// Even after a failure: some proxies cannot answer HEAD, and only GET says why it is refused.
	manifest, err := puller.Get(ctx, ref)
	if err != nil {
		return Image{}, err
	}
	image, err := readConfig(manifest, platform)
	if err == nil {
		r.images.Add(keyOf(manifest.Digest), image)
	}
	return image, err
}

func readConfig(manifest *remote.Descriptor, platform platform) (Image, error) {
	image, err := imageFor(manifest, platform)
	if err != nil {
		return Image{}, err
	}
	file, err := image.ConfigFile()
	if err != nil {
		return Image{}, err
	}
	found := Image{Entrypoint: file.Config.Entrypoint, Cmd: file.Config.Cmd}
	if file.OS == string(corev1.Windows) && file.Config.ArgsEscaped { // Linux's images have the flag too, to no effect.
		found = found.unescaped()
	}
	return found, nil
}

func imageFor(manifest *remote.Descriptor, platform platform) (containerv1.Image, error) {
	if !manifest.MediaType.IsIndex() {
		return manifest.Image()
	}
	index, err := manifest.ImageIndex()
	if err != nil {
		return nil, err
	}
	list, err := index.IndexManifest()
	if err != nil {
		return nil, err
	}
	chosen, err := platform.choose(list.Manifests)
	if err != nil {
		return nil, err
	}
	return index.Image(chosen.Digest)
}

// platform is what a pod says of its node. arch is empty if it leaves that open.
type platform struct{ os, arch string }

func platformOf(pod *corev1.Pod) platform {
	os := corev1.Linux
	if placement.IsWindows(&pod.Spec) {
		os = corev1.Windows
	}
	return platform{string(os), placement.Label(&pod.Spec, corev1.LabelArchStable)}
}

// unlabelled is what an image of an index is taken for if it names no platform.
var unlabelled = containerv1.Platform{OS: string(corev1.Linux), Architecture: "amd64"}

// choose takes a pod that leaves its architecture open to run on a node like ours, or else on any that
// the image was built for: a taint or a node pool's label may be all that sends it there.
func (p platform) choose(images []containerv1.Descriptor) (containerv1.Descriptor, error) {
	wanted := []string{p.arch}
	if p.arch == "" {
		wanted = []string{runtime.GOARCH, ""}
	}
	for _, arch := range wanted {
		i := slices.IndexFunc(images, func(image containerv1.Descriptor) bool {
			return cmp.Or(image.Platform, &unlabelled).Satisfies(containerv1.Platform{OS: p.os, Architecture: arch})
		})
		if i >= 0 {
			return images[i], nil
		}
	}
	return containerv1.Descriptor{}, fmt.Errorf("it is not built for %s", containerv1.Platform{OS: p.os, Architecture: p.arch})
}
