package references

import (
	"slices"

	"github.com/landfall-workflows/landfall/pkg/artifact/storekey"
)

// Mentions are keys of Landfall's making that are mentioned by what workflows are made from, such as
// templates. Each has a UUID in it, so namespaces need not be told apart.
type Mentions struct {
	keys map[string]bool
	// lineages has the folders above them as well.
	lineages map[string]bool
}

// NewMentions takes clean keys.
func NewMentions(keys []string) Mentions {
	m := Mentions{keys: map[string]bool{}, lineages: map[string]bool{}}
	for _, key := range keys {
		m.keys[key] = true
		for _, folder := range storekey.Lineage(key[:min(len(key), longestKey+1)]) {
			m.lineages[folder] = true
		}
	}
	return m
}

// Keep reports whether the artifact at a key, a part of it or a folder above it is mentioned.
func (m Mentions) Keep(key string) bool {
	return m.lineages[key] || slices.ContainsFunc(storekey.Lineage(key), func(folder string) bool { return m.keys[folder] })
}
