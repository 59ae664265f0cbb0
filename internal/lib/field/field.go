// Package field names the parts of an object. Code passes JSON pointers
// (RFC 6901) around, and people are shown paths such as spec.dependsOn[0].name.
package field

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"github.com/tidwall/gjson"
)

// Error is what is wrong with one field.
type Error struct {
	// Field is a JSON pointer.
	Field string
	Cause string
}

func (e *Error) Error() string {
	if e.Field == "" {
		return e.Cause
	}
	return Path(e.Field) + ": " + e.Cause
}

// Errors returns each Error that err wraps or joins.
func Errors(err error) []*Error {
	var all []*Error
	switch e := err.(type) { //nolint:errorlint // This is the walk that errors.As would cut short.
	case *Error:
		all = append(all, e)
	case interface{ Unwrap() error }:
		all = Errors(e.Unwrap())
	case interface{ Unwrap() []error }:
		for _, inner := range e.Unwrap() {
			all = append(all, Errors(inner)...)
		}
	}
	return all
}

// Join returns the pointer to a key or an index under another pointer.
func Join[T string | int](pointer string, step T) string {
	return string(jsontext.Pointer(pointer).AppendToken(fmt.Sprint(step)))
}

// Steps returns the keys and indexes of a pointer.
func Steps(pointer string) []string { return slices.Collect(jsontext.Pointer(pointer).Tokens()) }

// Path returns a pointer as Kubernetes' own messages would write it.
func Path(pointer string) string {
	var path strings.Builder
	for _, step := range Steps(pointer) {
		if _, err := strconv.Atoi(step); err == nil || strings.ContainsAny(step, "./") {
			path.WriteString("[" + step + "]")
		} else {
			path.WriteString("." + step)
		}
	}
	return strings.TrimPrefix(path.String(), ".")
}

// At returns the value at a pointer in a JSON document.
func At(document []byte, pointer string) gjson.Result {
	path := "@this"
	for step := range jsontext.Pointer(pointer).Tokens() {
		path += "." + gjson.Escape(step)
	}
	return gjson.GetBytes(document, strings.TrimPrefix(path, "@this."))
}

// Fill decodes the parts of a JSON document that fit into a value, and skips the others. As for an API server, case counts.
func Fill(document []byte, into any) {
	_ = json.Unmarshal(document, into, jsonv1.ReportErrorsWithLegacySemantics(true), jsontext.AllowDuplicateNames(true))
}

// As returns what Fill makes of the value at a pointer.
func As[T any](document []byte, pointer string) (value T) {
	Fill([]byte(At(document, pointer).Raw), &value)
	return value
}

// EachScalar visits the values at and below a pointer that are neither maps nor lists.
func EachScalar(value gjson.Result, pointer string, visit func(pointer string, value gjson.Result)) {
	if !value.IsObject() && !value.IsArray() {
		visit(pointer, value)
		return
	}
	for key, item := range value.ForEach {
		EachScalar(item, Join(pointer, key.String()), visit)
	}
}

// FirstDifference narrows a pointer down to where two values differ. It prefers a field that is there to one that was removed, which has no line.
func FirstDifference(before, now gjson.Result, pointer string) (string, bool) {
	switch {
	case before.IsObject() && now.IsObject():
		old := before.Map()
		for key, value := range now.ForEach {
			if below, differs := FirstDifference(old[key.Str], value, Join(pointer, key.Str)); differs {
				return below, true
			}
		}
		return pointer, len(old) != len(now.Map())
	case before.IsArray() && now.IsArray():
		old := append(before.Array(), gjson.Result{})
		for i, value := range now.Array() {
			if below, differs := FirstDifference(old[min(i, len(old)-1)], value, Join(pointer, i)); differs {
				return below, true
			}
		}
		return pointer, len(old)-1 != len(now.Array())
	}
	return pointer, before.Type != now.Type || before.String() != now.String()
}
