// Package jsonout writes the JSON that commands print.
package jsonout

import (
	"encoding/json"
	"io"
)

// Write writes value indented, and leaves the < and > of a range as they are.
func Write(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
