package spec_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
)

const compatibilityPage = "../../docs/reference/argo-compatibility.md"

func TestTheCompatibilityPageListsEveryFieldOnce(t *testing.T) {
	listed := listedFields(t)
	for _, field := range declaredFields(t) {
		if count := listed[field]; count != 1 {
			t.Errorf("%s is in %s %d times: list it once, as supported, different or refused", field, compatibilityPage, count)
		}
		delete(listed, field)
	}
	for field := range listed {
		t.Errorf("%s lists %s, which does not exist", compatibilityPage, field)
	}
}

// declaredFields gives Type.field for each JSON key of this package's structs. It reads the source,
// so that a new kind of document cannot be left out.
func declaredFields(t *testing.T) (fields []string) {
	names, err := filepath.Glob("*.go")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range names {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			if declaration, ok := node.(*ast.TypeSpec); ok && declaration.Name.IsExported() {
				fields = append(fields, keysOf(declaration)...)
			}
		}
	}
	return fields
}

func keysOf(declaration *ast.TypeSpec) (keys []string) {
	for node := range ast.Preorder(declaration.Type) {
		if field, ok := node.(*ast.Field); ok && field.Tag != nil {
			key, _, _ := strings.Cut(reflect.StructTag(strings.Trim(field.Tag.Value, "`")).Get("json"), ",")
			if key != "" && key != "-" {
				keys = append(keys, declaration.Name.Name+"."+key)
			}
		}
	}
	return keys
}

var (
	tableRow       = regexp.MustCompile(`(?m)^\| (.+?) \| (.+?) \|`)
	codeSpan       = regexp.MustCompile("`([^`]+)`")
	typeName       = regexp.MustCompile("^`([A-Z]\\w+)`")
	qualifiedField = regexp.MustCompile("`([A-Z]\\w+\\.\\w+)`")
)

// listedFields reads rows that start with fields such as `Type.field`, and rows of a `Type` and its fields.
func listedFields(t *testing.T) map[string]int {
	page, err := os.ReadFile(compatibilityPage)
	if err != nil {
		t.Fatal(err)
	}
	counts := map[string]int{}
	for _, row := range tableRow.FindAllStringSubmatch(string(page), -1) {
		for _, field := range qualifiedField.FindAllStringSubmatch(row[1], -1) {
			counts[field[1]]++
		}
		if owner := typeName.FindStringSubmatch(row[1]); owner != nil {
			for _, field := range codeSpan.FindAllStringSubmatch(row[2], -1) {
				counts[owner[1]+"."+field[1]]++
			}
		}
	}
	return counts
}
