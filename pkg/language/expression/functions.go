package expression

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/Masterminds/sprig/v3"
	"github.com/expr-lang/expr/builtin"
	"github.com/theory/jsonpath"
)

// functions is what expressions may call, beside expr's own built-ins. It must not be changed.
var functions = sync.OnceValue(func() map[string]any {
	return map[string]any{
		"asInt":    builtin.Int,
		"asFloat":  builtin.Float,
		"toJson":   JSON,
		"jsonpath": queryJSON,
		"now":      clock(time.Now),
		"sprig":    sprigFunctions(),
	}
})

// clock is expr's own now(), on a clock that a simulation may replace.
func clock(now func() time.Time) func(...*time.Location) time.Time {
	return func(zone ...*time.Location) time.Time {
		if len(zone) > 0 {
			return now().In(zone[0])
		}
		return now()
	}
}

// stopClock makes a copy of the functions tell one time.
func stopClock(env map[string]any, at time.Time) {
	now, sprig := func() time.Time { return at }, maps.Clone(env["sprig"].(map[string]any))
	env["now"], env["sprig"], sprig["now"] = clock(now), sprig, now
}

func sprigFunctions() map[string]any {
	all := sprig.GenericFuncMap()
	// These would show the server's environment, or reach its network.
	for _, name := range []string{"env", "expandenv", "getHostByName"} {
		delete(all, name)
	}
	all["dig"] = digDotted(all["dig"].(func(...any) (any, error))) // sprig's own signature
	for name, function := range all {
		all[name] = bounded(name, function)
	}
	return all
}

// sizedByNumber are the functions that allocate what a number tells them to.
var sizedByNumber = []string{
	"repeat", "until", "untilStep", "seq", "indent", "nindent",
	"randAlpha", "randAlphaNum", "randAscii", "randNumeric", "randBytes",
}

// bounded wraps a function so that it refuses to give too large a result. expr's memory budget does
// not see what sprig makes, so a text that is doubled in a loop would take the server's memory.
func bounded(name string, function any) any {
	original := reflect.ValueOf(function)
	call := original.Call
	if original.Type().IsVariadic() {
		call = original.CallSlice
	}
	refuseAbove := func(size float64) {
		if size > MaxText {
			panic(fmt.Sprintf("sprig.%s would make more than %d MiB", name, MaxText>>20)) // expr makes this an error
		}
	}
	return reflect.MakeFunc(original.Type(), func(args []reflect.Value) []reflect.Value {
		if slices.Contains(sizedByNumber, name) {
			refuseAbove(resultBound(name, args))
		}
		results := call(args)
		refuseAbove(sizeOf(results[0]))
		return results
	}).Interface()
}

const bytesPerItem = 8

// sizeOf is about how many bytes a text or a list takes, and 0 for any other value.
func sizeOf(value reflect.Value) float64 {
	switch value.Kind() {
	case reflect.Interface:
		return sizeOf(value.Elem())
	case reflect.String:
		return float64(value.Len())
	case reflect.Slice:
		return float64(value.Len()) * bytesPerItem
	default:
		return 0
	}
}

// resultBound is the span of the numbers among args, times the length of the text among them.
func resultBound(name string, args []reflect.Value) float64 {
	var numbers []float64
	unit := float64(bytesPerItem)
	for _, arg := range args {
		switch value := arg.Interface().(type) {
		case int:
			numbers = append(numbers, float64(value))
		case []int:
			for _, number := range value {
				numbers = append(numbers, float64(number))
			}
		case string:
			unit = float64(len(value))
			if name != "repeat" {
				unit = float64(strings.Count(value, "\n") + 1)
			}
		}
	}
	switch len(numbers) {
	case 0:
		return 0
	case 1:
		return math.Abs(numbers[0]) * unit
	case 2:
		return math.Abs(numbers[1]-numbers[0]) * unit
	}
	start, step, end := numbers[0], numbers[1], numbers[2]
	if name == "untilStep" {
		step, end = end, step
	}
	return math.Abs(end-start) / max(math.Abs(step), 1) * unit
}

// queryJSON gives one value for a path that can match only one, and a list for any other.
func queryJSON(document, path string) (any, error) {
	query, err := jsonpath.Parse(bracketHyphens(path))
	if err != nil {
		return nil, err
	}
	root, err := DecodeJSON(document)
	if err != nil {
		return nil, fmt.Errorf("jsonpath: %.40q is not JSON: %w", document, err)
	}
	matches := query.Select(root)
	if query.Query().Singular() == nil {
		return []any(matches), nil
	}
	if len(matches) == 0 {
		return nil, fmt.Errorf("jsonpath: nothing is at %s", path)
	}
	return matches[0], nil
}

// bracketHyphens turns $.a-b into $["a-b"]: users write the former, which RFC 9535 does not allow.
func bracketHyphens(path string) string {
	if strings.ContainsAny(path, `'"?`) {
		return path
	}
	segments := strings.Split(path, ".")
	var out strings.Builder
	out.WriteString(segments[0])
	for i, segment := range segments[1:] {
		name, _, _ := strings.Cut(segment, "[")
		if !strings.Contains(name, "-") {
			out.WriteString("." + segment)
			continue
		}
		if segments[i] == "" { // the second dot of ".."
			out.WriteString(".")
		}
		out.WriteString(`["` + name + `"]` + segment[len(name):])
	}
	return out.String()
}

// DecodeJSON reads a document for use in expressions. Whole numbers become ints, so that long
// ones keep their digits.
func DecodeJSON(document string) (any, error) {
	if !json.Valid([]byte(document)) {
		return nil, json.Unmarshal([]byte(document), new(json.RawMessage))
	}
	decoder := json.NewDecoder(strings.NewReader(document))
	decoder.UseNumber()
	var root any
	err := decoder.Decode(&root)
	return withGoNumbers(root), err
}

func withGoNumbers(value any) any {
	switch value := value.(type) {
	case map[string]any:
		for key, inner := range value {
			value[key] = withGoNumbers(inner)
		}
	case []any:
		for i, inner := range value {
			value[i] = withGoNumbers(inner)
		}
	case json.Number:
		if whole, err := value.Int64(); err == nil {
			return int(whole)
		}
		if fraction, err := value.Float64(); err == nil && strings.ContainsAny(value.String(), ".eE") {
			return fraction
		}
	}
	return value
}
