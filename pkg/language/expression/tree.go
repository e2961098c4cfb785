package expression

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Walk calls visit for each string inside a value that may hold a tag: each that holds "{{", map
// keys included. field is a path of JSON names that goes on from prefix, such as "container.args[0]".
func Walk[T any](value T, prefix string, visit func(field, text string)) {
	w := rewriter{path: []step{{name: prefix}}}
	w.edit = func(text string) (string, error) {
		visit(w.field(), text)
		return text, nil
	}
	w.rewrite(reflect.ValueOf(&value).Elem())
}

// SubstituteAll returns a value with the tags in all of its strings replaced. The original is not
// changed, and shares the parts that had no tags. An error names the field, going on from prefix.
func SubstituteAll[T any](value T, prefix string, scope Scope) (T, error) {
	w := rewriter{path: []step{{name: prefix}}}
	size := 0
	w.edit = func(text string) (string, error) {
		text, err := Substitute(text, scope)
		if size += len(text); size > MaxTexts {
			return "", fmt.Errorf("the texts grow past %d MiB together", MaxTexts>>20)
		}
		return text, err
	}
	target := reflect.ValueOf(&value).Elem()
	if changed, ok := w.rewrite(target); ok {
		target.Set(changed)
	}
	return value, w.err
}

// rewriter copies on write. Byte slices, such as raw JSON, are not looked into.
type rewriter struct {
	edit func(text string) (string, error)
	path []step
	err  error
}

// step is one element of a path, printed only when it is needed.
type step struct {
	name  string
	tag   reflect.StructTag
	index int
	list  bool
}

func (w *rewriter) field() string {
	var path strings.Builder
	for _, step := range w.path {
		name, _, _ := strings.Cut(step.tag.Get("json"), ",")
		name += step.name
		switch {
		case step.list:
			path.WriteString("[" + strconv.Itoa(step.index) + "]")
		case name != "" && path.Len() > 0:
			path.WriteString("." + name)
		default:
			path.WriteString(name)
		}
	}
	return path.String()
}

func (w *rewriter) within(at step, value reflect.Value) (reflect.Value, bool) {
	w.path = append(w.path, at)
	changed, ok := w.rewrite(value)
	w.path = w.path[:len(w.path)-1]
	return changed, ok
}

// rewrite returns a changed copy, or false if nothing in value changes.
func (w *rewriter) rewrite(value reflect.Value) (reflect.Value, bool) {
	switch kind := value.Kind(); {
	case w.err != nil:
	case kind == reflect.String:
		return w.rewriteString(value)
	case kind == reflect.Struct:
		return w.rewriteStruct(value)
	case kind == reflect.Map:
		return w.rewriteMap(value)
	case kind == reflect.Slice && value.Type().Elem().Kind() != reflect.Uint8:
		return w.rewriteSlice(value)
	case kind == reflect.Pointer && !value.IsNil():
		if changed, ok := w.rewrite(value.Elem()); ok {
			return copyOf(changed).Addr(), true
		}
	}
	return value, false
}

func (w *rewriter) rewriteString(value reflect.Value) (reflect.Value, bool) {
	if !strings.Contains(value.String(), "{{") {
		return value, false
	}
	text, err := w.edit(value.String())
	if err != nil {
		w.err = fmt.Errorf("%s: %w", w.field(), err)
	}
	return reflect.ValueOf(text).Convert(value.Type()), err == nil && text != value.String()
}

func (w *rewriter) rewriteStruct(value reflect.Value) (reflect.Value, bool) {
	result, copied := value, false
	for i := range value.NumField() {
		field := value.Field(i)
		if !field.CanInterface() || field.IsZero() {
			continue
		}
		if changed, ok := w.within(step{tag: value.Type().Field(i).Tag}, field); ok {
			if !copied {
				result, copied = copyOf(value), true
			}
			result.Field(i).Set(changed)
		}
	}
	return result, copied
}

func (w *rewriter) rewriteSlice(value reflect.Value) (reflect.Value, bool) {
	result, copied := value, false
	for i := range value.Len() {
		if changed, ok := w.within(step{index: i, list: true}, value.Index(i)); ok {
			if !copied {
				result, copied = reflect.AppendSlice(reflect.Zero(value.Type()), value), true
			}
			result.Index(i).Set(changed)
		}
	}
	return result, copied
}

func (w *rewriter) rewriteMap(value reflect.Value) (reflect.Value, bool) {
	keys := map[string]reflect.Value{}
	for _, key := range value.MapKeys() {
		keys[key.String()] = key
	}
	result, anyChanged := reflect.MakeMapWithSize(value.Type(), value.Len()), false
	for _, name := range slices.Sorted(maps.Keys(keys)) { // so that the same error always comes first
		key, keyChanged := w.within(step{name: name}, keys[name])
		entry, entryChanged := w.within(step{name: name}, value.MapIndex(keys[name]))
		result.SetMapIndex(key, entry)
		anyChanged = anyChanged || keyChanged || entryChanged
	}
	return result, anyChanged
}

func copyOf(value reflect.Value) reflect.Value {
	duplicate := reflect.New(value.Type()).Elem()
	duplicate.Set(value)
	return duplicate
}
