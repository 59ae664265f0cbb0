package picture

import (
	"math"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
)

const (
	shelfTitle = "wave 1, unconnected"
	// shelfWidth is how wide the shelf may grow under a narrower drawing.
	shelfWidth = 1100.0
)

// apart separates the releases that no arrow touches. In most clusters they are the greater part,
// and in the column of the first wave they would push the graph out of sight.
func (c Cluster) apart() (linked Cluster, loose []Release) {
	linked.Junctions = c.Junctions
	touched := map[graph.ID]bool{}
	for r, n := range c.arrows(Options{ImpliedEdges: true}) {
		touched[r.ID], touched[n.ID] = true, true
	}
	for _, r := range c.Releases {
		if touched[r.ID] || r.Wave != 1 {
			linked.Releases = append(linked.Releases, r)
		} else {
			loose = append(loose, r)
		}
	}
	return linked, loose
}

// shelve adds releases in rows under the drawing.
func (d *drawing) shelve(releases []Release, keys map[graph.ID]string) {
	if len(releases) == 0 {
		return
	}
	width := 0.0
	for _, r := range releases {
		width = max(width, math.Ceil(boxWidth(r)))
	}
	perRow := max(1, int((max(d.Width, shelfWidth)-2*margin+boxGap)/(width+boxGap)))
	shelf := band{Title: shelfTitle, X: margin, Y: d.Height, Width: math.Ceil(titleWidth(shelfTitle)), Height: headerHeight + boxGap}
	if d.Height > 0 {
		shelf.Y += margin
	}
	for row := range slices.Chunk(releases, perRow) {
		for i, r := range row {
			x := float64(i) * (width + boxGap)
			d.Boxes = append(d.Boxes, &box{Release: r, Key: keys[r.ID], X: shelf.X + x, Y: shelf.Y + shelf.Height, Width: width})
			shelf.Width = max(shelf.Width, x+width)
		}
		shelf.Height += d.BoxHeight + boxGap
	}
	d.Waves = append(d.Waves, shelf)
	d.Width, d.Height = max(d.Width, shelf.Width+2*margin), shelf.Y+shelf.Height
}
