package display

import (
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// cells returns how many columns of a terminal a text takes.
func cells(text string) int {
	n := 0
	for _, r := range text {
		n += runeCells(r)
	}
	return n
}

func runeCells(r rune) int {
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	if unicode.Is(unicode.Mn, r) {
		return 0
	}
	return 1
}

func pad(text string, n int) string { return text + strings.Repeat(" ", max(0, n-cells(text))) }

// split returns the longest start of text that fits in n cells, and the rest.
func split(text string, n int) (head, rest string) {
	for i, r := range text {
		if n -= runeCells(r); n < 0 {
			return text[:i], text[i:]
		}
	}
	return text, ""
}

func clip(text string, n int) string {
	if cells(text) <= n {
		return text
	}
	head, _ := split(text, n-1)
	return head + "…"
}

// clipLeft keeps the end of a text, where names and images differ.
func clipLeft(text string, n int) string {
	over := cells(text) - n
	if over <= 0 {
		return text
	}
	for i, r := range text {
		if over < 0 {
			return "…" + text[i:]
		}
		over -= runeCells(r)
	}
	return "…"
}

// wrap breaks text into at most limit lines of n cells, between words where it can.
func wrap(text string, n, limit int) []string {
	n = max(n, 2) // The widest character must fit.
	var lines []string
	for text != "" && len(lines) < limit {
		if len(lines) == limit-1 {
			return append(lines, clip(text, n))
		}
		head, rest := split(text, n)
		if i := strings.LastIndex(head, " "); rest != "" && rest[0] != ' ' && i > 0 {
			head, rest = text[:i], text[i:]
		}
		lines, text = append(lines, head), strings.TrimLeft(rest, " ")
	}
	return lines
}
