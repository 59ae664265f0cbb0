package picture

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
)

var (
	//go:embed page.html
	pageTemplate string
	//go:embed page.css
	pageStyle string
	//go:embed page.js
	pageScript string
)

// page is what page.html shows. All of the users' text goes through the template's escaping: the
// script gets no data, and only toggles classes.
type page struct {
	Policy       string
	Style        template.CSS
	Script       template.JS
	ImpliedEdges bool
	// Imposed is true if Kustomizations impose any of the arrows.
	Imposed  bool
	Clusters []drawing
}

type drawing struct {
	Path, Summary string
	// Namespace is set if it is that of every release, and the boxes then leave it out.
	Namespace                string
	Width, Height, BoxHeight float64
	Waves                    []band
	Boxes                    []*box
	Arrows                   []arrow
}

type band struct {
	Title               string
	X, Y, Width, Height float64
}

type box struct {
	Release
	Key              string
	X, Y, Width      float64
	Upstream, Needed []link
}

// link is a line in the side panel that leads to another release.
type link struct {
	Need
	Key string
}

type arrow struct {
	Need
	From, To, Path string
	LabelX, LabelY float64
}

func writePage(w io.Writer, clusters []Cluster, o Options) error {
	t := template.Must(template.New("page").Funcs(template.FuncMap{"shorten": shorten}).Parse(pageTemplate)) // our own embedded file
	p := page{
		Policy:       fmt.Sprintf("default-src 'none'; img-src data:; style-src '%s'; script-src '%s'", sourceHash(pageStyle), sourceHash(pageScript)),
		Style:        template.CSS(pageStyle), // our own embedded file
		Script:       template.JS(pageScript), // our own embedded file
		ImpliedEdges: o.ImpliedEdges,
	}
	for i, c := range clusters {
		p.Clusters = append(p.Clusters, draw(i, c))
		p.Imposed = p.Imposed || slices.ContainsFunc(p.Clusters[i].Arrows, arrow.After)
	}
	var out strings.Builder
	if err := t.Execute(&out, p); err != nil {
		return err
	}
	// The template's escaping protects a browser, but the page may be printed to a terminal or a CI log.
	_, err := io.WriteString(w, termtext.CleanLines(out.String()))
	return err
}

func sourceHash(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}

func draw(number int, whole Cluster) drawing {
	c := whole.bundled()
	keys := nodeNames(number, c)
	d := drawing{Path: c.Path, Summary: whole.summary(), Namespace: c.onlyNamespace(), BoxHeight: tallBox}
	if d.Namespace != "" {
		d.BoxHeight = shortBox
	}
	linked, loose := c.apart()
	if len(linked.Releases) > 0 {
		d.connect(linked, keys)
	}
	d.shelve(loose, keys)
	return d
}

// connect adds releases in a column for each wave, with their arrows.
func (d *drawing) connect(c Cluster, keys map[graph.ID]string) {
	l := newLayout(c, d.BoxHeight)
	d.Width, d.Height = math.Ceil(l.width), math.Ceil(l.height)
	for _, col := range l.columns {
		if col.title != "" {
			d.Waves = append(d.Waves, band{Title: col.title, X: math.Round(col.x), Width: math.Round(col.width), Height: d.Height})
		}
	}
	boxes := make(map[graph.ID]*box, len(c.Releases))
	for _, r := range slices.Concat(c.Releases, c.Junctions) {
		col := l.columns[l.boxes[r.ID].column]
		b := &box{Release: r, Key: keys[r.ID], X: math.Round(col.x), Y: math.Round(l.boxes[r.ID].y - l.boxHeight/2), Width: math.Round(col.width)}
		boxes[r.ID] = b
		d.Boxes = append(d.Boxes, b)
	}
	for _, b := range d.Boxes {
		starts := l.starts(b.Release)
		for _, n := range b.Needs {
			b.Upstream = append(b.Upstream, link{n, keys[n.ID]})
			boxes[n.ID].Needed = append(boxes[n.ID].Needed, link{Need{ID: b.ID, Range: n.Range, Via: n.Via, Faulty: n.Faulty}, b.Key})
			y := cmp.Or(starts[n.ID], l.boxes[b.ID].y)
			d.Arrows = append(d.Arrows, arrow{n, b.Key, keys[n.ID], l.path(b.ID, n, y), b.X - 5, math.Round(y) - 3})
		}
	}
}

// starts spreads the arrows of a release with ranges along its left side, a line for each.
func (l *layout) starts(r Release) map[graph.ID]float64 {
	if !slices.ContainsFunc(r.Needs, func(n Need) bool { return n.Range != "" }) {
		return nil
	}
	drawn := slices.DeleteFunc(slices.Clone(r.Needs), func(n Need) bool { return n.Implied })
	nextY := func(n Need) float64 {
		if through, ok := l.lanes[lane{n.ID, l.boxes[r.ID].column - 1}]; ok {
			return through.y
		}
		return l.boxes[n.ID].y
	}
	slices.SortStableFunc(drawn, func(a, b Need) int { return cmp.Compare(nextY(a), nextY(b)) })
	step := min(15, (l.boxHeight-4)/float64(max(1, len(drawn)-1)))
	starts := make(map[graph.ID]float64, len(drawn))
	for i, n := range drawn {
		starts[n.ID] = l.boxes[r.ID].y + (float64(i)-float64(len(drawn)-1)/2)*step
	}
	return starts
}
