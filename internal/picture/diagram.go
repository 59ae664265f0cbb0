package picture

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/lists"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
)

const faultColor, afterColor = "#cf222e", "#1b7c83"

type swatch struct{ tone, fill, stroke string }

var palette = []swatch{
	{"plain", "#ffffff", "#8c959f"},
	{"external", "#f6f8fa", "#afb8c1"},
	{"junction", "#e6f6f7", afterColor},
	{"changed", "#ddf4ff", "#0969da"},
	{"removed", "#fff1e5", "#bc4c00"},
	{healthy, "#dafbe1", "#1a7f37"},
	{busy, "#fff8c5", "#9a6700"},
	{broken, "#ffebe9", faultColor},
}

// nodeNames gives each release a name of our own, so that users' text stands only in quoted labels.
func nodeNames(cluster int, c Cluster) map[graph.ID]string {
	names := make(map[graph.ID]string, len(c.Releases))
	for i, r := range slices.Concat(c.Releases, c.Junctions) {
		names[r.ID] = fmt.Sprintf("c%dr%d", cluster, i)
	}
	return names
}

// label is the lines of a release's box.
func (r Release) label() []string {
	const maxOthers = 2
	lines := append([]string{r.String()}, lists.Map(r.others[:min(len(r.others), maxOthers)], graph.ID.String)...)
	if len(r.others) > maxOthers {
		lines = append(lines, fmt.Sprintf("and %d more", len(r.others)-maxOthers))
	}
	caption := r.Caption()
	if len(r.others) > 0 {
		caption = string(r.Change.Action) // Their versions differ.
	}
	if caption != "" {
		lines = append(lines, caption)
	}
	return lines
}

func (r Release) dotColors() string {
	s := palette[slices.IndexFunc(palette, func(s swatch) bool { return s.tone == r.Tone() })]
	return fmt.Sprintf("fillcolor=%q color=%q", s.fill, s.stroke)
}

func dot(clusters []Cluster, o Options) string {
	var b strings.Builder
	b.WriteString(`digraph helmlatch {
  rankdir=RL
  newrank=true
  fontname="Helvetica"
  node [shape=box style="rounded,filled" fontname="Helvetica" fontsize=11]
  edge [color="#57606a" fontname="Helvetica" fontsize=9]
`)
	for i, c := range clusters {
		c = c.bundled()
		names := nodeNames(i, c)
		fmt.Fprintf(&b, "  subgraph cluster_%d {\n    label=%s\n    color=\"#d0d7de\"\n", i, dotString(c.Path))
		for _, releases := range c.waves() {
			fmt.Fprintf(&b, "    subgraph cluster_%d_%d {\n      label=%s\n      style=dashed\n      rank=same\n", i, releases[0].Wave, dotString(c.titleOf(releases)))
			for _, r := range releases {
				fmt.Fprintf(&b, "      %s [label=%s %s", names[r.ID], dotString(r.label()...), r.dotColors())
				if notes := r.Notes(); len(notes) > 0 {
					fmt.Fprintf(&b, " tooltip=%s", dotString(notes...))
				}
				b.WriteString("]\n")
			}
			b.WriteString("    }\n")
		}
		for _, r := range c.Junctions {
			fmt.Fprintf(&b, "    %s [label=%s shape=folder style=filled %s]\n", names[r.ID], dotString(r.label()...), r.dotColors())
		}
		for r, n := range c.arrows(o) {
			fmt.Fprintf(&b, "    %s -> %s", names[r.ID], names[n.ID])
			if attrs := n.dotAttributes(); len(attrs) > 0 {
				fmt.Fprintf(&b, " [%s]", strings.Join(attrs, " "))
			}
			b.WriteByte('\n')
		}
		b.WriteString("  }\n")
	}
	b.WriteString("}\n")
	return b.String()
}

func (n Need) dotAttributes() (attrs []string) {
	if n.Range != "" {
		attrs = append(attrs, "label="+dotString(n.Range))
	}
	if n.Faulty {
		attrs = append(attrs, fmt.Sprintf("color=%q fontcolor=%[1]q penwidth=2", faultColor))
	} else if n.After() {
		attrs = append(attrs, fmt.Sprintf("color=%q", afterColor))
	}
	if n.After() {
		attrs = append(attrs, "style=dashed arrowhead=empty tooltip="+dotString(n.Way()))
	} else if n.Implied {
		attrs = append(attrs, "style=dotted")
	}
	return attrs
}

// dotString quotes lines as one label. Graphviz expands backslash escapes and HTML entities even
// inside quotes.
func dotString(lines ...string) string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")
	quoted := lists.Map(lines, func(line string) string { return escape.Replace(termtext.Clean(line)) })
	return `"` + strings.Join(quoted, `\n`) + `"`
}

// Mermaid returns clusters as one flowchart.
func Mermaid(clusters []Cluster, o Options) string {
	var b strings.Builder
	var faulty, imposed []string
	links := 0
	b.WriteString("flowchart RL\n")
	for i, c := range clusters {
		c = c.bundled()
		names := nodeNames(i, c)
		if len(clusters) > 1 {
			fmt.Fprintf(&b, "  subgraph c%d[%s]\n  direction RL\n", i, mermaidString(c.Path))
		}
		for _, releases := range c.waves() {
			fmt.Fprintf(&b, "  subgraph c%dw%d[%s]\n", i, releases[0].Wave, mermaidString(c.titleOf(releases)))
			for _, r := range releases {
				fmt.Fprintf(&b, "    %s(%s):::%s\n", names[r.ID], mermaidString(r.label()...), r.Tone())
			}
			b.WriteString("  end\n")
		}
		for _, r := range c.Junctions {
			fmt.Fprintf(&b, "  %s[[%s]]:::%s\n", names[r.ID], mermaidString(r.label()...), r.Tone())
		}
		for r, n := range c.arrows(o) {
			arrow := "-->"
			if n.After() {
				arrow = "--o"
			} else if n.Implied {
				arrow = "-.->"
			}
			if n.Range != "" {
				arrow += "|" + mermaidString(n.Range) + "|"
			}
			fmt.Fprintf(&b, "  %s %s %s\n", names[r.ID], arrow, names[n.ID])
			if n.Faulty {
				faulty = append(faulty, fmt.Sprint(links))
			} else if n.After() {
				imposed = append(imposed, fmt.Sprint(links))
			}
			links++
		}
		if len(clusters) > 1 {
			b.WriteString("  end\n")
		}
	}
	for _, s := range palette {
		fmt.Fprintf(&b, "  classDef %s fill:%s,stroke:%s,color:#1f2328\n", s.tone, s.fill, s.stroke)
	}
	if len(imposed) > 0 {
		fmt.Fprintf(&b, "  linkStyle %s stroke:%s,stroke-dasharray:6 3\n", strings.Join(imposed, ","), afterColor)
	}
	if len(faulty) > 0 {
		fmt.Fprintf(&b, "  linkStyle %s stroke:%s,stroke-width:2px\n", strings.Join(faulty, ","), faultColor)
	}
	return b.String()
}

// mermaidString quotes lines as one label. Mermaid reads HTML, Markdown, icons and directives in
// labels, so all but a few harmless characters become entity codes.
func mermaidString(lines ...string) string {
	var b strings.Builder
	for i, line := range lines {
		if i > 0 {
			b.WriteString("<br>")
		}
		for _, c := range termtext.Clean(line) {
			if unicode.IsLetter(c) || unicode.IsDigit(c) || strings.ContainsRune(" ./-=,→", c) {
				b.WriteRune(c)
			} else {
				fmt.Fprintf(&b, "#%d;", c)
			}
		}
	}
	// An empty label is a syntax error.
	if b.Len() == 0 {
		return `" "`
	}
	return `"` + b.String() + `"`
}
