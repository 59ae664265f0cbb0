// Package yamlguard refuses YAML that would cost a parser or decoder far more than its size suggests.
// All YAML from users and servers passes it before a library decodes it. docs/limits.md states the limits.
package yamlguard

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The limits on what a library decodes. kustomize keeps several copies of a
// file's trees, and compares each key of a mapping with every other.
const (
	MaxNodes = 2_000_000
	MaxKeys  = 20_000
)

// Error is a limit that some YAML breaks. It quotes no key and no value, which may be secret.
type Error struct {
	// Line and Column are 0 if the text as a whole is too large.
	Line, Column int
	Message, Fix string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.Message
	}
	return fmt.Sprintf("line %d: %s", e.Line, e.Message)
}

// SplitFix is the advice for what is too large.
const SplitFix = "split it into smaller ones"

// Nodes counts the characters that can start a YAML node or a comment.
// It counts them within strings too, since only a parser can tell where those end.
func Nodes[T string | []byte](text T) int {
	count := 1
	for i := range len(text) {
		switch text[i] {
		case ',', ':', '?', '[', '{', '#':
			count++
		case '-':
			if i+1 == len(text) || strings.IndexByte(" \t\r\n\xc2\xe2", text[i+1]) >= 0 { // The last two start YAML's other line breaks.
				count++
			}
		}
	}
	return count
}

// CheckSize refuses a text before the parser builds its tree, which takes up to 400 bytes for each node.
func CheckSize(what string, text []byte, maxNodes int) error {
	if len(text) > maxNodes && max(Nodes(text), bytes.Count(text, []byte("\n"))) > maxNodes {
		return &Error{Message: fmt.Sprintf("the %s has more than the limit of %d YAML nodes or lines", what, maxNodes), Fix: SplitFix}
	}
	return nil
}

// Check returns an *Error if a library must not be given the text. Invalid YAML is left for that library to report.
func Check(text []byte) error {
	if err := CheckSize("text", text, MaxNodes); err != nil {
		return err
	}
	_, err := (&Guard{MaxKeys: MaxKeys}).Stream(string(text))
	if Refused(err) {
		return err
	}
	return nil
}

// Refused tells a broken limit from other errors.
func Refused(err error) bool {
	_, refused := errors.AsType[*Error](err)
	return refused
}

// Stream checks each document of a text whose size is known to be within bounds. It returns the kinds
// of those that are not empty, up to the first that is not YAML. An *Error goes before that syntax error.
func (g *Guard) Stream(text string) (roots []yaml.Kind, invalid error) {
	// kustomize and Helm split at these lines whatever they are within, and read one document from each part.
	for linesBefore := 0; text != ""; {
		part := text
		if i := strings.Index(text, "\n---"); i >= 0 {
			part = text[:i+1]
		}
		var document yaml.Node
		if err := yaml.NewDecoder(strings.NewReader(part)).Decode(&document); err == nil {
			root := document.Content[0]
			if err := g.Document(root, len(part)); err != nil {
				err.Line += linesBefore
				return roots, err
			}
			if root.Tag != "!!null" && invalid == nil {
				roots = append(roots, root.Kind)
			}
		} else if invalid == nil && !errors.Is(err, io.EOF) {
			invalid = err
		}
		text, linesBefore = text[len(part):], linesBefore+strings.Count(part, "\n")
	}
	return roots, invalid
}
