// Package references finds the keys of Landfall's own store that a workflow or a memoized result refers
// to, and decides how long what a step stores there is to live. It does no I/O.
//
// A reference to a key keeps the files below it, and the artifact that it is a part of. A false match
// only keeps a file for longer, so anything that may be a reference counts as one.
package references

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"

	"github.com/landfall-workflows/landfall/pkg/artifact/storekey"
	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

const (
	// longestKey fits a database's index, and is more than any bucket allows.
	longestKey = 1500
	// longestValue is the size above which an output parameter is data, and not searched for keys.
	longestValue = 4 << 10
)

// keyFields begin an artifact's location as JSON, if it is in Landfall's own store or has only a key.
var keyFields = []string{`"landfall":{"key":`, `"s3":{"key":`, `"gcs":{"key":`, `"azure":{"blob":`}

// Set holds clean keys. Each says whether artifactGC ends the reference when its workflow ends.
type Set map[string]bool

func (s Set) add(keys ...string) {
	for _, key := range keys {
		key, ok := storekey.Clean(key)
		for len(key) > longestKey {
			key = key[:max(strings.LastIndexByte(key[:longestKey], '/'), 0)]
		}
		if _, known := s[key]; ok && !known {
			s[key] = false
		}
	}
}

// Join adds the keys of a set that knows nothing of artifactGC.
func (s Set) Join(other Set) {
	for key := range other {
		s.add(key)
	}
}

// InText returns the keys that any text mentions.
func InText(text string) Set {
	s := Set{}
	s.add(storekey.Mentioned(text)...)
	return s
}

// InDefinition returns the keys that a run may come to use. The documents are its definition as JSON.
func InDefinition(uid string, parameters []spec.Parameter, documents ...[]byte) Set {
	values := expression.Strings{}
	for _, parameter := range parameters {
		if value := cmp.Or(parameter.Value, parameter.Default); value != nil {
			values[parameter.Name] = string(*value)
		}
	}
	s, scope := Set{}, expression.Limited{Scope: expression.Vars{"workflow": expression.Vars{"parameters": values}}, Evaluator: quickOnly{}}
	for _, document := range documents {
		text := string(document)
		s.add(storekey.Mentioned(text)...)
		for _, key := range locatedKeys(text) {
			if key, err := expression.Substitute(key, scope); err == nil && key != "" {
				s.add(key)
			}
		}
	}
	delete(s, uid) // Every manifest has that, and most runs store nothing.
	return s
}

// quickOnly declines the expressions that could take long. The key that one gives is found when a step is bound to it.
type quickOnly struct{}

func (quickOnly) Evaluate(job expression.Job) (expression.Result, error) {
	if job.Quick {
		return job.Run(), nil
	}
	return expression.Result{}, errors.ErrUnsupported
}

// InOutputs returns the keys that a step's outputs refer to.
func InOutputs(outputs *landfallv1.Values) Set {
	s := Set{}
	s.addArtifacts(outputs.GetArtifacts())
	s.addParameters(outputs)
	return s
}

// InMemo is InOutputs for outputs as they are memoized.
func InMemo(document string) Set {
	outputs := &landfallv1.Values{}
	if protojson.Unmarshal([]byte(document), outputs) != nil {
		return InText(document)
	}
	return InOutputs(outputs)
}

func (s Set) addArtifacts(artifacts []*landfallv1.Artifact) {
	for _, artifact := range artifacts {
		s.add(locatedKeys(artifact.GetDefinition())...)
	}
}

func (s Set) addParameters(outputs *landfallv1.Values) {
	texts := []string{outputs.GetResult()}
	for _, parameter := range outputs.GetParameters() {
		texts = append(texts, parameter.Value)
	}
	for _, text := range texts {
		if len(text) <= longestValue {
			s.add(storekey.Mentioned(text)...)
		}
	}
}

// locatedKeys returns the keys of the artifacts at any depth of a document that encoding/json has written.
func locatedKeys(document string) (keys []string) {
	for _, field := range keyFields {
		for _, rest, found := strings.Cut(document, field); found; _, rest, found = strings.Cut(rest, field) {
			var key string
			if json.NewDecoder(strings.NewReader(rest)).Decode(&key) == nil && key != "" {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// Mentions are the keys, chosen by Landfall, that appear in templates and the other sources of
// workflows. Each has a UUID in it, so namespaces need not be told apart.
type Mentions struct {
	keys map[string]bool
	// lineages has the directories above them as well.
	lineages map[string]bool
}

// NewMentions takes clean keys.
func NewMentions(keys []string) Mentions {
	m := Mentions{keys: map[string]bool{}, lineages: map[string]bool{}}
	for _, key := range keys {
		m.keys[key] = true
		for _, dir := range storekey.Lineage(key[:min(len(key), longestKey+1)]) {
			m.lineages[dir] = true
		}
	}
	return m
}

// Keep reports whether the artifact at a key, a part of it or a directory above it is mentioned.
func (m Mentions) Keep(key string) bool {
	return m.lineages[key] || slices.ContainsFunc(storekey.Lineage(key), func(dir string) bool { return m.keys[dir] })
}
