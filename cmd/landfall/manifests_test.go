//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// yamlBlock matches a fenced block of YAML, and its content.
var yamlBlock = regexp.MustCompile("(?m)^```yaml\n((?s:.*?))^```$")

// TestManifestsInTheManualPassLint lints the YAML blocks of each page together, since one may call another's templates.
func TestManifestsInTheManualPassLint(t *testing.T) {
	t.Parallel()
	const root = "../../"
	top, _ := filepath.Glob(root + "*.md") // the patterns are valid
	pages, _ := filepath.Glob(root + "docs/*/*.md")
	linted := 0
	for _, path := range append(top, pages...) {
		page, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		var manifests []string
		for i, block := range yamlBlock.FindAllStringSubmatch(string(page), -1) {
			if manifest := asManifest(block[1], i, strings.Contains(path, "/write/")); manifest != "" {
				manifests = append(manifests, manifest)
			}
		}
		if len(manifests) == 0 {
			continue
		}
		linted += len(manifests)
		lint := exec.CommandContext(t.Context(), "landfall", "lint", "-")
		lint.Stdin = strings.NewReader(strings.Join(manifests, "---\n"))
		if output, err := lint.CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", strings.TrimPrefix(path, root), err, output)
		}
	}
	if linted == 0 {
		t.Error("found no manifest")
	}
}

// asManifest returns a block that is a manifest, and "" for other YAML, such as the server's config. On the pages
// about writing workflows, it also completes a block that is a spec or a list of templates.
func asManifest(block string, number int, completes bool) string {
	header := fmt.Sprintf("apiVersion: argoproj.io/v1alpha1\nkind: WorkflowTemplate\nmetadata: {name: block-%d}\n", number)
	switch {
	case strings.Contains(block, "apiVersion: argoproj.io/"):
		return block
	case completes && strings.HasPrefix(block, "spec:"):
		return header + block
	case completes && strings.HasPrefix(block, "- name:"):
		return header + "spec:\n  templates:\n  " + strings.ReplaceAll(strings.TrimSpace(block), "\n", "\n  ") + "\n"
	}
	return ""
}
