// Package manifest reads the files that commands are given, checks them, and sends them to a server.
// Whether a problem is found here or by the server, it is reported at its line in the user's file.
package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/usage"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// stdinName is what problems call the file "-".
const stdinName = "stdin"

// Input is the documents of some files, with the problems that have been found in them so far.
type Input struct {
	Documents []*spec.Document
	// Loading has the problems of reading and decoding the files.
	Loading spec.Problems

	others spec.Problems
}

// Load reads every document of the files. Unless strict, an unknown field is only a warning.
// It passes over tests, which a pattern such as *.yaml names too, unless there is nothing else.
func Load(stdin io.Reader, paths []string, strict bool) *Input {
	load := spec.LoadLenient
	if strict {
		load = spec.Load
	}
	in := &Input{}
	for _, path := range paths {
		if IsTest(path) {
			if !slices.ContainsFunc(paths, func(other string) bool { return !IsTest(other) }) {
				in.Loading = append(in.Loading, spec.Problem{File: path, Message: "this is a test, and no manifest", Fix: "give it to `landfall test`"})
			}
			continue
		}
		var documents []*spec.Document
		name, data, problems := Read(stdin, path)
		if problems == nil {
			documents, problems = load(name, data)
		}
		in.Documents, in.Loading = append(in.Documents, documents...), append(in.Loading, problems...)
	}
	return in
}

// Add records problems that a check has found.
func (in *Input) Add(problems spec.Problems) { in.others = append(in.others, problems...) }

// Keep drops the documents that are not of a kind, with a warning that the command does not take them.
func (in *Input) Keep(kind, command string) {
	in.Documents = slices.DeleteFunc(in.Documents, func(document *spec.Document) bool {
		if document.Kind != kind {
			message := fmt.Sprintf("this %s is ignored: %s takes %ss", document.Kind, command, kind)
			in.Add(ProblemAt(document, spec.Problem{Field: "kind", Message: message, Warning: true}))
		}
		return document.Kind != kind
	})
}

// Require reports the problems, and fails unless all are warnings and some document is of a kind.
func (in *Input) Require(c cli.Console, kind string) error {
	if err := Report(c, in.Problems()); err != nil {
		return err
	}
	if !slices.ContainsFunc(in.Documents, func(document *spec.Document) bool { return document.Kind == kind }) {
		return usage.Errorf("the input has no %s", kind)
	}
	return nil
}

// Problems gives them by file and line. If a field could not be loaded, it leaves out what the
// checks say of that field, which would only be a consequence.
func (in *Input) Problems() spec.Problems {
	type place struct {
		file, field string
		line        int
	}
	unloadable := map[place]bool{}
	for _, p := range in.Loading {
		unloadable[place{p.File, p.Field, p.Line}] = !p.Warning
	}
	problems := slices.Clone(in.Loading)
	for _, p := range in.others {
		if !unloadable[place{p.File, p.Field, p.Line}] {
			problems = append(problems, p)
		}
	}
	slices.SortStableFunc(problems, func(a, b spec.Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return problems
}

// Read gives a file's name for messages, and its content up to one byte past the loader's limit.
func Read(stdin io.Reader, path string) (string, []byte, spec.Problems) {
	name, source := stdinName, stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return path, nil, unreadable(path, err)
		}
		defer file.Close()
		name, source = path, file
	}
	data, err := io.ReadAll(io.LimitReader(source, spec.MaxFileSize+1))
	if err != nil {
		return name, nil, unreadable(name, err)
	}
	return name, data, nil
}

func unreadable(name string, err error) spec.Problems {
	if onPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = onPath.Err
	}
	return spec.Problems{{File: name, Message: err.Error()}}
}

// Expand replaces each directory among the paths by the manifests under it. Tests and an editor's schemas are none.
func Expand(paths []string) (files []string, problems spec.Problems) {
	return expand(paths, func(path string) bool {
		return HasExtension(path) && !IsTest(path) && !strings.HasSuffix(path, ".schema.json")
	})
}

// ExpandTests replaces each directory among the paths by the tests under it.
func ExpandTests(paths []string) (files []string, problems spec.Problems) {
	return expand(paths, IsTest)
}

// IsTest reports whether a file's name is that of a workflow's test.
func IsTest(path string) bool {
	return strings.HasSuffix(path, ".test.yaml") || strings.HasSuffix(path, ".test.yml")
}

func expand(paths []string, wanted func(path string) bool) (files []string, problems spec.Problems) {
	for _, root := range paths {
		if info, err := os.Stat(root); root == "-" || err != nil || !info.IsDir() {
			files = append(files, root)
			continue
		}
		err := fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && wanted(path) {
				files = append(files, filepath.Join(root, path))
			}
			return err
		})
		if err != nil {
			problems = append(problems, spec.Problem{File: root, Message: err.Error()})
		}
	}
	return files, problems
}

// HasExtension reports whether a file's name ends as a manifest's does.
func HasExtension(path string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(path))
}
