package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sort"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/helmlatch/helmlatch/graph"
)

// largeParse lets one large document be parsed at a time, so that memory does not grow with the cores.
var largeParse sync.Mutex

// parse returns the top node of one document, or nil if it is empty.
// If the error is in what follows that node, it returns both.
func parse(text []byte) (*yaml.Node, error) {
	if len(text) > 1<<20 {
		largeParse.Lock()
		defer largeParse.Unlock()
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	var document, next yaml.Node
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	// The parser stops at the end of the first value, whatever follows it.
	if err := decoder.Decode(&next); err == nil {
		return document.Content[0], errors.New("a document marker follows an unusual line break")
	} else if !errors.Is(err, io.EOF) {
		return document.Content[0], err
	}
	return document.Content[0], nil
}

// syntaxProblem finds the line of a syntax error. The parser names no line, or
// the one where the enclosing block began, so look for the fewest lines that
// fail in the same way.
func (s *Source) syntaxProblem(err error) graph.Finding {
	const searchLimit = 1 << 20
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	line := 1
	if _, scanErr := fmt.Sscanf(message, "line %d:", &line); scanErr == nil {
		_, message, _ = strings.Cut(message, ": ")
	}
	lines := IndexLines(s.Text)
	if len(s.Text) <= searchLimit {
		line = 1 + sort.Search(len(lines)-1, func(i int) bool {
			_, again := parse(s.Text[:lines[i+1]])
			return again != nil && again.Error() == err.Error()
		})
	}
	position := s.position(lines, line, 0)
	indent := position.Text[:len(position.Text)-len(strings.TrimLeft(position.Text, " \t"))]
	position.Column = len(indent) + 1
	cause, fix := s.earlierCause(lines, line)
	switch {
	case strings.Contains(position.Text, "\x00"):
		message, cause, fix = "the file is binary, UTF-32, or UTF-16 with no byte order mark", "", "save it as UTF-8"
	case strings.Contains(indent, "\t"):
		cause, fix = " (the line is indented with a tab)", "indent with spaces"
	case strings.HasPrefix(position.Text, "<<<<<<<"):
		cause, fix = " (a merge conflict is unresolved)", "keep one side, and remove the markers"
	case strings.Contains(position.Text, "{{"):
		cause, fix = " (a template must be rendered first)", "render the file, or put the value in quotes"
	case strings.HasPrefix(position.Text, "```"):
		cause, fix = " (the line is a Markdown code fence)", "remove the line"
	}
	return graph.Finding{Rule: graph.BuildFailed, Position: position, Message: "invalid YAML: " + message + cause, Fix: fix}
}

const noBreakSpace = "\u00a0"

// earlierCause looks for text that YAML takes for the start of a long value, so
// that it fails a line or two further on.
func (s *Source) earlierCause(lines []int, line int) (cause, fix string) {
	for n := max(1, line-2); n <= line; n++ {
		switch at := s.position(lines, n, 0); {
		case strings.Contains(at.Text, noBreakSpace):
			return fmt.Sprintf(" (line %d has a no-break space)", at.Line), "replace it with a plain space"
		case strings.HasPrefix(strings.TrimSpace(at.Text), "//"):
			return fmt.Sprintf(" (line %d starts with //, which is no comment here)", at.Line), "start a comment with #"
		}
	}
	return "", "check the indentation, quotes and brackets of this line and the one above it"
}
