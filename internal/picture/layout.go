package picture

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/helmlatch/helmlatch/graph"
)

// The page's geometry, in pixels. The fonts are monospaced so that a text's width is known here.
const (
	margin       = 16.0
	headerHeight = 34.0
	// A box is tall if it has a line for the namespace.
	shortBox, tallBox = 34.0, 46.0
	boxGap            = 8.0
	boxPadding        = 10.0
	laneHeight        = 6.0
	columnGap         = 44.0
	nameAdvance       = 7.9
	smallAdvance      = 6.1
	maxRunes          = 32
	sweeps            = 12
)

// slot is a place in a column: a release's box, or a lane that carries arrows past the column.
type slot struct {
	column      int
	y, height   float64 // y is the middle
	left, right []*slot
}

type column struct {
	// title is empty for a column of junctions.
	title    string
	x, width float64
	// gap is the room on the left, wide enough for the ranges that are written there.
	gap   float64
	slots []*slot
}

// layout places releases in a column for each wave, the first wave on the left. Arrows to one
// release share a lane through the columns between, so that they run past boxes and not under them.
type layout struct {
	columns       []*column
	boxes         map[graph.ID]*slot
	lanes         map[lane]*slot
	width, height float64
	boxHeight     float64
}

type lane struct {
	to     graph.ID
	column int
}

func newLayout(c Cluster, boxHeight float64) *layout {
	l := &layout{boxes: map[graph.ID]*slot{}, lanes: map[lane]*slot{}, boxHeight: boxHeight}
	for _, releases := range c.waves() {
		l.addColumn(c.titleOf(releases), releases)
		if junctions := slices.DeleteFunc(slices.Clone(c.Junctions), func(r Release) bool { return r.Wave != releases[0].Wave }); len(junctions) > 0 {
			l.addColumn("", junctions)
		}
	}
	for r, n := range c.arrows(Options{}) {
		l.connect(r.ID, n.ID)
		if n.Range != "" {
			col := l.columns[l.boxes[r.ID].column]
			col.gap = max(col.gap, textWidth(n.Range, smallAdvance)+columnGap)
		}
	}
	l.order()
	l.place()
	return l
}

func (l *layout) addColumn(title string, boxes []Release) {
	col := &column{title: title, gap: columnGap, width: titleWidth(title)}
	l.columns = append(l.columns, col)
	for _, r := range boxes {
		l.boxes[r.ID] = l.add(len(l.columns)-1, l.boxHeight)
		col.width = max(col.width, boxWidth(r))
	}
}

func (l *layout) add(column int, height float64) *slot {
	s := &slot{column: column, height: height}
	l.columns[column].slots = append(l.columns[column].slots, s)
	return s
}

func (l *layout) connect(from, to graph.ID) {
	at, end := l.boxes[from], l.boxes[to]
	for at.column > end.column {
		next, known := end, false
		if key := (lane{to, at.column - 1}); key.column > end.column {
			if next, known = l.lanes[key]; !known {
				next = l.add(key.column, laneHeight)
				l.lanes[key] = next
			}
		}
		at.left, next.right = append(at.left, next), append(next.right, at)
		if known {
			return
		}
		at = next
	}
}

// order untangles the arrows by the barycentre heuristic, sweeping to and fro.
func (l *layout) order() {
	for _, col := range l.columns {
		col.settle(func(*slot) []*slot { return nil })
	}
	for range sweeps {
		for _, col := range slices.Backward(l.columns) {
			col.settle(func(s *slot) []*slot { return s.right })
		}
		for _, col := range l.columns {
			col.settle(func(s *slot) []*slot { return s.left })
		}
	}
	for range sweeps {
		for _, col := range l.columns {
			col.settle(func(s *slot) []*slot { return slices.Concat(s.left, s.right) })
		}
	}
}

// settle moves each slot as near to the mean of its neighbours as the others leave room for.
func (c *column) settle(neighbours func(*slot) []*slot) {
	for _, s := range c.slots {
		if near := neighbours(s); len(near) > 0 {
			sum := 0.0
			for _, n := range near {
				sum += n.y
			}
			s.y = sum / float64(len(near))
		}
	}
	slices.SortStableFunc(c.slots, func(a, b *slot) int { return cmp.Compare(a.y, b.y) })

	// Slots that would overlap are pooled into a block, centred on where its members want to be.
	type block struct {
		slots        []*slot
		tops, height float64 // tops sums the top that each member asks for
	}
	top := func(b block) float64 { return b.tops / float64(len(b.slots)) }
	var blocks []block
	for _, s := range c.slots {
		b := block{slots: []*slot{s}, tops: s.y - s.height/2, height: s.height + boxGap}
		for len(blocks) > 0 {
			above := blocks[len(blocks)-1]
			if top(above)+above.height <= top(b) {
				break
			}
			blocks = blocks[:len(blocks)-1]
			b = block{append(above.slots, b.slots...), above.tops + b.tops - above.height*float64(len(b.slots)), above.height + b.height}
		}
		blocks = append(blocks, b)
	}
	for _, b := range blocks {
		y := top(b)
		for _, s := range b.slots {
			s.y = y + s.height/2
			y += s.height + boxGap
		}
	}
}

// place moves the drawing to the origin and sets the columns side by side.
func (l *layout) place() {
	var all []*slot
	x := margin
	for _, col := range l.columns {
		if len(all) > 0 {
			x += col.gap
		}
		col.x = x
		x += col.width
		all = append(all, col.slots...)
	}
	// The right margin leaves room for the arrows of a cycle in the last wave.
	l.width = x + columnGap
	// Unconnected parts drift apart in the sweeps, so every empty band across the drawing is closed.
	top := func(s *slot) float64 { return s.y - s.height/2 }
	slices.SortStableFunc(all, func(a, b *slot) int { return cmp.Compare(top(a), top(b)) })
	bottom, shift := headerHeight, math.Inf(1)
	for _, s := range all {
		shift = min(shift, bottom+boxGap-top(s))
		s.y += shift
		bottom = max(bottom, s.y+s.height/2)
	}
	l.height = bottom + margin
}

// path is the SVG path of an arrow. It leaves its release at startY.
func (l *layout) path(from graph.ID, n Need, startY float64) string {
	a, z := l.boxes[from], l.boxes[n.ID]
	source, target := l.columns[a.column], l.columns[z.column]
	end := target.x + target.width
	if a.column <= z.column {
		// Within a cycle: out of the right side and back in, downward arrows wider than upward ones.
		bulge := columnGap * 0.6
		if a.y < z.y {
			bulge = columnGap
		}
		return fmt.Sprintf("M%.0f %.0fC%.0f %.0f %.0f %.0f %.0f %.0f", source.x+source.width, a.y-8, end+bulge, a.y-8, end+bulge, z.y+8, end, z.y+8)
	}
	var b strings.Builder
	x, y := source.x-source.gap+columnGap, startY
	fmt.Fprintf(&b, "M%.0f %.0fH%.0f", source.x, y, x)
	curve := func(toX, toY float64) {
		fmt.Fprintf(&b, "C%.0f %.0f %.0f %.0f %.0f %.0f", (x+toX)/2, y, (x+toX)/2, toY, toX, toY)
	}
	for i := a.column - 1; i > z.column && !n.Implied; i-- {
		col, through := l.columns[i], l.lanes[lane{n.ID, i}]
		curve(col.x+col.width, through.y)
		x, y = col.x, through.y
		fmt.Fprintf(&b, "H%.0f", x)
	}
	// A straight end keeps the heads of all arrows to one release on top of each other.
	curve(end+8, z.y)
	fmt.Fprintf(&b, "H%.0f", end)
	return b.String()
}

func titleWidth(title string) float64 { return textWidth(title, nameAdvance) + 2*boxPadding }

func boxWidth(r Release) float64 {
	return max(textWidth(r.Name, nameAdvance), textWidth(r.Namespace, smallAdvance), textWidth(r.Caption(), smallAdvance)) + 2*boxPadding
}

func textWidth(s string, advance float64) float64 {
	return float64(utf8.RuneCountInString(shorten(s))) * advance
}

// shorten keeps a box narrow. The side panel has the whole text.
func shorten(s string) string {
	if runes := []rune(s); len(runes) > maxRunes {
		return string(runes[:maxRunes-1]) + "…"
	}
	return s
}
