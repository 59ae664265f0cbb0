package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/repo"
	"github.com/helmlatch/helmlatch/internal/repo/coverage"
	"github.com/helmlatch/helmlatch/internal/repo/layout"
	"github.com/helmlatch/helmlatch/policy"
)

// SuggestSources names, in the fix for a source that is not at hand, the folder of the
// repository that it seems to be made from. It first tries that with render, which takes further sources.
func (c *Coverage) SuggestSources(clusters []*repo.Cluster, o Options, render func(sources map[string]string) ([]*repo.Cluster, error)) {
	guesses := map[string]string{}
	for source, paths := range absentSources(clusters) {
		// Whoever has accepted a source is not asked about it again, and need not wait for the trial.
		if c.config.Accepts(policy.Finding{Rule: policy.IncompleteInput, Lacks: []string{source.String()}}) {
			continue
		}
		if dir := coverage.SourceFolder(c.config.Dir, source, paths, c.unreached); dir != "" {
			guesses[source.String()] = dir
		}
	}
	if len(guesses) == 0 {
		return
	}
	tried, err := render(guesses)
	if err != nil {
		return
	}
	// While a source is still absent, a new error may only be for want of its releases.
	if was, is := tally(clusters, o), tally(tried, o); is.releases <= was.releases || is.failures > was.failures ||
		is.errors > was.errors && len(absentSources(tried)) > 0 {
		return
	}
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(guesses)) {
		entries = append(entries, fmt.Sprintf("%s: %q", name, c.config.Relative(guesses[name])))
	}
	c.sources = "`sources: {" + strings.Join(entries, ", ") + "}`"
	for _, cluster := range clusters {
		for i, p := range cluster.Problems {
			if dir := guesses[strings.Join(p.Lacks, " ")]; dir != "" {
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
				own[source], absent[source] = true, append(absent[source], c.Reach.Sources[source]...)
			}
		}
	}
	return absent
}

type totals struct{ releases, failures, errors int }

func tally(clusters []*repo.Cluster, o Options) (t totals) {
	for _, c := range clusters {
		summary, findings := Judge(c, Options{Policies: o.Policies, Now: o.Now})
		t.releases, t.errors = t.releases+summary.Releases, t.errors+errorsIn(findings)
		for _, p := range c.Problems {
			if p.Failed() {
				t.failures++
			}
		}
	}
	return t
}
