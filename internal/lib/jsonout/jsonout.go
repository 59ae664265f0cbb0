// Package jsonout writes the JSON that commands print.
package jsonout

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/helmlatch/helmlatch/internal/lib/termtext"
)

// Write writes value indented, and leaves the < and > of a range as they are.
// What could act on a terminal or a CI log is written as a JSON escape, so no value changes.
func Write(w io.Writer, value any) error {
	var text, out strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	out.Grow(text.Len())
	for _, r := range text.String() {
		if r != '\n' && termtext.IsControl(r) || r == '[' && strings.HasSuffix(out.String(), "##") {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}
