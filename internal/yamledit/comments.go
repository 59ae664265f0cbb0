package yamledit

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/helmlatch/helmlatch/internal/yamlfile"
)

// comments has a count for the text of each line of comment, from its # on.
type comments map[string]int

// commentsOf asks the parser, since a # may also stand in a value. The counts are zero.
func commentsOf(document *yaml.Node) comments {
	c := comments{}
	yamlfile.Walk(document, func(n *yaml.Node) {
		for line := range strings.Lines(n.HeadComment + "\n" + n.LineComment + "\n" + n.FootComment) {
			c[strings.TrimSpace(line)] = 0
		}
	})
	return c
}

// on returns the comment that ends a line, or "".
func (c comments) on(line string) string {
	line = strings.TrimSpace(line)
	for i := range len(line) {
		if line[i] != '#' || i > 0 && line[i-1] != ' ' && line[i-1] != '\t' {
			continue
		}
		if _, known := c[line[i:]]; known {
			return line[i:]
		}
	}
	return ""
}

// lost counts how many of each comment one text has more than another.
func (c comments) lost(before, after []byte) comments {
	lost := comments{}
	for _, line := range linesOf(before) {
		lost[c.on(line)]++
	}
	for _, line := range linesOf(after) {
		lost[c.on(line)]--
	}
	return lost
}

// rescue returns a line for each lost comment on lines that are to go, and counts it as found.
func (c comments) rescue(lines []string) (kept []string) {
	for _, line := range lines {
		if comment := c.on(line); comment != "" && c[comment] > 0 {
			c[comment]--
			kept = append(kept, line[:indentOf(line)]+comment)
		}
	}
	return kept
}
