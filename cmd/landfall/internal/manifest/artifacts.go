package manifest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/pkg/artifact/archive"
	"github.com/landfall-workflows/landfall/pkg/language/definition"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// LocalArtifact is a file or directory of this machine that is given to a workflow as an input artifact.
type LocalArtifact struct {
	Name, Path string

	isDir bool
	// stored is in the workflow's arguments. Its key is only a stand-in until the upload.
	stored *spec.StoredArtifact
}

// bindArtifacts makes each NAME=PATH an argument of a workflow.
func bindArtifacts(workflow *spec.Workflow, stored []*spec.Workflow, options BundleOptions) (bound []LocalArtifact, problems spec.Problems) {
	declared := inputArtifacts(workflow, stored, options.Submit.GetEntrypoint())
	arguments := &workflow.Spec.Arguments
	for _, pair := range options.Artifacts {
		local, err := parseArtifact(pair, declared)
		if err != nil {
			problems = append(problems, spec.Problem{File: "--artifact " + pair, Message: err.Error()})
			continue
		}
		argument := spec.Artifact{Name: local.Name, ArtifactLocation: spec.ArtifactLocation{Stored: local.stored}}
		if local.isDir {
			argument.Archive = &spec.Archive{Tar: &spec.TarArchive{}}
		}
		arguments.Artifacts = append(slices.DeleteFunc(slices.Clone(arguments.Artifacts), func(a spec.Artifact) bool { return a.Name == local.Name }), argument)
		bound = append(slices.DeleteFunc(bound, func(a LocalArtifact) bool { return a.Name == local.Name }), local)
	}
	return bound, problems
}

// inputArtifacts gives the artifacts that a workflow can be given: its arguments, and its entrypoint's inputs.
func inputArtifacts(workflow *spec.Workflow, stored []*spec.Workflow, entrypoint string) (declared []spec.Artifact) {
	specs := []*spec.WorkflowSpec{&workflow.Spec}
	for _, other := range stored {
		if ref := workflow.Spec.WorkflowTemplateRef; ref != nil && *ref == definition.RefTo(other) {
			specs = append(specs, &other.Spec)
		}
	}
	for _, s := range specs {
		entrypoint = cmp.Or(entrypoint, s.Entrypoint)
		declared = append(declared, s.Arguments.Artifacts...)
		for _, template := range s.Templates {
			if template.Name == entrypoint {
				declared = append(declared, template.Inputs.Artifacts...)
			}
		}
	}
	return declared
}

func parseArtifact(pair string, declared []spec.Artifact) (local LocalArtifact, err error) {
	if local.Name, local.Path, _ = strings.Cut(pair, "="); local.Name == "" || local.Path == "" {
		return local, errors.New("want NAME=PATH")
	}
	var names []string
	takesTar := true
	for _, artifact := range declared {
		names = append(names, artifact.Name)
		takesTar = takesTar && (artifact.Name != local.Name || artifact.Archive == nil || artifact.Archive.Tar != nil)
	}
	slices.Sort(names)
	names = slices.Compact(names)
	info, err := os.Stat(local.Path)
	switch {
	case len(names) == 0:
		return local, errors.New("the workflow takes no artifact: declare one among its entrypoint's inputs")
	case !slices.Contains(names, local.Name):
		advice := cmp.Or(spec.Suggest(local.Name, slices.Values(names)), "it takes "+strings.Join(names, ", "))
		return local, fmt.Errorf("the workflow takes no artifact %q: %s", local.Name, advice)
	case err != nil:
		return local, errors.Unwrap(err)
	case info.IsDir() && !takesTar:
		return local, errors.New("this is a directory, and the input's `archive` asks for a file")
	}
	local.isDir, local.stored = info.IsDir(), &spec.StoredArtifact{Key: "local/" + local.Name}
	return local, nil
}

// UploadArtifacts stores the local artifacts, and gives the workflow their keys.
func (b *Bundle) UploadArtifacts(ctx context.Context, s cli.Session) error {
	for _, local := range b.Artifacts {
		content, err := local.open()
		if err == nil {
			local.stored.Key, err = s.Client.UploadArtifact(ctx, b.Workflow.Workflow.Namespace, local.fileName(), content)
			err = errors.Join(err, content.Close())
		}
		if err != nil {
			return fmt.Errorf("--artifact %s=%s: %w", local.Name, local.Path, err)
		}
	}
	return nil
}

func (a LocalArtifact) fileName() string {
	if a.isDir {
		return a.Name + ".tgz"
	}
	return strings.ToValidUTF8(filepath.Base(a.Path), "_")
}

// open gives a file as it is, as a store would have it, and packs a directory.
func (a LocalArtifact) open() (io.ReadCloser, error) {
	if !a.isDir {
		return os.Open(a.Path)
	}
	const fastest = 1
	packed, w := io.Pipe()
	go func() { w.CloseWithError(archive.Tar(w, a.Path, fastest)) }()
	return packed, nil
}
