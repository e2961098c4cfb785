package schema

import (
	"cmp"
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"os/exec"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/landfall-workflows/landfall/pkg/spec"
)

// schema has what is used of draft 7, which is the newest that yaml-language-server knows in full, and that server's own keywords.
type schema struct {
	Draft       string   `json:"$schema,omitempty"`
	Title       string   `json:"title,omitempty"`
	Description string   `json:"description,omitempty"`
	Ref         string   `json:"$ref,omitempty"`
	Type        []string `json:"type,omitempty"`
	Enum        []string `json:"enum,omitempty"`
	Examples    []string `json:"examples,omitempty"`
	Pattern     string   `json:"pattern,omitempty"`
	Minimum     *int     `json:"minimum,omitempty"`

	PatternMessage string `json:"patternErrorMessage,omitempty"`
	Deprecation    string `json:"deprecationMessage,omitempty"`

	Required   []string           `json:"required,omitempty"`
	Properties map[string]*schema `json:"properties,omitempty"`
	// Others is false or a *schema.
	Others any     `json:"additionalProperties,omitempty"`
	Items  *schema `json:"items,omitempty"`

	AllOf       []*schema          `json:"allOf,omitempty"`
	AnyOf       []*schema          `json:"anyOf,omitempty"`
	If          *schema            `json:"if,omitempty"`
	Then        *schema            `json:"then,omitempty"`
	Definitions map[string]*schema `json:"definitions,omitempty"`
}

// orNull is any of some types. The loader takes a null for a field that is left out.
func orNull(types ...string) *schema { return &schema{Type: append(types, "null")} }

func matching(pattern, message string, types ...string) *schema {
	s := orNull(append(types, "string")...)
	s.Pattern, s.PatternMessage = pattern, message
	return s
}

func oneOf(words ...string) *schema {
	return &schema{AnyOf: []*schema{{Enum: words}, matching(`^$|\{\{`, "Give one of "+strings.Join(words, ", ")+", or a tag.")}}
}

// written describes the types whose Go shape is not their written one, as pkg/spec reads them. It gives nil for any other.
func written(t reflect.Type) *schema {
	const number = `[-+]?(\d+\.?\d*|\.\d+)`
	switch t {
	case reflect.TypeFor[spec.Text]():
		return orNull("string", "number", "boolean")
	case reflect.TypeFor[json.Number]():
		return matching(`^`+number+`([eE][-+]?\d+)?$`, "Give a number.", "number")
	case reflect.TypeFor[intstr.IntOrString]():
		return orNull("integer", "string")
	case reflect.TypeFor[resource.Quantity]():
		return matching(`^\s*`+number+`([KMGTPE]i|[numkMGTPE]|[eE][-+]?\d+)?\s*$`, "Give a quantity such as 500m or 2Gi. A tag goes in podSpecPatch.", "number")
	case reflect.TypeFor[[]byte](), reflect.TypeFor[metav1.Time]():
		return orNull("string")
	case reflect.TypeFor[bool](): // Editors read YAML 1.2, in which these words are text.
		return matching(`^([yYnN]|[yY]es|YES|[nN]o|NO|[oO]n|ON|[oO]ff|OFF)$`, "Give true or false, with no quotes.", "boolean")
	}
	if reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()) {
		return &schema{}
	}
	return nil
}

// generator turns Go types into definitions.
type generator struct {
	t           *testing.T
	definitions map[string]*schema
	sources     map[string]*source
	// enums has the words that some fields of type string take, by "Type.Field".
	enums map[string][]string
}

func (g *generator) of(t reflect.Type) *schema {
	if s := cmp.Or(writtenInTests(t), written(t)); s != nil {
		return s
	}
	s := orNull("integer")
	switch t.Kind() {
	case reflect.Pointer:
		return g.of(t.Elem())
	case reflect.Struct:
		return g.withShortForm(t, g.define(t))
	case reflect.Slice:
		s = orNull("array")
		s.Items = g.of(t.Elem())
	case reflect.Map:
		s = orNull("object")
		s.Others = g.of(t.Elem())
	case reflect.String:
		if s = orNull("string"); t.PkgPath() != "" && g.source(t).enums[t.Name()] != nil {
			s = oneOf(g.source(t).enums[t.Name()]...)
		}
	case reflect.Uint64:
		s.Minimum = new(0)
	case reflect.Int, reflect.Int32, reflect.Int64:
	default:
		g.t.Fatalf("there is no schema for %s", t)
	}
	return s
}

// withShortForm adds the field that a struct may be written as, in any shape but a mapping's.
func (g *generator) withShortForm(t reflect.Type, long *schema) *schema {
	form, has := reflect.New(t).Interface().(spec.ShortForm)
	if !has {
		return long
	}
	short := g.of(reflect.TypeOf(form.Short()))
	if short.Type == nil {
		short.Type = []string{"string", "number", "boolean", "array"}
	}
	return &schema{AnyOf: []*schema{long, short}}
}

func isOurs(t reflect.Type) bool {
	return strings.HasPrefix(t.PkgPath(), "github.com/landfall-workflows/")
}

func (g *generator) define(t reflect.Type) *schema {
	name, s := t.Name(), orNull("object")
	if s.Others = false; name == "" {
		return s
	} else if !isOurs(t) {
		name = path.Base(path.Dir(t.PkgPath())) + "." + name
	}
	if g.definitions[name] == nil {
		g.definitions[name], s.Properties = s, map[string]*schema{}
		s.Description = g.describe(t, reflect.StructField{})
		g.addFields(s, t)
	}
	return &schema{Ref: "#/definitions/" + name}
}

func (g *generator) addFields(s *schema, t reflect.Type) {
	for field := range t.Fields() {
		key := keyOf(field)
		if key == "" && field.Anonymous {
			g.addFields(s, field.Type)
		}
		if key == "" || key == "-" {
			continue
		}
		property := g.of(field.Type)
		if words := g.enums[t.Name()+"."+field.Name]; words != nil && isOurs(t) {
			property = oneOf(words...)
		}
		if property.Description = g.describe(t, field); property.Description == "" && property.Ref != "" {
			property.Description = g.definitions[path.Base(property.Ref)].Description
		}
		if property.Description == "" && isOurs(t) {
			g.t.Errorf("%s.%s needs a comment that starts with its name, for editors to show", t, field.Name)
		}
		s.Properties[key] = property
	}
}

func keyOf(field reflect.StructField) string {
	key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return key
}

// describe is for a struct's field or, given none, for the struct. It turns "Limit is how many..." into "How many...".
func (g *generator) describe(t reflect.Type, field reflect.StructField) string {
	if !isOurs(t) {
		if documented, ok := reflect.Zero(t).Interface().(interface{ SwaggerDoc() map[string]string }); ok {
			return documented.SwaggerDoc()[keyOf(field)]
		}
		return ""
	}
	comment := g.source(t).comments[strings.TrimSuffix(t.Name()+"."+field.Name, ".")]
	text, named := strings.CutPrefix(strings.Join(strings.Fields(comment), " "), cmp.Or(field.Name, t.Name()))
	if text = strings.TrimLeft(text, ", "); !named || text == "" {
		return ""
	}
	text = strings.TrimPrefix(strings.TrimPrefix(text, "is "), "are ")
	return strings.ToUpper(text[:1]) + text[1:]
}

// source is what reflection cannot tell of a package.
type source struct {
	// comments are by "Type" and "Type.Field".
	comments map[string]string
	// enums has the constants of each type that Kubernetes marks with +enum.
	enums map[string][]string
}

func (g *generator) source(t reflect.Type) *source {
	if g.sources[t.PkgPath()] == nil {
		s := &source{map[string]string{}, map[string][]string{}}
		files, err := exec.CommandContext(g.t.Context(), "go", "list", "-find", "-f", "{{range .GoFiles}}{{$.Dir}}/{{.}}\n{{end}}", t.PkgPath()).Output()
		check(g.t, err)
		for name := range strings.Lines(strings.TrimSpace(string(files))) {
			if name = strings.TrimSpace(name); isOurs(t) || path.Base(name) == "types.go" {
				file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments|parser.SkipObjectResolution)
				check(g.t, err)
				s.read(file)
			}
		}
		g.sources[t.PkgPath()] = s
	}
	return g.sources[t.PkgPath()]
}

func (s *source) read(file *ast.File) {
	for _, declaration := range file.Decls {
		group, _ := declaration.(*ast.GenDecl)
		for _, declared := range cmp.Or(group, &ast.GenDecl{}).Specs {
			switch declared := declared.(type) {
			case *ast.TypeSpec:
				s.comments[declared.Name.Name] = cmp.Or(declared.Doc, group.Doc).Text()
				for node := range ast.Preorder(declared.Type) {
					if field, ok := node.(*ast.Field); ok && len(field.Names) == 1 {
						s.comments[declared.Name.Name+"."+field.Names[0].Name] = field.Doc.Text()
					}
				}
			case *ast.ValueSpec:
				s.readConstant(declared)
			}
		}
	}
}

func (s *source) readConstant(declared *ast.ValueSpec) {
	named, _ := declared.Type.(*ast.Ident)
	if named == nil || len(declared.Values) != 1 || !strings.Contains(s.comments[named.Name], "+enum") {
		return
	}
	if literal, ok := declared.Values[0].(*ast.BasicLit); ok {
		if word, _ := strconv.Unquote(literal.Value); word != "" && !slices.Contains(s.enums[named.Name], word) {
			s.enums[named.Name] = append(s.enums[named.Name], word)
		}
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
