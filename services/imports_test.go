// Package services_test enforces the boundaries between Landfall's parts. It reads the source, so
// its rules hold for every operating system's files.
package services_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

const (
	module = "github.com/landfall-workflows/landfall/"
	engine = "services/orchestrator/internal/engine"
)

// source holds the files of each package, tests apart, by its path within the module.
type source map[string][]*ast.File

func readSource(t *testing.T) source {
	packages, root := source{}, os.DirFS("..")
	for _, top := range []string{"cmd", "executor", "pkg", "proto", "services"} {
		err := fs.WalkDir(root, top, func(name string, _ fs.DirEntry, err error) error {
			if err != nil || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") || strings.Contains(name, "/testdata/") {
				return err
			}
			file, err := parser.ParseFile(token.NewFileSet(), path.Join("..", name), nil, parser.SkipObjectResolution)
			packages[path.Dir(name)] = append(packages[path.Dir(name)], file)
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return packages
}

func within(pkg string, trees ...string) bool {
	return slices.ContainsFunc(trees, func(tree string) bool { return pkg == tree || strings.HasPrefix(pkg, tree+"/") })
}

// under lists a tree's packages. A rule about a tree that has moved must not pass.
func (s source) under(t *testing.T, tree string) (packages []string) {
	for pkg := range s {
		if within(pkg, tree) {
			packages = append(packages, pkg)
		}
	}
	if len(packages) == 0 {
		t.Fatalf("there is no package under %s", tree)
	}
	return packages
}

func (s source) imports(pkg string) (imported []string) {
	for _, file := range s[pkg] {
		for _, spec := range file.Imports {
			imported = append(imported, strings.TrimPrefix(strings.Trim(spec.Path.Value, `"`), module))
		}
	}
	return imported
}

// forbid fails if a tree imports one of the others, directly or through packages of this module.
func (s source) forbid(t *testing.T, tree string, others ...string) {
	t.Helper()
	for reached, i := s.under(t, tree), 0; i < len(reached); i++ {
		for _, imported := range s.imports(reached[i]) {
			if slices.Contains(reached, imported) {
				continue
			}
			if within(imported, others...) {
				t.Errorf("%s must not depend on %s, which %s imports", tree, imported, reached[i])
			}
			reached = append(reached, imported)
		}
	}
}

func TestServicesDoNotImportEachOther(t *testing.T) {
	s := readSource(t)
	services, err := fs.Glob(os.DirFS(".."), "services/*")
	if err != nil {
		t.Fatal(err)
	}
	for _, service := range services {
		if path.Ext(service) == "" {
			// The walk starts with the service's own packages, so only those of others are found.
			s.forbid(t, service, "services", "cmd")
		}
	}
}

func TestSharedPackagesImportNoService(t *testing.T) {
	readSource(t).forbid(t, "pkg", "services", "executor", "cmd")
}

// The families of pkg, with the other families that each may depend on.
var families = map[string][]string{
	"platform": {},
	"spec":     {},
	"language": {"spec", "platform"},
	"artifact": {"spec", "platform"},
	"api":      {"spec", "platform"},
	"client":   {"spec", "platform", "artifact", "api"},
	"argo":     {"spec", "platform", "artifact", "api", "client"},
}

func TestFamiliesOfPkgDependOnlyDownwards(t *testing.T) {
	s := readSource(t)
	for _, pkg := range s.under(t, "pkg") {
		if _, known := families[strings.Split(pkg, "/")[1]]; !known {
			t.Errorf("%s is in none of the families", pkg)
		}
	}
	for family, allowed := range families {
		for other := range families {
			if other != family && !slices.Contains(allowed, other) {
				s.forbid(t, "pkg/"+family, "pkg/"+other)
			}
		}
	}
}

func TestPlatformKnowsNothingOfWorkflows(t *testing.T) {
	readSource(t).forbid(t, "pkg/platform", "proto")
}

// part names the service, program or shared package that pkg belongs to.
func part(pkg string) string {
	if elements := strings.Split(pkg, "/"); elements[0] == "services" || elements[0] == "cmd" {
		return path.Join(elements[:2]...)
	}
	if within(pkg, "executor") {
		return "executor"
	}
	return pkg
}

func TestEachPackageInPkgHasSeveralUsers(t *testing.T) {
	s := readSource(t)
	users := map[string][]string{}
	for pkg := range s {
		for _, imported := range s.imports(pkg) {
			if !slices.Contains(users[imported], part(pkg)) {
				users[imported] = append(users[imported], part(pkg))
			}
		}
	}
	for _, pkg := range s.under(t, "pkg") {
		if len(users[pkg]) < 2 && !strings.HasSuffix(pkg, "test") {
			t.Errorf("only %v uses %s, so it belongs there", users[pkg], pkg)
		}
	}
}

func TestServicesKnowOnlyHowTheExecutorIsStarted(t *testing.T) {
	s := readSource(t)
	for _, pkg := range s.under(t, "services") {
		for _, imported := range s.imports(pkg) {
			if within(imported, "executor") && imported != "executor/startup" {
				t.Errorf("%s imports %s", pkg, imported)
			}
		}
	}
}

func TestExecutorHasNoKubernetesClientOrDatabase(t *testing.T) {
	s := readSource(t)
	s.forbid(t, "executor", "pkg/platform/database", "services", "cmd")
	// Every pod copies the executor. What is large belongs in the toolbox.
	s.forbid(t, "cmd/landfall-executor", "k8s.io/client-go", "executor/toolbox", "pkg/artifact/bucket")
}

func TestOrchestratorHasNoKubernetesClient(t *testing.T) {
	readSource(t).forbid(t, "services/orchestrator", "k8s.io/client-go")
}

func TestGatewayHasNoDatabase(t *testing.T) {
	readSource(t).forbid(t, "services/gateway", "pkg/platform/database", "database")
}

func TestEngineDoesNoInputOrOutput(t *testing.T) {
	s := readSource(t)
	s.forbid(t, engine, "pkg/platform/database", "database/sql")
	for _, pkg := range s.under(t, engine) {
		for _, imported := range s.imports(pkg) {
			if within(imported, "os", "net", "syscall", "google.golang.org/grpc") {
				t.Errorf("%s imports %s", pkg, imported)
			}
		}
	}
}

func TestEngineNeverReadsTheClock(t *testing.T) {
	clock := []string{
		"time.Now", "time.Since", "time.Until", "time.Sleep", "time.After", "time.AfterFunc", "time.Tick",
		"time.NewTimer", "time.NewTicker", "timestamppb.Now", "metav1.Now", "context.WithTimeout", "context.WithDeadline",
	}
	s := readSource(t)
	for _, pkg := range s.under(t, engine) {
		for _, file := range s[pkg] {
			for node := range ast.Preorder(file) {
				if name := qualifiedName(node); slices.Contains(clock, name) {
					t.Errorf("%s uses %s", pkg, name)
				}
			}
		}
	}
}

func qualifiedName(node ast.Node) string {
	if selector, ok := node.(*ast.SelectorExpr); ok {
		if qualifier, ok := selector.X.(*ast.Ident); ok {
			return qualifier.Name + "." + selector.Sel.Name
		}
	}
	return ""
}

// A type of another package in their signatures would break users' programs when that package moves.
func TestTheGoAPINamesNoOtherPackageOfLandfall(t *testing.T) {
	s := readSource(t)
	internal := map[string]bool{}
	for _, pkg := range s.under(t, "pkg") {
		internal[path.Base(pkg)] = !within(pkg, "pkg/client", "pkg/spec")
	}
	for _, file := range slices.Concat(s["pkg/client"], s["pkg/spec"]) {
		for _, declaration := range file.Decls {
			function, ok := declaration.(*ast.FuncDecl)
			if !ok || !function.Name.IsExported() {
				continue
			}
			for node := range ast.Preorder(function.Type) {
				if qualifier, _, _ := strings.Cut(qualifiedName(node), "."); internal[qualifier] {
					t.Errorf("the signature of %s has %s", function.Name, qualifiedName(node))
				}
			}
		}
	}
}
