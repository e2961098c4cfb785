// Package docs_test checks that what the manual refers to exists, and that the pages which the code refers to do.
package docs_test

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

var root = os.DirFS("..")

// repository holds the text of the files that refer to others or are referred to, by their paths.
type repository struct {
	pages   map[string]page
	sources map[string]string
}

// page is what a Markdown file defines and refers to.
type page struct {
	anchors []string
	links   []string
	code    []string // spans, and the lines of blocks
}

var readRepository = sync.OnceValues(func() (repository, error) {
	repo := repository{map[string]page{}, map[string]string{}}
	return repo, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", ".tools", "bin", "dist"}, name):
			return fs.SkipDir
		case entry.IsDir() || !slices.Contains([]string{".md", ".go", ".proto", ".yaml", ".tpl", ".txt", ".js"}, path.Ext(name)):
			return nil
		}
		content, err := fs.ReadFile(root, name)
		if path.Ext(name) == ".md" {
			repo.pages[name] = parsePage(content)
		} else {
			repo.sources[name] = string(content)
		}
		return err
	})
})

func load(t *testing.T) repository {
	t.Helper()
	repo, err := readRepository()
	if err != nil || len(repo.pages["README.md"].links) == 0 {
		t.Fatalf("found no README with links (%v)", err)
	}
	return repo
}

func parsePage(source []byte) (p page) {
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // it returns no error
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Heading:
			p.addAnchor(plainText(node, source))
		case *ast.Link:
			p.links = append(p.links, string(node.Destination))
		case *ast.Image:
			p.links = append(p.links, string(node.Destination))
		case *ast.CodeSpan:
			p.code = append(p.code, plainText(node, source))
		case *ast.FencedCodeBlock:
			p.code = slices.AppendSeq(p.code, strings.Lines(string(node.Lines().Value(source))))
		}
		return ast.WalkContinue, nil
	})
	return p
}

func plainText(node ast.Node, source []byte) string {
	if leaf, ok := node.(*ast.Text); ok {
		return string(leaf.Value(source))
	}
	var all strings.Builder
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		all.WriteString(plainText(child, source))
	}
	return all.String()
}

var punctuation = regexp.MustCompile(`[^\pL\pN _-]`)

// addAnchor follows GitHub, whose rules are not goldmark's.
func (p *page) addAnchor(heading string) {
	base := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
	anchor := base
	for n := 1; slices.Contains(p.anchors, anchor); n++ {
		anchor = base + "-" + strconv.Itoa(n)
	}
	p.anchors = append(p.anchors, anchor)
}

func (r repository) checkTarget(t *testing.T, from, file, anchor string) {
	t.Helper()
	if _, err := fs.Stat(root, file); err != nil {
		t.Errorf("%s: there is no %s", from, file)
	} else if anchor != "" && !slices.Contains(r.pages[file].anchors, anchor) {
		t.Errorf("%s: %s has no heading #%s", from, file, anchor)
	}
}

// linkTarget resolves a link of a page. A link to another site is not local.
func linkTarget(from, link string) (file, anchor string, local bool) {
	file, anchor, _ = strings.Cut(link, "#")
	if file == "" {
		return from, anchor, true
	}
	return path.Join(path.Dir(from), file), anchor, !strings.Contains(file, ":")
}

func TestLinksLeadSomewhere(t *testing.T) {
	repo := load(t)
	for _, name := range slices.Sorted(maps.Keys(repo.pages)) {
		for _, link := range repo.pages[name].links {
			if file, anchor, local := linkTarget(name, link); local {
				repo.checkTarget(t, name, file, anchor)
			}
		}
	}
}

func TestIndexListsEveryPage(t *testing.T) {
	const index = "docs/README.md"
	repo := load(t)
	listed := map[string]bool{index: true}
	for _, link := range repo.pages[index].links {
		file, _, _ := linkTarget(index, link)
		listed[file] = true
	}
	for name := range repo.pages {
		if strings.HasPrefix(name, "docs/") && !listed[name] {
			t.Errorf("%s has no link to %s", index, name)
		}
	}
}

// mention leaves out a path that is the end of another project's URL.
var mention = regexp.MustCompile(`(?:^|[^\w/]|\.\./)(docs/[\w/-]+\.md)(?:#([\w-]+))?`)

func TestPagesThatTheCodeMentionsExist(t *testing.T) {
	repo := load(t)
	for _, name := range slices.Sorted(maps.Keys(repo.sources)) {
		if !strings.Contains(repo.sources[name], "docs/") {
			continue // for speed
		}
		for _, match := range mention.FindAllStringSubmatch(repo.sources[name], -1) {
			repo.checkTarget(t, name, match[1], match[2])
		}
	}
}

// currentPages leaves out the changelog, which also names what no longer exists.
func (r repository) currentPages() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(r.pages)), func(name string) bool { return name == "CHANGELOG.md" })
}

var (
	testFunction = regexp.MustCompile(`\nfunc ((?:Test|Benchmark|Fuzz)\w*)\(`)
	citedTest    = regexp.MustCompile(`\b(?:Test|Benchmark|Fuzz)[A-Z]\w*`)
	// citedFilter matches the names that a command gives to go test's -run or -bench, which may be parts of names.
	citedFilter = regexp.MustCompile(`\B-(?:run|bench)[ =]'?([A-Z][\w|]*)`)
)

func TestCitedTestsExist(t *testing.T) {
	repo := load(t)
	var tests []string
	for name, source := range repo.sources {
		if strings.HasSuffix(name, "_test.go") {
			for _, match := range testFunction.FindAllStringSubmatch(source, -1) {
				tests = append(tests, match[1])
			}
		}
	}
	// NAME stands for any test, and NONE for none.
	allNames := strings.Join(tests, " ") + " NAME NONE"
	for _, name := range repo.currentPages() {
		code := strings.Join(repo.pages[name].code, "\n")
		for _, cited := range citedTest.FindAllString(code, -1) {
			if !slices.Contains(tests, cited) {
				t.Errorf("%s: there is no %s", name, cited)
			}
		}
		for _, match := range citedFilter.FindAllStringSubmatch(code, -1) {
			for part := range strings.SplitSeq(match[1], "|") {
				if !strings.Contains(allNames, part) {
					t.Errorf("%s: no test has %s in its name", name, part)
				}
			}
		}
	}
}

var (
	// citedPath matches a word that starts with one of the repository's top directories, and the Go name that may follow it.
	citedPath = regexp.MustCompile(`(?m)(?:^|[\s='"])(?:\./)?((?:\.ci|\.github|cmd|deploy|docs|executor|pkg|proto|services|test)/[\w./*-]*)`)
	goName    = regexp.MustCompile(`\.[A-Z][\w.]*$`)
)

func TestCitedPathsExist(t *testing.T) {
	repo := load(t)
	for _, name := range repo.currentPages() {
		// To kubectl, deploy/landfall is a Deployment.
		code := slices.DeleteFunc(slices.Clone(repo.pages[name].code), func(line string) bool { return strings.Contains(line, "kubectl") })
		for _, match := range citedPath.FindAllStringSubmatch(strings.Join(code, "\n"), -1) {
			pattern := strings.TrimRight(goName.ReplaceAllString(match[1], ""), "./")
			if found, err := fs.Glob(root, pattern); err != nil || len(found) == 0 {
				t.Errorf("%s: there is no %s", name, match[1])
			}
		}
	}
}
