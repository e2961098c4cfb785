package entrypoint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
)

// Hosts says how registries are reached.
type Hosts struct {
	// Mirrors maps a registry's host, or "*" for every registry, to the mirrors that are tried before it. A mirror is HOST or HOST/PATH.
	Mirrors map[string][]string `json:"mirrors,omitempty"`
	// Insecure lists the hosts that may be reached over plain HTTP.
	Insecure []string `json:"insecure,omitempty"`
}

func (h Hosts) validate() error {
	for _, mirrors := range h.Mirrors {
		for _, mirror := range mirrors {
			repository, err := h.repositoryAt(mirror, "image")
			if err == nil {
				_, err = name.NewRepository(repository.Name())
			}
			if err != nil || strings.Contains(mirror, "//") {
				return fmt.Errorf("registry mirror %q must be HOST, HOST:PORT or either with /PATH, and have no scheme", mirror)
			}
		}
	}
	return nil
}

// sources lists where an image may be had: its mirrors, and then its own registry.
func (h Hosts) sources(ref name.Reference) []name.Reference {
	origin := ref.Context().RegistryStr()
	places := h.Mirrors[origin]
	if origin == name.DefaultRegistry {
		places = slices.Concat(h.Mirrors["docker.io"], places)
	}
	var sources []name.Reference
	for _, place := range slices.Concat(places, h.Mirrors["*"], []string{origin}) {
		repository, err := h.repositoryAt(place, ref.Context().RepositoryStr())
		if err != nil {
			continue // validate and ParseReference have checked every host.
		}
		if digest, ok := ref.(name.Digest); ok {
			sources = append(sources, repository.Digest(digest.DigestStr()))
		} else {
			sources = append(sources, repository.Tag(ref.Identifier()))
		}
	}
	return sources
}

// repositoryAt allows for a path, under which Harbor, Artifactory and the clouds keep each registry that they mirror.
func (h Hosts) repositoryAt(place, repository string) (name.Repository, error) {
	host, path, _ := strings.Cut(place, "/")
	options := []name.Option{name.StrictValidation}
	if slices.Contains(h.Insecure, host) {
		options = append(options, name.Insecure)
	}
	registry, err := name.NewRegistry(host, options...)
	return registry.Repo(path, repository), err
}
