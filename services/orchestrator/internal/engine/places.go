package engine

import (
	"cmp"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// places is a set of artifact keys and volumes, each with the first node that uses it. A place is a
// path that starts with its kind, and overlaps those above and below it. Keys of all stores are one
// kind, which errs on the side of an overlap.
type places struct {
	whole, above map[string]*node
}

func (p *places) add(place string, user *node) {
	if p.whole == nil {
		p.whole, p.above = map[string]*node{}, map[string]*node{}
	}
	for set := p.whole; place != "."; set, place = p.above, path.Dir(place) {
		if set[place] == nil || user.Sequence < set[place].Sequence {
			set[place] = user
		}
	}
}

// find returns a node that uses a place, or one that overlaps it; nil if there is none.
func (p *places) find(place string) *node {
	user := p.above[place]
	for ; place != "."; place = path.Dir(place) {
		user = cmp.Or(user, p.whole[place])
	}
	return user
}

func newPlace(kind, name string) string { return path.Join(kind, path.Clean("/"+name)) }

func keyPlace(key string) string { return newPlace("the key", key) }

func describePlace(place string) string { return strings.Replace(place, "/", " ", 1) }

func artifactPlaces(artifacts []*landfallv1.Artifact) (all []string) {
	for _, value := range artifacts {
		if artifact, err := parseArtifact(value.Definition); err == nil && artifact.Key() != "" {
			all = append(all, keyPlace(artifact.Key()))
		}
	}
	return all
}

// volumePlaces returns the pod's volumes whose content outlasts it: all, or those that it may write to.
func (p resolvedPod) volumePlaces(writable bool) (all []string) {
	for _, volume := range p.mountedVolumes() {
		mounts := mountsOf(p.template, volume.Name)
		if writable && len(mounts) > 0 && !slices.ContainsFunc(mounts, func(m corev1.VolumeMount) bool { return !m.ReadOnly }) {
			continue
		}
		switch source := volume.VolumeSource; {
		case source.PersistentVolumeClaim != nil:
			all = append(all, newPlace("the claim", source.PersistentVolumeClaim.ClaimName))
		case source.HostPath != nil:
			all = append(all, newPlace("the host's folder", strings.ReplaceAll(source.HostPath.Path, `\`, "/")))
		case outlastsPod(source):
			all = append(all, newPlace("the volume", volume.Name))
		}
	}
	return all
}

func outlastsPod(source corev1.VolumeSource) bool {
	source.EmptyDir, source.Ephemeral, source.Image = nil, nil, nil
	source.Secret, source.ConfigMap, source.Projected, source.DownwardAPI = nil, nil, nil, nil
	return source != corev1.VolumeSource{}
}
