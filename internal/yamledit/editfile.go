package yamledit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/helmlatch/helmlatch/internal/yamlfile"
)

// Why EditFile refuses a file.
var (
	ErrJSON     = errors.New("an edit would turn JSON into YAML")
	ErrLayout   = errors.New("the document cannot be edited without losing its comments or layout")
	errEncoding = errors.New("an edit keeps only UTF-8: save the file as that")
)

// EditFile is Rewrite for a text that is to replace data: it keeps the line ends
// and the byte order mark, and refuses to lose anything.
func EditFile(data []byte, docs []*yamlfile.Document, edits []Edit) ([]byte, error) {
	if !utf8.Valid(data) {
		return nil, errEncoding
	}
	if text := yamlfile.Text(data); json.Valid(text) || yamlfile.IsJSON(text) {
		return nil, ErrJSON
	}
	text, losses, err := Rewrite(data, docs, edits)
	if err != nil {
		return nil, err
	}
	if len(losses) > 0 {
		return nil, fmt.Errorf("line %d: %w", losses[0].Position.Line, ErrLayout)
	}
	return savedLike(data, text), nil
}

var savedLine = regexp.MustCompile(`[^\r\n]*(?:\r\n?|\n)|[^\r\n]+`)

// savedLike undoes Text. New lines end as the first line of data does.
func savedLike(data, text []byte) []byte {
	unmarked := bytes.TrimPrefix(data, []byte(yamlfile.ByteOrderMark))
	saved, lines := savedLine.FindAllString(string(unmarked), -1), slices.Collect(strings.Lines(string(text)))
	end := "\n"
	if len(saved) > 1 {
		end = saved[0][len(strings.TrimRight(saved[0], "\r\n")):]
	}
	for i, line := range lines {
		lines[i] = strings.Replace(line, "\n", end, 1)
	}
	// A file may mix its line ends.
	if old := yamlfile.Text(data); strings.ReplaceAll(string(old), "\n", end) != string(unmarked) {
		for _, block := range match(slices.Collect(strings.Lines(string(old))), slices.Collect(strings.Lines(string(text)))) {
			copy(lines[block.B:], saved[block.A:block.A+block.Size])
		}
	}
	return slices.Concat(data[:len(data)-len(unmarked)], []byte(strings.Join(lines, "")))
}
