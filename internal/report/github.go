package report

import (
	"fmt"
	"strings"

	"github.com/helmlatch/helmlatch/internal/lib/lists"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
)

// github returns workflow commands, which GitHub Actions turns into annotations.
func (r *Report) github() string {
	w := &strings.Builder{}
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
		fmt.Fprintf(w, "::%s %s::%s\n", f.Severity, properties, data.Replace(escapeLines(message)))
	}
	r.writeSummary(w)
	r.writeChanges(w, false)
	return w.String()
}

// escapeLines is termtext.Escape that keeps line breaks.
func escapeLines(text string) string {
	return strings.Join(lists.Map(strings.Split(text, "\n"), termtext.Escape), "\n")
}
