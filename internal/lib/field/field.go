// Package field names the parts of an object. Code passes JSON pointers
// (RFC 6901) around, and people are shown paths such as spec.dependsOn[0].name.
package field

import (
	"strconv"
	"strings"

	"github.com/go-openapi/jsonpointer"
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
	if index, ok := any(step).(int); ok {
		return pointer + "/" + strconv.Itoa(index)
	}
	key, _ := any(step).(string)
	return pointer + "/" + jsonpointer.Escape(key)
}

// Path returns a pointer as Kubernetes' own messages would write it.
func Path(pointer string) string {
	var path strings.Builder
	for step := range strings.SplitSeq(strings.TrimPrefix(pointer, "/"), "/") {
		step = jsonpointer.Unescape(step)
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
	for _, step := range strings.Split(pointer, "/")[1:] {
		path += "." + gjson.Escape(jsonpointer.Unescape(step))
	}
	return gjson.GetBytes(document, strings.TrimPrefix(path, "@this."))
}
