package report

import (
	"bufio"
	"fmt"
	"strings"

	"github.com/helmlatch/helmlatch/internal/lib/termtext"
)

// writeGitHub writes workflow commands, which GitHub Actions turns into annotations.
func (r *Report) writeGitHub(w *bufio.Writer) {
	data := strings.NewReplacer("%", "%25", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
	for _, f := range r.merged() {
		properties := "title=" + property.Replace(termtext.Escape("helmlatch "+f.Rule))
		if f.Position.File != "" {
			properties += ",file=" + property.Replace(termtext.Escape(f.Position.File))
		}
		if f.Position.Line > 0 {
			properties += fmt.Sprintf(",line=%d,col=%d", f.Position.Line, max(1, f.Position.Column))
		}
		f.Cluster = strings.Join(f.clusters, ", ")
		// The log shows only the message, and is all there is of a finding past GitHub's cap on annotations.
		message := placeOf(f.Finding) + ": " + r.prose(f.Finding)
		_, _ = fmt.Fprintf(w, "::%s %s::%s\n", f.Severity, properties, data.Replace(escapeLines(message)))
	}
	r.writeSummary(w)
	r.writeChanges(w, false)
}

// escapeLines is termtext.Escape that keeps line breaks.
func escapeLines(text string) string {
	lines := strings.Split(text, "\n")
	for i := range lines {
		lines[i] = termtext.Escape(lines[i])
	}
	return strings.Join(lines, "\n")
}
