// Package termtext prepares text for a terminal.
package termtext

import (
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/term"

	"github.com/helmlatch/helmlatch/internal/lib/lists"
)

// Clean returns text as one line that cannot act on a terminal or a CI log.
func Clean(text string) string { return Defuse(Escape(text)) }

// CleanLines is Clean for each line of text.
func CleanLines(text string) string {
	return strings.Join(lists.Map(strings.Split(text, "\n"), Clean), "\n")
}

// Defuse changes a line that a CI runner would take for a workflow command.
func Defuse(line string) string {
	if strings.HasPrefix(strings.TrimSpace(line), "::") {
		line = "./" + line
	}
	return strings.ReplaceAll(line, "##[", "## [")
}

// IsControl reports whether a character acts on a terminal, or changes the direction of text.
func IsControl(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, r)
}

// Escape turns line breaks and tabs into spaces, and spells out control characters.
func Escape(text string) string {
	var out strings.Builder
	for _, r := range text {
		switch {
		case unicode.IsSpace(r):
			out.WriteByte(' ')
		case IsControl(r):
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Line is Clean, but cuts the text to at most limit bytes, an ellipsis included.
func Line(text string, limit int) string {
	const ellipsis = "..."
	if text = Clean(text); len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len(ellipsis)], "") + ellipsis
}

// IsTerminal reports whether a reader or writer is a terminal.
func IsTerminal(stream any) bool {
	file, ok := stream.(interface{ Fd() uintptr })
	return ok && term.IsTerminal(int(file.Fd()))
}

// Colour is the parameter of an ANSI escape sequence.
type Colour string

// The colours in use.
const (
	Bold   Colour = "1"
	Dim    Colour = "2"
	Red    Colour = "31"
	Green  Colour = "32"
	Yellow Colour = "33"
	Cyan   Colour = "36"
)

// Painter colours text if it is true, and leaves it plain if not.
type Painter bool

// NewPainter returns a Painter that colours only on a terminal, and without NO_COLOR.
func NewPainter(w io.Writer) Painter {
	return Painter(IsTerminal(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb")
}

// Paint returns text in a colour, or plain for none.
func (p Painter) Paint(c Colour, text string) string {
	if !p || c == "" || text == "" {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}

// Twigs returns what goes before the i'th of n siblings in a tree, and before its children.
func Twigs(i, n int) (branch, below string) {
	if i == n-1 {
		return "└── ", "    "
	}
	return "├── ", "│   "
}
