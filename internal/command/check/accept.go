package check

import (
	"strings"

	"github.com/helmlatch/helmlatch/internal/repo/config"
	"github.com/helmlatch/helmlatch/internal/repo/load"
	"github.com/helmlatch/helmlatch/internal/repo/manifest"
	"github.com/helmlatch/helmlatch/policy"
)

// accept drops the incomplete-input findings that the owner has accepted, and tells how to accept each of the others.
func accept(file *config.File, c *load.Cluster, found []policy.Finding, problems []manifest.Problem) (kept []policy.Finding) {
	if file == nil {
		return found
	}
	type key struct {
		manifest.Position
		message string
	}
	inputs := map[key]manifest.Inputs{}
	for _, p := range problems {
		inputs[key{p.Position, p.Message}] = p.Inputs
	}
	for _, f := range found {
		if f.Rule == policy.IncompleteInput {
			p := manifest.Problem{Position: manifest.Position(f.Position), Object: f.Object}
			if p.Inputs = inputs[key{p.Position, f.Message}]; p.File == "" {
				p.Position = locate(c, f)
			}
			for _, id := range f.Related {
				p.Inputs = p.Inputs.WithVariables(id.String())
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
func countAccepted(file *config.File, problems []manifest.Problem) (n int) {
	for _, p := range problems {
		if file != nil && file.Accepts(p) {
			n++
		}
	}
	return n
}
