package secret

import (
	"regexp"
	"slices"
	"strings"
)

// An address ends only at white space: nobody need have escaped its password or its query, so any other character may be part of those.
var (
	// logins have what to hide as a group.
	logins = []*regexp.Regexp{
		// A token may stand in place of the user, but not with ssh. A password may hold a slash, so only a digest tells host:443/chart@ from one.
		regexp.MustCompile(`ssh://[^\s/:@]*@[^\s/@]*(?:/|\s|$)|://[^\s/:@]*:\d+/[^\s@]*@sha\d+:|://([^\s/:@]*:\S*|[^\s/]+)@`),
		// A message that was cut short may end before the @.
		regexp.MustCompile(`://([^\s/@]+)(?:\.\.\.|…)`),
		// An address may lack its scheme, as a remote base does, but image:tag@digest is none. An escape of JSON before it stays whole.
		regexp.MustCompile(`(?i)(?:\\u[0-9a-f]{4}|\\.)?(?:[\w.%-]+:[^\s@]*@sha\d+(?:[^\w./-]|\.\.\.|$)|([\w.%-]+:[^\s@/:]\S*)@[\w\[])`),
	}
	// The group of address leaves out the punctuation that closes a quotation.
	address   = regexp.MustCompile(`(?i)((?:://|\w\.[a-z]{2,}[:/])(?:\\\S|\S)*?)(?:\\?["'\x60>](?:\\"|["'\x60>)\]},;:.])*)?(?:\s|$)`)
	parameter = regexp.MustCompile(`(?:[?&](?:amp;)?|\\u0026)([\w.-]+)=`)
	// kustomizeParameters are those of a remote base. Any other may be a token.
	kustomizeParameters = []string{"ref", "version", "timeout", "submodules"}
	// In XML, HTML and the JSON of a page, a user's quotes and angle brackets are escaped, so a raw one is syntax.
	textInMarkup = regexp.MustCompile(`(?:\\["\\]|[^"<>])+`)
)

// HideURLs returns a text without the logins and the queries' values of its URLs.
func HideURLs(text string) string { return hideURLs(text, false) }

func hideURLs(text string, markup bool) string {
	var out strings.Builder
	for word := range strings.SplitAfterSeq(text, " ") {
		switch {
		case !strings.Contains(word, "://") && !strings.ContainsAny(word, "@?"): // This spares most of a large output the patterns.
			out.WriteString(word)
		case markup:
			out.WriteString(textInMarkup.ReplaceAllStringFunc(word, hideAddresses))
		default:
			out.WriteString(hideAddresses(word))
		}
	}
	return out.String()
}

// hideAddresses hides the secrets of both readings where there are two, as with an @ in a query.
func hideAddresses(text string) string {
	spans := queryValues(text)
	for _, login := range logins {
		for _, at := range login.FindAllStringSubmatchIndex(text, -1) {
			spans = append(spans, span{at[2], at[3]})
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	var out strings.Builder
	done := 0
	for _, s := range spans {
		if s.start >= done && s.end > s.start {
			out.WriteString(text[done:s.start] + Mask)
			done = s.end
		} else if s.start < done {
			done = max(done, s.end)
		}
	}
	return out.String() + text[done:]
}

type span struct{ start, end int }

// queryValues takes each value to run up to the next parameter.
func queryValues(text string) (values []span) {
	for _, at := range address.FindAllStringSubmatchIndex(text, -1) {
		start, end := at[2], at[3]
		for _, p := range slices.Backward(parameter.FindAllStringSubmatchIndex(text[start:end], -1)) {
			if !slices.Contains(kustomizeParameters, text[start+p[2]:start+p[3]]) {
				values = append(values, span{start + p[1], end})
			}
			end = start + p[0]
		}
	}
	return values
}
