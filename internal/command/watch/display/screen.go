package display

import (
	"fmt"
	"io"
	"slices"

	"github.com/helmlatch/helmlatch/internal/lib/termtext"
	"github.com/helmlatch/helmlatch/internal/rollout"
)

const eraseLine, eraseBelow, cursorUp = "\x1b[2K", "\x1b[J", "\x1b[A"

// screen redraws a table in place.
type screen struct {
	w     io.Writer
	paint termtext.Painter
	size  func() (width, height int)
	drawn []string
}

func (s *screen) Show(r rollout.Report) {
	width, height := s.size()
	// The cursor cannot go back to a line that has scrolled away, so the table must fit.
	lines := fit(r, s.paint, width, max(2, height-1))
	if slices.Equal(lines, s.drawn) {
		return
	}
	// To erase all first would flicker, and from the top row tmux would save each table in its history.
	frame := s.rewind()
	for _, l := range lines {
		frame += eraseLine + l + "\n"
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
		rows += 1 + max(0, cells(l)-1)/max(1, width)
	}
	if rows == 0 {
		return ""
	}
	return fmt.Sprintf("\r\x1b[%dA", rows)
}

// fit returns the fullest table that fits. It gives up, in turn, the workloads of releases that
// have rolled out, those releases, the details of the others, and the last of those.
func fit(r rollout.Report, paint termtext.Painter, width, height int) (lines []string) {
	for _, t := range []table{
		{reasonLines: 3, workloads: always},
		{reasonLines: 3, workloads: troubled},
		{reasonLines: 2, workloads: troubled, onlyTroubled: true},
		{reasonLines: 1, onlyTroubled: true},
		{onlyTroubled: true},
	} {
		t.width, t.paint = width, paint
		if lines = t.lines(r); len(lines) <= height {
			return lines
		}
	}
	return append(lines[:height-1], paint.Paint(termtext.Dim, clip("… "+summary(r), width)))
}

func always(*rollout.Status) bool { return true }

func troubled(s *rollout.Status) bool { return s.Outcome != rollout.RolledOut }
