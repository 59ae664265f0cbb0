package yamledit

import (
	"cmp"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/internal/lib/lists"
)

// splice carries an edit over to the text as its author laid it out, since the
// encoder drops blank lines and indents its own way. before and after are the
// encoder's text without the edit and with it. The result is a guess, for the
// caller to verify, and nil if there is none. Lost comments stay where they stood.
func splice(original, before, after []byte, lost comments) []byte {
	// The encoder puts blank lines of its own around comments.
	s := splicer{original: linesOf(original), before: slices.DeleteFunc(linesOf(before), isEmpty), origin: map[int]int{}}
	var filled []int
	for i, line := range s.original {
		if !isEmpty(line) {
			filled = append(filled, i)
		}
	}
	for _, block := range match(wordsOf(s.before), wordsOf(slices.DeleteFunc(slices.Clone(s.original), isEmpty))) {
		for i := range block.Size {
			s.origin[block.A+i] = filled[block.B+i]
		}
	}
	edited := slices.DeleteFunc(linesOf(after), isEmpty)
	var out []string
	copied := 0
	for _, change := range changes(s.before, edited) {
		from, to, ok := s.span(change.I1, change.I2)
		if !ok || from < copied || to < from {
			return nil
		}
		out = append(append(out, s.original[copied:from]...), lost.rescue(s.original[from:to])...)
		out = append(out, s.layOut(edited[change.J1:change.J2], change.I1, change.I2)...)
		copied = to
	}
	return []byte(strings.Join(append(out, s.original[copied:]...), "\n") + "\n")
}

type splicer struct {
	original, before []string
	// origin maps a line of before to that of original, if it has one.
	origin map[int]int
}

// span returns the lines of original that stand for before[from:to].
func (s splicer) span(from, to int) (start, end int, ok bool) {
	first, hasFirst := s.origin[from]
	last, hasLast := s.origin[to-1]
	switch {
	case from < to:
		// The encoder joins the lines of a long value, which then lies between its neighbours.
		if previous, ok := s.origin[from-1]; !hasFirst && ok {
			first, hasFirst = previous+1, true
		}
		if next, ok := s.origin[to]; !hasLast && (ok || to == len(s.before)) {
			last, hasLast = cmp.Or(next, len(s.original))-1, true
		}
		for first < last && isEmpty(s.original[first]) {
			first++
		}
		for first < last && isEmpty(s.original[last]) {
			last--
		}
		return first, last + 1, hasFirst && hasLast
	case hasLast:
		return last + 1, last + 1, true
	case from == len(s.before):
		return len(s.original), len(s.original), true
	}
	return first, first, hasFirst
}

// layOut returns the lines that take the place of before[from:to]. One that only
// changes a line keeps the author's spaces around the change.
func (s splicer) layOut(lines []string, from, to int) []string {
	moved := slices.Clone(s.indent(lines, from))
	for i := 0; len(lines) == to-from && i < len(lines); i++ {
		if origin, ok := s.origin[from+i]; ok && indentOf(s.before[from+i]) == indentOf(lines[i]) {
			moved[i] = changeLine(s.original[origin], strings.TrimLeft(s.before[from+i], " "), strings.TrimLeft(lines[i], " "))
		}
	}
	return moved
}

// changeLine makes the change from old to edited in line, which is old but for its spaces.
func changeLine(line, old, edited string) string {
	start, end := indentOf(line), len(line)
	head, tail, shared := 0, 0, min(len(old), len(edited))
	for i := 0; i < shared && old[i] == edited[i]; i++ {
		if at := strings.IndexByte(line[start:], old[i]); old[i] != ' ' && at >= 0 {
			head, start = i+1, start+at+1
		}
	}
	for i := 1; head+i <= shared && old[len(old)-i] == edited[len(edited)-i]; i++ {
		if at := strings.LastIndexByte(line[start:end], old[len(old)-i]); old[len(old)-i] != ' ' && at >= 0 {
			tail, end = i, start+at
		}
	}
	return line[:start] + edited[head:len(edited)-tail] + line[end:]
}

// indent moves new lines, which go at before[at], as far as their nearest sibling is moved in original.
func (s splicer) indent(lines []string, at int) []string {
	if len(lines) == 0 {
		return nil
	}
	depth := indentOf(lines[0])
	isItem := func(line string) bool { return strings.HasPrefix(line[depth:], "- ") }
	for i := min(at, len(s.before)-1); i >= 0; i-- {
		if origin, ok := s.origin[i]; ok && indentOf(s.before[i]) == depth && isItem(s.before[i]) == isItem(lines[0]) {
			shift := indentOf(s.original[origin]) - depth
			lines = slices.Clone(lines)
			for j, line := range lines {
				lines[j] = strings.Repeat(" ", max(0, indentOf(line)+shift)) + line[indentOf(line):]
			}
			break
		}
	}
	return lines
}

func linesOf(text []byte) []string {
	return strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")
}

// wordsOf returns the lines without their spaces.
func wordsOf(lines []string) []string {
	return lists.Map(lines, func(line string) string { return strings.Join(strings.Fields(line), "") })
}

func isEmpty(line string) bool { return strings.TrimSpace(line) == "" }

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }
