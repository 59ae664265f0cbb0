package report

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/helmlatch/helmlatch/internal/lib/lists"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
)

// The bytes that are kept of a name and of a message.
const maxName, maxMessage = 200, 1500

var (
	backticks = regexp.MustCompile("`+")
	// wordParts sets a word apart from the punctuation of the sentence around it.
	wordParts = regexp.MustCompile(`^(\(?)(.+?)(\)?[,.:;?]?)$`)
	plainWord = regexp.MustCompile(`^(\pL+(['-]\pL+)*|\d{1,6})$`)
)

// code returns a text as a code span, the one place where a code host makes no link, mention or emoji of it. Escaping does not stop those.
func code(text string) string { return span(termtext.Line(text, maxName)) }

func span(text string) string {
	if text = strings.TrimSpace(text); text == "" {
		return ""
	}
	fence := "`"
	for _, run := range backticks.FindAllString(text, -1) {
		fence = max(fence, run+"`")
	}
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}

// sentence returns a message with all but its plain words in code spans.
func sentence(text string) string {
	words := strings.Fields(termtext.Line(text, maxMessage))
	for i, word := range words {
		if parts := wordParts.FindStringSubmatch(word); !plainWord.MatchString(parts[2]) {
			words[i] = parts[1] + span(parts[2]) + parts[3]
		}
	}
	return strings.Join(words, " ")
}

// someCode lists the first of some names, and counts the others.
func someCode[T any](names []T, shown int) string {
	spans := make([]string, len(names))
	for i, name := range names[:min(len(names), shown)] {
		spans[i] = code(fmt.Sprint(name))
	}
	return termtext.Some(spans, shown)
}

// A | ends a cell even in a code span, and parsers differ on one that follows two backslashes.
var cellEscapes = strings.NewReplacer(`\|`, `\ \|`, `|`, `\|`)

func tableRow(cells ...string) string {
	return "| " + strings.Join(lists.Map(cells, cellEscapes.Replace), " | ") + " |\n"
}

func tableHead(titles ...string) string {
	return tableRow(titles...) + strings.Repeat("|---", len(titles)) + "|\n"
}
