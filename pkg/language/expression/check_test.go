package expression

import (
	"strings"
	"testing"
)

func TestAConditionThatSomeValuesMakeValidPasses(t *testing.T) {
	for condition, value := range map[string]string{
		"{{a}}":                             "true",
		"!{{a}} && ({{a}} || {{a}})":        "true",
		"{{a}} >= 1 && -{{a}} < 0":          "2",
		"1 {{a}} 2":                         "<",
		"1 < 2 {{a}}":                       "&& true",
		"{{a}} 1 < 2":                       "",
		"{{a}}.{{a}} == 1.1 || {{a}}.5 > 0": "1",
		"v{{a}}_x == {{a}}{{a}}":            "w",
		`'{{a}} => (' == "{{a}}"`:           "a b",
		`'x' =~ '^({{a}}'`:                  "y)",
		`'x' =~ '\\{{a}}'`:                  "d",
		`'it\'s {{a}}' != ''`:               "x",
		"[{{a}}-b] == x":                    "a",
		"x in ({{a}}) || x in (y, {{a}})":   "x, z",
		"({{a}} ? {{a}} : {{a}}) == true":   "true",
		"{{a}} == b ||\n  {{=a + ''}} == c": "b",
	} {
		filled, err := Substitute(condition, Strings{"a": value})
		if err == nil {
			err = parseWhen(filled)
		}
		if err != nil {
			t.Fatalf("%q is no witness for %q: %v", value, condition, err)
		}
		if err := CheckWhenSyntax(condition); err != nil {
			t.Error(err)
		}
	}
}

func TestAConditionThatNoValueMakesValidIsRefused(t *testing.T) {
	for _, condition := range []string{
		"{{a}} => 1", "{{a}} = x", "{{a}} === {{b}}", "{{a}} <> 1", "{{a}} ==", "== {{a}}", "{{a}} == two words",
		"{{a}} == x and {{b}} == y", "({{a}} == x", "{{a}} == x)", "'{{a}} == x", "'{{a}}' == 'x' 'y'",
		"{{a}} == x && && {{b}}", "contains({{a}}, x)", "{{a}} =~ '('", "'{{a}}' = 'x'", `{{a}} == x\`,
	} {
		if CheckWhenSyntax(condition) == nil {
			t.Errorf("%q passes", condition)
		}
	}
}

func TestUnknownFunctions(t *testing.T) {
	for source, want := range map[string]string{
		"sprig.upper(toJson(len(a))) + string(asInt(b))": "",
		"now().Format('2006') + a.b.Unix()":              "",
		"let f = sprig.upper; f('a')":                    "",
		"sprig[name](1) + sprig.{{f}}(1) + {{g}}(1)":     "",
		"sprig.uper(a) + sprig.lowr(sprig.uper(b))":      "sprig.lowr sprig.uper",
		"a ? toInt(b) : b | trimm()":                     "toInt trimm",
		"map(a, {sprig.env(#)})":                         "sprig.env",
		"asint({{item}}) > 1":                            "asint",
	} {
		if got := strings.Join(UnknownFunctions(source), " "); got != want {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
}
