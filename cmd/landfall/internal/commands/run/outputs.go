package run

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/pkg/argo/nodeselector"
	"github.com/landfall-workflows/landfall/pkg/artifact/archive"
	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// output is a file or directory that --output-dir gets.
type output struct {
	spec.Artifact

	// path is below that directory.
	path string
}

// findOutputs gives the workflow's own outputs as NAME, and the output artifacts of each step as STEP/NAME.
// A parameter is given as a raw artifact.
func findOutputs(run *client.Run) (outputs []output, err error) {
	taken, steps := map[string]bool{}, map[string]bool{}
	add := func(dir, name string, artifact spec.Artifact) {
		if path := filepath.Join(dir, fileName(name)); !taken[path] {
			artifact.Name, taken[path] = name, true
			outputs = append(outputs, output{artifact, path})
		}
	}
	addArtifacts := func(dir string, values *landfallv1.Values) {
		for _, value := range values.GetArtifacts() {
			var artifact spec.Artifact
			if failure := json.Unmarshal([]byte(value.GetDefinition()), &artifact); failure != nil {
				err = fmt.Errorf("artifact %q: %w", value.GetName(), failure)
			}
			add(dir, value.GetName(), artifact)
		}
	}
	name := run.Workflow.GetName()
	for _, own := range []*landfallv1.Values{run.Nodes[name].GetOutputs(), run.Outputs} {
		addArtifacts("", own)
		for _, parameter := range own.GetParameters() {
			add("", parameter.GetName(), spec.Artifact{ArtifactLocation: spec.ArtifactLocation{Raw: &spec.RawArtifact{Data: parameter.GetValue()}}})
		}
	}
	for _, node := range slices.Backward(run.Nodes.InOrder()) { // Only a step's last try counts.
		if node.GetType() != landfallv1.NodeType_NODE_TYPE_POD {
			continue
		}
		dir := ""
		for _, step := range stepDirs(run, node) {
			for dir = filepath.Join(dir, step); taken[dir]; {
				dir += ".step"
			}
		}
		if !steps[dir] {
			steps[dir] = true
			addArtifacts(dir, node.GetOutputs())
		}
	}
	slices.SortFunc(outputs, func(a, b output) int { return strings.Compare(a.path, b.path) })
	return outputs, err
}

// stepDirs gives a name for each step around a node and for its own, and after a loop's the item's index.
func stepDirs(run *client.Run, node *landfallv1.Node) (dirs []string) {
	for _, step := range nodeselector.PathOf(run.Workflow.GetName(), node)[1:] {
		dirs = append(dirs, fileName(step.Name))
		if len(step.Which) > 0 && strings.Contains(step.Which[0], ":") {
			index, _, _ := strings.Cut(step.Which[0], ":")
			dirs = append(dirs, fileName(index))
		}
	}
	return dirs
}

// fileName keeps what a workflow chose from leading out of the user's directory.
func fileName(name string) string {
	name = strings.Map(func(r rune) rune {
		if r == '/' || r == '\\' || unicode.IsControl(r) {
			return '_'
		}
		return r
	}, name)
	if !filepath.IsLocal(name) || name == "." {
		return "_"
	}
	return name
}

// saveOutputs unpacks a run's outputs into a directory. It replaces files, and removes none.
func saveOutputs(ctx context.Context, s cli.Session, run *client.Run, dir string) error {
	outputs, err := findOutputs(run)
	if err != nil {
		return err
	}
	if len(outputs) == 0 {
		fmt.Fprintln(s.Notices, "The workflow has no outputs for --output-dir.")
	}
	collected := map[string]bool{}
	for _, o := range outputs {
		if o.ArtifactGC != nil && o.ArtifactGC.Strategy == spec.OnWorkflowCompletion {
			collected[o.Key()] = true
		}
	}
	return cli.Each(outputs, func(o output) error {
		target := filepath.Join(dir, o.path)
		if o.Raw == nil && collected[o.Key()] {
			fmt.Fprintf(s.Notices, "warning: %s is not saved, since artifactGC deletes it when the workflow ends\n", render.Clean(target))
			return nil
		}
		if err := o.save(ctx, s, run, target); err != nil {
			return fmt.Errorf("save %s: %w", target, err)
		}
		fmt.Fprintln(s.Notices, "Saved", render.Clean(target))
		return nil
	})
}

func (o output) save(ctx context.Context, s cli.Session, run *client.Run, target string) error {
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return err
	}
	temp, err := os.MkdirTemp(filepath.Dir(target), ".landfall-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(temp)
	content := filepath.Join(temp, "stored")
	if o.Raw != nil {
		err = os.WriteFile(content, []byte(o.Raw.Data), 0o644)
	} else {
		err = s.Client.ReadArtifact(ctx, run, o.ArtifactLocation, func(files *client.ArtifactReader) error { return files.Save(content) })
	}
	if err == nil && o.Raw == nil {
		content, err = unpack(content, o.Archive, filepath.Join(temp, "unpacked"))
	}
	if err != nil {
		return err
	}
	if isDir(target) && !isDir(content) {
		return errors.New("the output is a file, and a directory of that name is in its way")
	}
	return archive.Merge(content, target)
}

func isDir(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

// unpack gives the path of a stored artifact's content, as a step would get it.
func unpack(stored string, packing *spec.Archive, dir string) (string, error) {
	switch info, err := os.Stat(stored); {
	case err != nil || info.IsDir() || packing != nil && packing.None != nil:
		return stored, err
	case packing != nil && packing.Zip != nil:
		return archive.Unzip(stored, dir)
	}
	file, err := os.Open(stored)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content := archive.NewReader(file)
	if isTar, err := archive.IsTar(content); !isTar {
		return stored, err
	}
	return archive.Untar(content, dir)
}
