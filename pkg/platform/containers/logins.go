package containers

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	corev1 "k8s.io/api/core/v1"
)

// Logins lists what to try on a repository, as the kubelet does: every login in the pull secrets that matches,
// the most specific of each secret first, or else none at all.
func Logins(secrets []corev1.Secret, repository name.Repository) []authn.Authenticator {
	var matches []authn.Authenticator
	for _, secret := range secrets {
		logins := loginsIn(secret)
		for _, scope := range slices.Backward(slices.Sorted(maps.Keys(logins))) {
			if covers(scope, repository) {
				matches = append(matches, authn.FromConfig(logins[scope]))
			}
		}
	}
	if len(matches) == 0 {
		return []authn.Authenticator{authn.Anonymous}
	}
	return matches
}

// loginsIn gives nothing for a malformed secret, which the kubelet could not use either.
func loginsIn(secret corev1.Secret) map[string]authn.AuthConfig {
	var config struct {
		Auths map[string]authn.AuthConfig `json:"auths"`
	}
	if json.Unmarshal(valueIn(secret, corev1.DockerConfigJsonKey), &config) == nil {
		return config.Auths
	}
	var legacy map[string]authn.AuthConfig
	if json.Unmarshal(valueIn(secret, corev1.DockerConfigKey), &legacy) == nil {
		return legacy
	}
	return nil
}

// valueIn also reads stringData, which a Secret still has if it has never been through an API server.
func valueIn(secret corev1.Secret, key string) []byte {
	if text, ok := secret.StringData[key]; ok {
		return []byte(text)
	}
	return secret.Data[key]
}

// covers matches a login's scope, such as "https://index.docker.io/v1/" or "*.example.com/team".
func covers(scope string, repository name.Repository) bool {
	scope = strings.TrimPrefix(strings.TrimPrefix(scope, "https://"), "http://")
	host, prefix, _ := strings.Cut(strings.TrimSuffix(scope, "/"), "/")
	if host == "docker.io" {
		host = name.DefaultRegistry
	}
	// With dots as separators, a wildcard stands for one label of the host.
	labels := strings.NewReplacer(".", "/")
	if ok, _ := path.Match(labels.Replace(host), labels.Replace(repository.RegistryStr())); !ok {
		return false
	}
	return prefix == "" || prefix == "v1" || prefix == "v2" || strings.HasPrefix(repository.RepositoryStr()+"/", prefix+"/")
}
