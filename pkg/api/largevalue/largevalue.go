// Package largevalue owns how a large parameter, result or raw artifact is held, stored and sent
// once, however many nodes have it: a message gives a key in its place, and the text stands beside it.
package largevalue

import (
	"crypto/sha256"
	"encoding/base64"
	"iter"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// MinSize is the size from which a value is large.
const MinSize = 2 << 10

// Field is one text of a Values message, with the place for its key.
type Field struct {
	Text *string
	key  **string
}

// Large reports whether the field holds a large text.
func (f Field) Large() bool { return len(*f.Text) >= MinSize }

// Key is empty unless the field's text stands elsewhere.
func (f Field) Key() string {
	if *f.key == nil {
		return ""
	}
	return **f.key
}

// Set gives the field its text.
func (f Field) Set(text string) { *f.Text, *f.key = text, nil }

// SetKey replaces the field's text by a key.
func (f Field) SetKey(key string) { *f.Text, *f.key = "", &key }

// Fields yields the texts of some messages, any of which may be nil.
func Fields(all ...*landfallv1.Values) iter.Seq[Field] {
	return func(yield func(Field) bool) {
		for _, values := range all {
			for _, parameter := range values.GetParameters() {
				if !yield(Field{&parameter.Value, &parameter.ValueKey}) {
					return
				}
			}
			for _, artifact := range values.GetArtifacts() {
				if !yield(Field{&artifact.Definition, &artifact.DefinitionKey}) {
					return
				}
			}
			if values != nil && values.Result != nil && !yield(Field{values.Result, &values.ResultKey}) {
				return
			}
		}
	}
}

// Of yields the texts of a node's inputs and outputs.
func Of(node *landfallv1.Node) iter.Seq[Field] { return Fields(node.GetInputs(), node.GetOutputs()) }

// Key names a text by its content.
func Key(text string) string {
	digest := sha256.Sum256([]byte(text))
	return base64.RawURLEncoding.EncodeToString(digest[:])
}

// Texts are large values by their keys.
type Texts map[string]string

// Add takes in the texts that it lacks, so that one copy of each serves all pages of a workflow.
func (t Texts) Add(more map[string]string) {
	for key, text := range more {
		if _, known := t[key]; !known {
			t[key] = text
		}
	}
}

// Fill gives the fields that have keys their texts.
func (t Texts) Fill(fields iter.Seq[Field]) {
	for field := range fields {
		if key := field.Key(); key != "" {
			field.Set(t[key])
		}
	}
}

// Set holds one copy of each large text. The zero Set is empty.
type Set struct {
	texts map[string]string
	size  int
}

// Hold makes the fields with large texts share the set's copies.
func (s *Set) Hold(fields iter.Seq[Field]) {
	for field := range fields {
		if !field.Large() {
			continue
		}
		if held, known := s.texts[*field.Text]; known {
			*field.Text = held
			continue
		}
		if s.texts == nil {
			s.texts = map[string]string{}
		}
		s.texts[*field.Text] = *field.Text
		s.size += len(*field.Text)
	}
}

// Size is how many bytes the set's texts take.
func (s *Set) Size() int { return s.size }
