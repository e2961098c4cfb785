package containers

import (
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
)

func TestLoginCoversOnlyItsOwnScope(t *testing.T) {
	for _, c := range []struct {
		scope, repository string
		want              bool
	}{
		{"https://index.docker.io/v1/", "alpine", true},
		{"docker.io", "team/app", true},
		{"*.example.com", "eu.example.com/app", true},
		{"*.example.com", "a.b.example.com/app", false},
		{"example.com", "example.com:5000/app", false},
		{"example.com/team", "example.com/team/app", true},
		{"example.com/team", "example.com/teammate/app", false},
	} {
		repository, err := name.NewRepository(c.repository)
		if err != nil || covers(c.scope, repository) != c.want {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
