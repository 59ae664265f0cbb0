package check

import (
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/repo"
	"github.com/helmlatch/helmlatch/internal/repo/config"
	"github.com/helmlatch/helmlatch/policy"
)

// accept drops the incomplete-input findings that the owner has accepted, and tells how to accept each of the others.
func accept(file *config.File, c *repo.Cluster, found []policy.Finding) (kept []policy.Finding) {
	if file == nil {
		return found
	}
	for _, f := range found {
		if f.Rule == policy.IncompleteInput {
			p := f
			if p.Position.File == "" {
				p.Position = locate(c, f)
			}
			for _, id := range f.Related {
				p.Lacks = slices.Concat(p.Lacks, graph.Variables(id.String()))
			}
			left := file.Unaccepted(p)
			if len(left) == 0 {
				continue
			}
			f.Fix = strings.TrimPrefix(f.Fix+"; to leave it unchecked, "+file.AcceptAdvice(left), "; ")
		}
		kept = append(kept, f)
	}
	return kept
}

// countAccepted counts the parts that could not be rendered, and that the owner has accepted.
func countAccepted(file *config.File, problems []policy.Finding) (n int) {
	for _, p := range problems {
		if file != nil && file.Accepts(p) {
			n++
		}
	}
	return n
}
