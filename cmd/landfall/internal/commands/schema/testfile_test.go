package schema

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/testfile"
)

func generateTestSchema(g *generator) *schema {
	root := &schema{Draft: draft, Title: "Landfall test", AllOf: []*schema{g.of(reflect.TypeFor[testfile.File]())}, Definitions: g.definitions}
	g.definitions["File"].Required, g.definitions["Test"].Required = []string{"tests"}, []string{"name", "expect"}
	return root
}

// writtenInTests is written for the types of package testfile.
func writtenInTests(t reflect.Type) *schema {
	switch t {
	case reflect.TypeFor[testfile.Duration]():
		return matching(`^(forever|\d+|((\d+\.?\d*|\.\d+)(ns|us|µs|ms|s|m|h))+)$`, "Give a duration such as 90s or 1h30m, or forever.", "integer")
	case reflect.TypeFor[testfile.Phase]():
		return inAnySpelling(testfile.Phases())
	case reflect.TypeFor[testfile.Cause]():
		return inAnySpelling(testfile.Causes())
	}
	return nil
}

// inAnySpelling offers some words, and takes them in any case and with separators.
func inAnySpelling[T fmt.Stringer](all []T) *schema {
	var words, patterns []string
	for _, one := range all {
		var letters []string
		for letter := range strings.SplitSeq(one.String(), "") {
			letters = append(letters, "["+strings.ToUpper(letter)+strings.ToLower(letter)+"]")
		}
		words, patterns = append(words, one.String()), append(patterns, strings.Join(letters, "[-_ ]?"))
	}
	return &schema{AnyOf: []*schema{{Enum: words}, matching("^("+strings.Join(patterns, "|")+")$", "Give one of "+strings.Join(words, ", ")+".")}}
}

func TestSchemaOfTestsAgreesWithTheirLoader(t *testing.T) {
	validate := validator(t, testSchema)
	for fields, valid := range map[string]bool{
		"parameters: {a: 1, b: [x], c: {d: e}}, artifacts: {a: text, b: {files: {c: d}}}":                true,
		"mocks: [{step: a, tries: [{cause: oom killed, duration: 90}, {exitCode: 1, duration: 1h30m}]}]": true,
		"expect: {phase: Failed, duration: {atLeast: 3h}, message: {contains: x}}":                       true,
		"expect: {duration: 3h, steps: [{step: a, command: [echo, 1], image: alpine}]}":                  true,

		"mocks: [{name: a}]":                   false,
		"mocks: [{step: a, cause: Exploded}]":  false,
		"mocks: [{step: a, duration: 3 days}]": false,
		"mocks: [{step: a, exitCode: one}]":    false,
		"expect: {message: {contain: x}}":      false,
		"expect: {phase: Running}":             false,
	} {
		if !strings.HasPrefix(fields, "expect") {
			fields += ", expect: {phase: Succeeded}"
		}
		file := []byte("tests: [{name: a, " + fields + "}]")
		_, problems := testfile.Load("a.test.yaml", file)
		if err := validate(file); (err == nil) != valid || problems.Refuse() == valid {
			t.Errorf("want valid to be %t for\n%s\nThe schema says: %v\nThe loader says: %v", valid, file, err, problems)
		}
	}
}
