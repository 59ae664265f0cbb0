package yamledit

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/helmlatch/helmlatch/internal/yamlfile"
)

func encode(document *yaml.Node, compactLists bool, indent string) ([]byte, bool) {
	avoidEncoderBugs(document)
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if compactLists {
		encoder.CompactSeqIndent()
	}
	ok := encoder.Encode(document) == nil && encoder.Close() == nil
	return indented(unmask(out.Bytes()), indent), ok
}

// hasCompactLists reports whether the first list stands level with its key. With no list, it returns fallback.
func hasCompactLists(document *yaml.Node, fallback bool) bool {
	seen, compact := false, fallback
	yamlfile.Walk(document, func(n *yaml.Node) {
		for i := 0; !seen && n.Kind == yaml.MappingNode && i < len(n.Content); i += 2 {
			if list := n.Content[i+1]; list.Kind == yaml.SequenceNode && list.Style&yaml.FlowStyle == 0 {
				seen, compact = true, list.Column == n.Content[i].Column
			}
		}
	})
	return compact
}

// avoidEncoderBugs changes what the encoder gets wrong: it spells out the tag of a merge
// key, adds line breaks to a folded scalar that has indented lines, and makes one
// quoted line of a block that has an emoji, a tab or a space at the end of a line.
func avoidEncoderBugs(document *yaml.Node) {
	yamlfile.Walk(document, func(n *yaml.Node) {
		if n.Tag == "!!merge" {
			n.Tag = ""
		}
		if n.Style == yaml.FoldedStyle && strings.Contains(strings.TrimRight(n.Value, "\n"), "\n") {
			n.Style = yaml.LiteralStyle
		}
		if n.Style == yaml.LiteralStyle {
			n.Value = maskable.ReplaceAllStringFunc(n.Value, func(s string) string { return fmt.Sprintf("\uE000%d\uE001", []rune(s)[0]) })
		}
	})
}

// A mask is a character's number, between two characters for private use.
var (
	maskable = regexp.MustCompile(`(?m) $|\t|[\x{10000}-\x{10FFFF}]`)
	mask     = regexp.MustCompile(`\x{E000}\d+\x{E001}`)
)

func unmask(text []byte) []byte {
	return mask.ReplaceAllFunc(text, func(found []byte) []byte {
		number, _ := strconv.ParseInt(strings.Trim(string(found), "\uE000\uE001"), 10, 32) // The result is read again.
		return []byte(string(rune(number)))
	})
}

// indented moves the encoder's text to the column of its source.
func indented(text []byte, indent string) (out []byte) {
	for line := range bytes.Lines(text) {
		if len(line) > 1 {
			out = append(out, indent...)
		}
		out = append(out, line...)
	}
	return out
}
