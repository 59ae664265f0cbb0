// Package secret keeps the values of Secrets and the passwords of URLs out of what is printed.
package secret

import (
	"encoding/base64"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// Mask stands in for what is hidden.
const Mask = "***"

const (
	// keyLength is how much of a value's start indexes it.
	keyLength = 4
	// pieceLength is the shortest piece of a random-looking value that is recognised on its own.
	pieceLength = 6
	// maxPieces bounds the memory of a Set. Whole values are hidden beyond it.
	maxPieces = 1 << 20
	// minUnique is the length from which a word is not taken for one of the language.
	minUnique = 12
)

// Set is some values to hide, in any letter case. It is safe for concurrent use, and a nil one hides only the passwords of URLs.
type Set struct {
	// IsFile, if set, spares the names of files, which are no secret.
	IsFile func(name string) bool

	mu sync.RWMutex
	// forms has what to show for each way to write a value, by its first bytes.
	forms  map[string]map[string]string
	pieces map[string]bool
}

// Of returns a Set of some values.
func Of(values ...string) *Set {
	s := &Set{}
	for _, value := range values {
		s.Add(value)
	}
	return s
}

// Add hides a value as it is, quoted and in base64, and likewise its lines and the scalars of YAML in it.
func (s *Set) Add(value string) {
	for _, part := range append(scalarsIn(value), value) {
		if IsTrivial(part) {
			continue
		}
		quoted := strconv.Quote(part)
		s.AddAs(quoted[1:len(quoted)-1], Mask)
		s.AddAs(base64.StdEncoding.EncodeToString([]byte(part)), Mask)
		for line := range strings.Lines(part) {
			s.AddAs(strings.TrimSpace(line), Mask)
		}
	}
}

var (
	trivial = regexp.MustCompile(`(?i)^(\d{1,3}|true|false|null|[^\pL\pN]{0,5})$`)
	run     = regexp.MustCompile(`[a-z0-9]{6,}`)
)

// IsTrivial reports whether a value is one such as 1 or true, which any output has for other reasons.
func IsTrivial(value string) bool { return len(value) <= 5 && trivial.MatchString(value) }

// AddAs hides one text, and shows another for it.
func (s *Set) AddAs(text, shown string) {
	if s == nil || IsTrivial(text) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.forms == nil {
		s.forms, s.pieces = map[string]map[string]string{}, map[string]bool{}
	}
	text = lower(text)
	key := text[:min(len(text), keyLength)]
	if s.forms[key] == nil {
		s.forms[key] = map[string]string{}
	}
	// Builds run in any order, and the output must not depend on it.
	if old, known := s.forms[key][text]; !known || shown < old {
		s.forms[key][text] = shown
	}
	// Pieces find a value that a message has cut or escaped.
	for _, word := range run.FindAllString(text, -1) {
		for i := 0; shown == Mask && !isPlain(word) && i+pieceLength <= len(word) && len(s.pieces) < maxPieces; i++ {
			s.pieces[word[i:i+pieceLength]] = true
		}
	}
}

// AddFound adds those values of another Set that a text has.
func (s *Set) AddFound(other *Set, text string) {
	for _, m := range other.find(text, false) {
		s.AddAs(text[m.start:m.end], m.shown)
	}
}

// Spare forgets the values that a text has, for one that is shown anyway.
func (s *Set) Spare(text string) {
	found := s.find(text, false)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range found {
		form := lower(text[m.start:m.end])
		delete(s.forms[form[:min(len(form), keyLength)]], form)
	}
}

// Hide returns a message or a name without the values, and without the passwords of URLs.
func (s *Set) Hide(text string) string { return s.hideValues(HideURLs(text), false) }

// HideFormatted is Hide for a text with a syntax of its own, whose keywords stay.
func (s *Set) HideFormatted(text string) string { return s.hideValues(HideURLs(text), true) }

func (s *Set) hideValues(text string, formatted bool) string {
	var out strings.Builder
	done := 0
	for _, m := range s.find(text, formatted) {
		if s.IsFile == nil || !s.IsFile(pathAround(text, m)) {
			out.WriteString(text[done:m.start] + m.shown)
			done = m.end
		}
	}
	return out.String() + text[done:]
}

type match struct {
	start, end int
	shown      string
}

// find returns the places of values, in order and apart. formatted is set for a text that has syntax of its own.
func (s *Set) find(text string, formatted bool) (found []match) {
	if s == nil {
		return nil
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.forms == nil {
		return nil
	}
	text = lower(text)
	for i := range len(text) {
		m := match{i, i, Mask}
		if i+pieceLength <= len(text) && s.pieces[text[i:i+pieceLength]] {
			m.end = i + pieceLength
		}
		for n := 1; n <= keyLength && i+n <= len(text); n++ {
			for form, shown := range s.forms[text[i:i+n]] {
				if end := endOf(form, text, i, formatted); end > m.end || end == m.end && shown < m.shown {
					m.end, m.shown = end, shown
				}
			}
		}
		switch last := len(found) - 1; {
		case m.end == i:
		case last < 0 || i >= found[last].end:
			found = append(found, m)
		case m.end > found[last].end:
			found[last].end, found[last].shown = m.end, Mask
		}
	}
	return found
}

// endOf returns where a value that starts at an offset of text ends, or that offset if it does not stand there.
func endOf(form, text string, start int, formatted bool) int {
	end := start
	for end < len(text) && end-start < len(form) && text[end] == form[end-start] {
		end++
	}
	before, after := text[:start], text[end:]
	var found bool
	switch {
	case end-start < len(form):
		found = end-start >= 2*minUnique || strings.HasPrefix(after, "...") || strings.HasPrefix(after, "…")
	case len(form) >= pieceLength && !isPlain(form):
		found = true
	case len(form) >= pieceLength:
		found = !isAlphanumeric(text, start-1) && !isAlphanumeric(text, end)
	default:
		found = !continuesWord(text, start-1, -1) && !continuesWord(text, end, 1)
	}
	if !found || formatted && isPlain(form) && !isName(before, after) {
		return start
	}
	return end
}

// isName reports whether a word between two texts is half of a namespace/name or a whole value, and so no keyword, key or tag.
func isName(before, after string) bool {
	between := func(left, right string) bool {
		return strings.HasSuffix(before, left) && strings.HasPrefix(after, right)
	}
	return between("/", "") && !between("</", "") || between("", "/") || between(`"`, `"`) && !between(`"`, `":`) || between(">", "<")
}

// isPlain reports whether a text in lower case may be a word of the language.
func isPlain(text string) bool {
	return len(text) < minUnique && !strings.ContainsFunc(text, func(r rune) bool { return r < 'a' || r > 'z' })
}

func isAlphanumeric(text string, i int) bool {
	return i >= 0 && i < len(text) && ('a' <= text[i]|0x20 && text[i]|0x20 <= 'z' || '0' <= text[i] && text[i] <= '9')
}

// continuesWord reports whether the byte at i belongs to the name beside it, which a full stop does not.
func continuesWord(text string, i, direction int) bool {
	return isAlphanumeric(text, i) || isAlphanumeric(text, i+direction) && strings.IndexByte("-._", text[i]) >= 0
}

// WordAround widens a part of a text to the name that it stands in.
func WordAround(text string, start, end int) (int, int) {
	// No name of an object is longer.
	const maxName = 253
	for limit := start - maxName; start > limit && continuesWord(text, start-1, -1); {
		start--
	}
	for limit := end + maxName; end < limit && continuesWord(text, end, 1); {
		end++
	}
	return start, end
}

func pathAround(text string, m match) string {
	const ends = " \t\n\"'`:,;@()[]<>\x1b"
	after := text[m.end:]
	if i := strings.IndexAny(after, ends); i >= 0 {
		after = after[:i]
	}
	return text[strings.LastIndexAny(text[:m.start], ends)+1:m.end] + after
}

// lower keeps every offset, which strings.ToLower does not.
func lower(text string) string {
	out := []byte(text)
	for i, c := range out {
		if 'A' <= c && c <= 'Z' {
			out[i] = c | 0x20
		}
	}
	return string(out)
}
