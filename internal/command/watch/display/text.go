package display

import (
	"regexp"
	"strings"

	"github.com/mattn/go-runewidth"
)

// terminal measures text in columns, the same in every locale.
var terminal = &runewidth.Condition{StrictEmojiNeutral: true}

var colours = regexp.MustCompile(`\x1b\[\d+m`)

// cells is the width of a text, which may be painted.
func cells(text string) int { return terminal.StringWidth(colours.ReplaceAllString(text, "")) }

func pad(text string, n int) string { return text + strings.Repeat(" ", max(0, n-cells(text))) }

func clip(text string, n int) string { return terminal.Truncate(text, n, "…") }

// clipLeft keeps the end of a text, where names and images differ.
func clipLeft(text string, n int) string { return terminal.TruncatePrefix(text, n, "…") }

// wrap breaks text into at most limit lines of n cells, between words where it can.
func wrap(text string, n, limit int) []string {
	n = max(n, 2) // The widest character must fit.
	var lines []string
	for text != "" && len(lines) < limit {
		head := terminal.Truncate(text, n, "")
		if len(lines) == limit-1 || head == "" {
			return append(lines, clip(text, n))
		}
		if i := strings.LastIndex(head, " "); head != text && text[len(head)] != ' ' && i > 0 {
			head = text[:i]
		}
		lines, text = append(lines, head), strings.TrimLeft(text[len(head):], " ")
	}
	return lines
}
