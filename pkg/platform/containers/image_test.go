package containers

import (
	"testing"

	"github.com/moby/moby/api/types/image"
	corev1 "k8s.io/api/core/v1"
)

func TestOnlyAlwaysAsksAgainAndNeverForAnImageThatWasBuiltHere(t *testing.T) {
	const id = "sha256:0123456789abcdef"
	pushed := []string{"example.com/app@sha256:1"}
	for _, c := range []struct {
		name   string
		policy corev1.PullPolicy
		found  image.InspectResponse
		want   bool
	}{
		{"app:latest", "", image.InspectResponse{RepoDigests: pushed}, false},
		{"app", corev1.PullAlways, image.InspectResponse{RepoDigests: pushed}, true},
		{"app", corev1.PullAlways, image.InspectResponse{}, false},
		{"app", corev1.PullAlways, image.InspectResponse{RepoDigests: []string{"localhost/app@sha256:1"}}, false},
		{"app", corev1.PullAlways, image.InspectResponse{RepoDigests: pushed, Identity: &image.Identity{Build: make([]image.BuildIdentity, 1)}}, false},
		{pushed[0], corev1.PullAlways, image.InspectResponse{RepoDigests: pushed}, false},
		{"0123456789ab", corev1.PullAlways, image.InspectResponse{RepoDigests: pushed}, false},
	} {
		c.found.ID = id
		if got := new(Engine).imageFrom(c.found).MayBeStale(c.name, c.policy); got != c.want {
			t.Errorf("%s with %q and %+v: got %v", c.name, c.policy, c.found, got)
		}
	}
}
