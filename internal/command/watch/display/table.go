package display

import (
	"math"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/internal/flux/live"
	"github.com/helmlatch/helmlatch/internal/lib/lists"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
	"github.com/helmlatch/helmlatch/internal/rollout"
)

const (
	indent    = "  "
	gutter    = 2
	unlimited = math.MaxInt32
	// A name or an image is not cut shorter than this.
	minCell = 12
)

// table lays a report out for a width.
type table struct {
	width int
	paint termtext.Painter
	// reasonLines is how many lines a reason may take.
	reasonLines int
	// workloads chooses the releases whose workloads are listed, and is nil for none.
	workloads    func(*rollout.Status) bool
	onlyTroubled bool
}

func (t table) lines(r rollout.Report) []string {
	releases := slices.DeleteFunc(slices.Clone(r.Releases), func(s *rollout.Status) bool { return t.onlyTroubled && !troubled(s) })
	nameWidth, stateWidth, versionWidth := cells("RELEASE"), cells(string(rollout.RollingBack)), cells("VERSION")
	for _, s := range releases {
		nameWidth = max(nameWidth, cells(s.ID.String()))
		versionWidth = max(versionWidth, cells(termtext.Clean(versions(s))))
	}
	nameWidth = min(nameWidth, max(2*minCell, t.width-stateWidth-versionWidth-2*gutter))
	// Where the versions do not fit beside the name, they go under it.
	stacked := nameWidth+stateWidth+versionWidth+2*gutter > t.width
	if stacked {
		nameWidth = min(nameWidth, max(1, t.width-stateWidth-gutter))
	}
	row := func(name, state, version string, colours ...termtext.Colour) string {
		line := pad(t.paint.Paint(colours[0], clipLeft(name, nameWidth)), nameWidth+gutter) + t.paint.Paint(colours[1], clip(state, t.width-nameWidth-gutter))
		if stacked || version == "" {
			return line
		}
		return pad(line, nameWidth+stateWidth+2*gutter) + t.paint.Paint(colours[2], termtext.Clean(version))
	}

	lines := []string{row("RELEASE", "PHASE", "VERSION", termtext.Dim, termtext.Dim, termtext.Dim)}
	for _, s := range releases {
		lines = append(lines, row(s.ID.String(), state(s), versions(s), termtext.Bold, colour(s), ""))
		if stacked {
			lines = append(lines, t.paragraph(indent, versions(s), "")...)
		}
		lines = append(lines, t.paragraph(indent, obstacle(s), "")...)
		for _, note := range s.Notes {
			lines = append(lines, t.paragraph(indent, "note: "+note, termtext.Dim)...)
		}
		if t.workloads != nil && t.workloads(s) {
			lines = append(lines, t.workloadLines(s)...)
		}
	}
	t.reasonLines = max(1, t.reasonLines)
	for _, remark := range remarks(r) {
		lines = append(lines, t.paragraph("", remark, termtext.Yellow)...)
	}
	if len(r.Releases) != 1 {
		lines = append(lines, t.paragraph("", summary(r), termtext.Dim)...)
	}
	return lines
}

func (t table) paragraph(indent, text string, c termtext.Colour) []string {
	parts := wrap(termtext.Clean(text), t.width-len(indent), t.reasonLines)
	return lists.Map(parts, func(part string) string { return indent + t.paint.Paint(c, strings.TrimRight(part, " ")) })
}

// workloadLines puts each workload on a line with its first container, if there is room for that.
func (t table) workloadLines(s *rollout.Status) []string {
	nameWidth, progressWidth, containerWidth := 0, 0, 0
	for _, w := range s.Workloads {
		nameWidth, progressWidth = max(nameWidth, cells(workloadName(s, w))), max(progressWidth, cells(w.Progress()))
		for _, c := range w.Containers {
			containerWidth = max(containerWidth, cells(c.Name))
		}
	}
	room := t.width - len(indent)
	imageColumn := len(indent) + nameWidth + progressWidth + containerWidth + 3*gutter
	var lines []string
	for _, w := range s.Workloads {
		colour := termtext.Yellow
		if w.Done {
			colour = termtext.Green
		}
		title := t.paint.Paint(termtext.Cyan, clipLeft(workloadName(s, w), room))
		if nameWidth+gutter+progressWidth <= room {
			lines = append(lines, indent+pad(title, nameWidth+gutter)+t.paint.Paint(colour, w.Progress()))
		} else {
			lines = append(lines, indent+title, indent+indent+t.paint.Paint(colour, clip(w.Progress(), room-len(indent))))
		}
		for i, c := range w.Containers {
			start, name := indent+indent, clip(pad(termtext.Clean(c.Name), min(containerWidth, room/3)), room/3)
			if imageColumn+2*minCell <= t.width {
				start, name = pad("", imageColumn-containerWidth-gutter), pad(termtext.Clean(c.Name), containerWidth)
				if i == 0 {
					start, lines = pad(lines[len(lines)-1], len(start)), lines[:len(lines)-1]
				}
			}
			image := clipImage(termtext.Clean(c.Image), t.width-cells(start+name)-gutter)
			lines = append(lines, start+t.paint.Paint(termtext.Dim, name+pad("", gutter)+image))
		}
	}
	return lines
}

// clipImage gives up most of a digest before any of the name and tag.
func clipImage(image string, n int) string {
	if cells(image) > n {
		image = live.Short(image)
	}
	return clipLeft(image, n)
}

func workloadName(s *rollout.Status, w *rollout.Workload) string {
	name := w.Name
	if w.Namespace != s.Namespace {
		name = w.ID.String()
	}
	return strings.ToLower(string(w.Kind)) + " " + termtext.Clean(name)
}

func colour(s *rollout.Status) termtext.Colour {
	switch {
	case s.Outcome.Bad():
		return termtext.Red
	case s.Outcome == rollout.RolledOut:
		return termtext.Green
	}
	return termtext.Yellow
}
