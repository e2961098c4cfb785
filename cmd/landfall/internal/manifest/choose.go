package manifest

import (
	"bytes"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/landfall-workflows/landfall/pkg/language/definition"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// LoadTree reads each file once. It also says which files were named, and not just found in a directory.
func LoadTree(stdin io.Reader, paths []string, strict bool) (_ *Input, named map[string]bool) {
	var files []string
	var unreadable spec.Problems
	named, seen := map[string]bool{stdinName: true}, map[string]string{}
	for _, root := range paths {
		found, problems := Expand([]string{root})
		unreadable = append(unreadable, problems...)
		for _, file := range found {
			if file != root && (isHidden(root, file) || !isManifest(file)) {
				continue
			}
			whole, _ := filepath.Abs(file) // Reading reports what is wrong.
			if seen[whole] == "" {
				seen[whole], files = file, append(files, file)
			}
			named[seen[whole]] = named[seen[whole]] || file == root
		}
	}
	in := Load(stdin, files, strict)
	in.Add(unreadable)
	return in, named
}

// manifestStart also matches a manifest that lacks its apiVersion, so that it is reported and not left out.
var manifestStart = regexp.MustCompile(`apiVersion|(?m:^)kind: *["']?(\w*Workflow|Secret|ConfigMap)`)

// ExpandManifests is [Expand], less the files in directories that are no manifests. Broken YAML may be one.
func ExpandManifests(paths []string) (files []string, problems spec.Problems) {
	files, problems = Expand(paths)
	return slices.DeleteFunc(files, func(file string) bool {
		return !slices.Contains(paths, file) && !isManifest(file) && !isBrokenYAML(file)
	}), problems
}

func isBrokenYAML(file string) bool {
	_, data, _ := Read(nil, file) // isManifest has read it.
	return filepath.Ext(file) != ".json" && yaml.Unmarshal(data, &yaml.Node{}) != nil
}

func isHidden(root, file string) bool {
	below, _ := filepath.Rel(root, file) // It was found there.
	return strings.Contains("/"+filepath.ToSlash(below), "/.")
}

// isManifest passes over what else a project's directory holds, such as settings, parameters and data.
func isManifest(file string) bool {
	_, data, problems := Read(nil, file)
	text := bytes.ReplaceAll(data, []byte{0}, nil) // It may be UTF-16.
	return problems != nil || manifestStart.Match(text)
}

// choose finds the one document to run. A file that was named comes before those in directories, and then
// a Workflow before a CronWorkflow, and that before a stored template.
func choose(documents []*spec.Document, named map[string]bool, options BundleOptions) (*spec.Document, spec.Problems) {
	if options.Name != "" {
		documents = where(documents, func(d *spec.Document) bool { return hasName(d, options.Name) })
	}
	inNamed := where(documents, func(d *spec.Document) bool { return named[d.File] })
	var candidates []*spec.Document
	for _, among := range [][]*spec.Document{inNamed, documents} {
		for _, found := range [][]*spec.Document{
			where(among, func(d *spec.Document) bool { return d.Kind == spec.KindWorkflow }),
			where(among, func(d *spec.Document) bool { return d.CronWorkflow != nil }),
			outermost(where(among, func(d *spec.Document) bool { return canStart(d, options.Submit.GetEntrypoint()) })),
		} {
			if len(candidates) == 0 {
				candidates = found
			}
		}
	}
	if len(candidates) == 0 { // The check of this one will say that it has no entrypoint.
		candidates = where(slices.Concat(inNamed, documents), IsTemplate)
		candidates = candidates[:min(len(candidates), 1)]
	}
	if len(candidates) == 0 {
		return nil, nil
	}
	var problems spec.Problems
	for _, other := range candidates[1:] {
		problem := spec.Problem{Field: "kind", Message: fmt.Sprintf("%s takes one %s, and this is another", options.Command, other.Kind), Fix: "run each by itself"}
		if !named[other.File] {
			problem.Fix = "name the file of the one to run, beside the directory"
		}
		problems = append(problems, ProblemAt(other, problem)...)
	}
	return candidates[0], problems
}

func hasName(d *spec.Document, name string) bool {
	if d.CronWorkflow != nil {
		return d.CronWorkflow.Name == name
	}
	return d.Workflow != nil && slices.Contains([]string{d.Workflow.Name, d.Workflow.GenerateName, strings.TrimSuffix(d.Workflow.GenerateName, "-")}, name)
}

func where(documents []*spec.Document, keep func(*spec.Document) bool) []*spec.Document {
	return slices.DeleteFunc(slices.Clone(documents), func(d *spec.Document) bool { return !keep(d) })
}

// canStart reports whether a document is a stored template with an entrypoint, or with the one that was asked for.
func canStart(d *spec.Document, entrypoint string) bool {
	if !IsTemplate(d) {
		return false
	}
	if entrypoint == "" {
		return d.Workflow.Spec.Entrypoint != ""
	}
	return slices.ContainsFunc(d.Workflow.Spec.Templates, func(t spec.Template) bool { return t.Name == entrypoint })
}

// outermost leaves out the stored templates that another of them calls, unless that is all of them.
func outermost(templates []*spec.Document) []*spec.Document {
	called := map[string]bool{}
	for _, d := range templates {
		for _, template := range d.Workflow.Spec.Templates {
			for step := range template.Calls() {
				if ref := step.TemplateRef; ref != nil && ref.Name != d.Workflow.Name {
					called[ref.Name] = true
				}
			}
		}
	}
	uncalled := where(templates, func(d *spec.Document) bool { return !called[d.Workflow.Name] })
	if len(uncalled) == 0 {
		return templates
	}
	return uncalled
}

// asWorkflow gives a copy of a document that holds the workflow which `submit --from` would start from it.
func asWorkflow(document *spec.Document) *spec.Document {
	d := *document
	switch {
	case d.CronWorkflow != nil:
		d.Workflow = d.CronWorkflow.Workflow()
		d.Workflow.OwnerReferences = nil
		d.Workflow.Annotations[spec.AnnotationScheduledTime] = time.Now().UTC().Format(time.RFC3339)
	case IsTemplate(document):
		d.Workflow = definition.RefTo(document.Workflow).Workflow()
		d.Workflow.Namespace = document.Workflow.Namespace
	}
	return &d
}
