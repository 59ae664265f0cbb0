package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/repo"
	"github.com/helmlatch/helmlatch/internal/repo/coverage"
	"github.com/helmlatch/helmlatch/internal/repo/layout"
	"github.com/helmlatch/helmlatch/policy"
)

// suggestSources names, in the fix for a source that is not at hand, the folder of the repository that has its
// paths. The advice lists every absent source: with only some, a dependency on the rest would be an error.
func (c *survey) suggestSources(clusters []*repo.Cluster) {
	if len(c.unreached) == 0 {
		return
	}
	guesses := map[string]string{}
	var entries []string
	for source, paths := range absentSources(clusters) {
		// Whoever has accepted a source is not asked about it again.
		if c.config.Accepts(policy.Finding{Rule: policy.IncompleteInput, Lacks: []string{source.String()}}) {
			continue
		}
		written := "DIR"
		if dir := coverage.SourceFolder(c.config.Dir, source, paths, c.unreached); dir != "" {
			guesses[source.String()], written = dir, fmt.Sprintf("%q", c.config.Relative(dir))
		}
		entries = append(entries, source.String()+": "+written)
	}
	if len(entries) == 0 {
		return
	}
	slices.Sort(entries)
	c.sources = "`sources: {" + strings.Join(entries, ", ") + "}`"
	for _, cluster := range clusters {
		for i, p := range cluster.Problems {
			if dir := guesses[strings.Join(p.Lacks, " ")]; dir != "" {
				cluster.Problems[i].Quiet = false
				cluster.Problems[i].Fix = fmt.Sprintf("if it is made from %s, add to %s %s", c.config.Relative(dir), c.config.Name, c.sources)
			}
		}
	}
}

// absentSources returns the sources whose files are lacking, with the paths that are asked of them.
func absentSources(clusters []*repo.Cluster) map[flux.SourceRef][]string {
	absent := map[flux.SourceRef][]string{}
	for _, c := range clusters {
		own := map[flux.SourceRef]bool{}
		for _, p := range c.Problems {
			if source, ok := layout.ParseSource(strings.Join(p.Lacks, " ")); ok && !own[source] {
				own[source], absent[source] = true, append(absent[source], c.Visited.Sources[source]...)
			}
		}
	}
	return absent
}
