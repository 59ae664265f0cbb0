package display

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/internal/lib/termtext"
	"github.com/helmlatch/helmlatch/internal/rollout"
)

const eraseLine, eraseBelow, cursorUp = "\x1b[2K", "\x1b[J", "\x1b[A"

// screen redraws a table in place.
type screen struct {
	w     io.Writer
	paint termtext.Painter
	size  func() (width, height int)
	drawn []line
}

func (s *screen) Show(r rollout.Report) {
	width, height := s.size()
	// The cursor cannot go back to a line that has scrolled away, so the table must fit.
	lines := fit(r, width, max(2, height-1))
	if slices.EqualFunc(lines, s.drawn, slices.Equal) {
		return
	}
	// To erase all first would flicker, and from the top row tmux would save each table in its history.
	frame := s.rewind()
	for _, l := range lines {
		frame += eraseLine + l.render(s.paint) + "\n"
	}
	s.drawn = lines
	_, _ = io.WriteString(s.w, frame+eraseBelow)
}

func (s *screen) Close() {
	if s.drawn != nil {
		// Erasing from the second row keeps this table out of tmux's history too.
		_, _ = io.WriteString(s.w, s.rewind()+eraseLine+"\n"+eraseBelow+cursorUp)
		s.drawn = nil
	}
}

// rewind moves the cursor to the start of what was drawn.
func (s *screen) rewind() string {
	// A window that was made narrower has folded the lines that were drawn.
	width, _ := s.size()
	rows := 0
	for _, l := range s.drawn {
		rows += 1 + max(0, l.width()-1)/max(1, width)
	}
	if rows == 0 {
		return ""
	}
	return fmt.Sprintf("\r\x1b[%dA", rows)
}

// fit returns the fullest table that fits. It gives up, in turn, the workloads of releases that
// have rolled out, those releases, the details of the others, and the last of those.
func fit(r rollout.Report, width, height int) []line {
	var lines []line
	for _, t := range []table{
		{width: width, reasonLines: 3, workloads: func(*rollout.Status) bool { return true }},
		{width: width, reasonLines: 3, workloads: troubled},
		{width: width, reasonLines: 2, workloads: troubled, onlyTroubled: true},
		{width: width, reasonLines: 1, onlyTroubled: true},
		{width: width, onlyTroubled: true},
	} {
		if lines = t.lines(r); len(lines) <= height {
			return lines
		}
	}
	return append(lines[:height-1], line{{clip("… "+summary(r), width), termtext.Dim}})
}

func troubled(s *rollout.Status) bool { return s.Outcome != rollout.RolledOut }

// line is a row of the screen, in pieces of one colour.
type line []span

type span struct {
	text   string
	colour termtext.Colour
}

func (l line) render(paint termtext.Painter) string {
	var b strings.Builder
	for _, s := range l {
		if s.colour == "" {
			b.WriteString(s.text)
		} else {
			b.WriteString(paint.Paint(s.colour, s.text))
		}
	}
	return strings.TrimRight(b.String(), " ")
}

func (l line) width() int { return cells(l.render(false)) }
