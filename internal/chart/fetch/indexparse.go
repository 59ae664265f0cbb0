package fetch

import (
	"bytes"
	"encoding/json"
	"errors"
	"iter"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/helmlatch/helmlatch/internal/chart/fault"
	"github.com/helmlatch/helmlatch/internal/lib/yamlguard"
)

const (
	// pieceSize is about how many bytes of an index are parsed at once. The parser's tree takes twenty times as many.
	pieceSize = 256 << 10
	// maxJSONNodes is higher than the limit for YAML, since JSON is decoded with no tree.
	maxJSONNodes = 6_000_000
)

func parseIndex(text []byte) (list *index, err error) {
	if !json.Valid(text) {
		// An alias may stand in another piece than its anchor.
		if list, err = decodePieces(pieces(text, pieceSize)); err != nil && !yamlguard.Refused(err) && len(text) > pieceSize {
			list, err = decodePieces(pieces(text, len(text)))
		}
	} else if err = yamlguard.CheckSize("file", text, maxJSONNodes); err == nil {
		list = &index{}
		err = json.Unmarshal(text, list)
	}
	if yamlguard.Refused(err) {
		return nil, fault.New(fault.Limit, "the repository's index.yaml is not read: %v", err)
	} else if err != nil || list.APIVersion == "" {
		return nil, errors.New("the repository's index.yaml is not a Helm index")
	}
	return list, nil
}

func decodePieces(all iter.Seq2[int, []byte]) (*index, error) {
	list, guard := &index{Entries: map[string][]entry{}}, yamlguard.Guard{MaxKeys: yamlguard.MaxKeys}
	for linesBefore, piece := range all {
		if err := yamlguard.CheckSize("file", piece, yamlguard.MaxNodes); err != nil {
			return nil, err
		}
		var document yaml.Node
		if err := yaml.Unmarshal(piece, &document); err != nil {
			return nil, err
		}
		if err := guard.Document(&document, len(piece)); err != nil {
			err.Line += linesBefore
			return nil, err
		}
		part := index{APIVersion: list.APIVersion}
		if err := document.Decode(&part); err != nil {
			return nil, err
		}
		list.APIVersion = part.APIVersion
		for chart, entries := range part.Entries {
			list.Entries[chart] = append(list.Entries[chart], slices.DeleteFunc(entries, func(e entry) bool { return e.Version == "" })...)
		}
	}
	return list, nil
}

// pieces cuts an index in block style before a chart or a version, and repeats the keys above the cut, so that each
// piece is an index too. A cut within quotes or brackets leaves a piece that does not parse.
// With each piece comes what to add to its line numbers.
func pieces(text []byte, size int) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		var (
			head, entriesLine, chartLine       []byte
			start, end, number, linesBefore    int
			chartIndent, versionIndent, indent int
		)
		for line := range bytes.Lines(text) {
			end, number = end+len(line), number+1
			content := bytes.TrimSpace(line)
			if len(content) == 0 || content[0] == '#' {
				continue
			}
			indent = len(line) - len(bytes.TrimLeft(line, " "))
			isItem := string(content) == "-" || bytes.HasPrefix(content, []byte("- "))
			var above [][]byte
			switch {
			case indent == 0:
				if entriesLine, chartLine = nil, nil; string(content) == "entries:" {
					entriesLine = line
				}
			case entriesLine == nil:
			case !isItem && (chartLine == nil || indent == chartIndent):
				chartLine, chartIndent, versionIndent, above = line, indent, 0, [][]byte{entriesLine}
			case isItem && (versionIndent == 0 || indent == versionIndent):
				versionIndent, above = indent, [][]byte{entriesLine, chartLine}
			}
			if cut := end - len(line); above != nil && cut-start > max(size, len(chartLine)+len(entriesLine)) {
				if !yield(linesBefore, slices.Concat(head, text[start:cut])) {
					return
				}
				head, start, linesBefore = slices.Concat(above...), cut, number-1-len(above)
			}
		}
		yield(linesBefore, slices.Concat(head, text[start:]))
	}
}
