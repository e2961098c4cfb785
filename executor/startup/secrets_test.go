package startup

import (
	"slices"
	"testing"
)

func TestSecretsAreFoundOnceEachAtAnyDepth(t *testing.T) {
	got, err := SecretsIn([]byte(`{"name": "no secret", "http": {
		"headers": [{"name": "A", "valueFrom": {"secretKeyRef": {"name": "b", "key": "k", "optional": true}}}],
		"auth": {"passwordSecret": {"name": "b", "key": "k"}, "usernameSecret": {"name": "a", "key": "k", "optional": true}, "emptySecret": {"key": ""}}}}`))
	if want := []SecretRef{{"a", "k", true}, {"b", "k", false}}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %+v (%v), want %+v", got, err, want)
	}
}
