package config

import (
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var rewrite = flag.Bool("rewrite", false, "write the tables of docs/reference/configuration.md")

const (
	module          = "github.com/landfall-workflows/landfall/"
	root            = "../../../../.."
	generatedMarker = "<!-- The rest is generated from the config's Go types: make docs -->\n"
)

func TestConfigurationPageIsCurrent(t *testing.T) {
	path := filepath.Join(root, "docs", "reference", "configuration.md")
	page, err := os.ReadFile(path)
	check(t, err)
	introduction, _, _ := strings.Cut(string(page), generatedMarker)
	want := introduction + generatedMarker + keyTables(t) + argoOnlyTable()
	if *rewrite {
		check(t, os.WriteFile(path, []byte(want), 0o600))
	} else if diff := cmp.Diff(string(page), want); diff != "" {
		t.Errorf("docs/reference/configuration.md is not current; run `make docs`:\n%s", diff)
	}
}

func keyTables(t *testing.T) string {
	var page strings.Builder
	for part := range reflect.TypeFor[File]().Fields() {
		if part.Anonymous {
			service := strings.Replace(filepath.Base(part.Type.PkgPath()), "podmanager", "pod-manager", 1)
			fmt.Fprintf(&page, "\n## Keys of the %s\n\n| Key | Type | Meaning |\n|---|---|---|\n", service)
			writeKeys(t, &page, "", part.Type)
		}
	}
	return page.String()
}

// writeKeys gives each key a row. The keys inside one get rows too if they have comments, and are
// otherwise listed in its own.
func writeKeys(t *testing.T, page *strings.Builder, prefix string, parent reflect.Type) {
	comments := fieldComments(t, parent)
	for _, field := range keyedFields(parent) {
		key, meaning := prefix+keyOf(field), describe(field.Name, comments[field.Name])
		if meaning == "" {
			if prefix == "" {
				t.Errorf("%s.%s needs a comment that starts with its name", parent, field.Name)
			}
			continue
		}
		inner, path := ownStruct(field.Type, key)
		fmt.Fprintf(page, "| `%s` | %s | %s |\n", key, typeName(field.Type), meaning+otherKeys(t, inner))
		if inner != nil {
			writeKeys(t, page, path+".", inner)
		}
	}
}

func keyOf(field reflect.StructField) string {
	key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return key
}

func keyedFields(parent reflect.Type) []reflect.StructField {
	return slices.DeleteFunc(reflect.VisibleFields(parent), func(f reflect.StructField) bool { return keyOf(f) == "" || keyOf(f) == "-" })
}

// ownStruct finds the struct in a value, unless that is Kubernetes' or a workflow's, which have manuals of their own.
func ownStruct(value reflect.Type, path string) (reflect.Type, string) {
	switch kind := value.Kind(); {
	case kind == reflect.Pointer:
		return ownStruct(value.Elem(), path)
	case kind == reflect.Slice:
		return ownStruct(value.Elem(), path+"[]")
	case kind == reflect.Map:
		return ownStruct(value.Elem(), path+".NAME")
	case kind == reflect.Struct && strings.HasPrefix(value.PkgPath(), module) && value.PkgPath() != module+"pkg/spec":
		return value, path
	}
	return nil, ""
}

func otherKeys(t *testing.T, parent reflect.Type) string {
	if parent == nil {
		return ""
	}
	var keys []string
	comments, fields := fieldComments(t, parent), keyedFields(parent)
	for _, field := range fields {
		if describe(field.Name, comments[field.Name]) == "" {
			keys = append(keys, "`"+keyOf(field)+"`")
		}
	}
	switch len(keys) {
	case 0:
		return ""
	case len(fields):
		return " Its keys are " + strings.Join(keys, ", ") + "."
	}
	return " Besides those below, its keys are " + strings.Join(keys, ", ") + "."
}

func typeName(value reflect.Type) string {
	switch kind := value.Kind(); {
	case kind == reflect.Pointer:
		return typeName(value.Elem())
	case slices.Contains([]string{"Duration", "Quantity", "Container", "Workflow"}, value.Name()):
		return strings.ToLower(value.Name())
	case kind == reflect.Struct || kind == reflect.Map:
		return "mapping"
	case kind == reflect.Slice:
		return "list"
	case kind == reflect.String:
		return "text"
	case kind == reflect.Bool:
		return "boolean"
	}
	return "number"
}

var (
	pageLink = regexp.MustCompile(`docs/([a-z]+/([a-z-]+)\.md[#\w-]*)`)
	flagName = regexp.MustCompile(`(^| )(--[a-z-]+)`)
)

// describe turns "Lease is how long..." into "How long...". It is empty for a comment about something else.
func describe(name, comment string) string {
	text, ok := strings.CutPrefix(strings.Join(strings.Fields(comment), " "), name)
	if !ok || !strings.HasPrefix(text, " ") && !strings.HasPrefix(text, ", if set,") {
		return ""
	}
	for _, start := range []string{", if set,", " is", " are"} {
		if strings.HasPrefix(text, start+" ") {
			text = text[len(start):]
		}
	}
	text = flagName.ReplaceAllString(pageLink.ReplaceAllString(text[1:], "[$2](../$1)"), "$1`$2`")
	return strings.ToUpper(text[:1]) + strings.ReplaceAll(text[1:], "|", `\|`)
}

// fieldComments reads the source, since reflection has no comments.
func fieldComments(t *testing.T, parent reflect.Type) map[string]string {
	names, err := filepath.Glob(filepath.Join(root, strings.TrimPrefix(parent.PkgPath(), module), "*.go"))
	check(t, err)
	comments := map[string]string{}
	for _, name := range names {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments|parser.SkipObjectResolution)
		check(t, err)
		for node := range ast.Preorder(file) {
			declaration, ok := node.(*ast.TypeSpec)
			if !ok || declaration.Name.Name != parent.Name() {
				continue
			}
			for node := range ast.Preorder(declaration.Type) {
				if field, ok := node.(*ast.Field); ok && len(field.Names) == 1 {
					comments[field.Names[0].Name] = field.Doc.Text()
				}
			}
		}
	}
	return comments
}

func argoOnlyTable() string {
	var page strings.Builder
	page.WriteString("\n## Keys of Argo's that have no effect\n\n| Key | Reason, or what to use instead |\n|---|---|\n")
	for _, key := range slices.Sorted(maps.Keys(argoOnly)) {
		fmt.Fprintf(&page, "| `%s` | %s |\n", key, strings.ToUpper(argoOnly[key][:1])+argoOnly[key][1:])
	}
	return page.String()
}
