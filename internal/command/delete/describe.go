package delete

import (
	"fmt"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
)

// Describe returns the plan as a numbered list, with what may surprise whoever confirms it.
func (p Plan) Describe(g *graph.Graph) string {
	var out strings.Builder
	for i, step := range p {
		for _, id := range step {
			line := fmt.Sprintf("%d. %s", i+1, id)
			if notes := caveats(g.Release(id), step); len(notes) > 0 {
				line += " (" + strings.Join(notes, "; ") + ")"
			}
			out.WriteString(termtext.Clean(line) + "\n")
		}
	}
	return out.String()
}

func caveats(r *graph.Release, step []graph.ID) (notes []string) {
	if r.Terminating {
		notes = append(notes, "already being deleted")
	}
	if r.Suspended {
		notes = append(notes, "suspended, so Flux will leave its workloads installed")
	}
	for _, peer := range step {
		if peer != r.ID && r.DependsOn(peer) {
			notes = append(notes, "in a cycle with "+peer.String())
			break
		}
	}
	for _, kind := range []graph.Kind{graph.KindKustomization, graph.KindRelease, flux.KindResourceSet} {
		if owner, ok := flux.AppliedBy(kind, r.Labels); ok {
			notes = append(notes, fmt.Sprintf("%s %s may create it again", kind, owner.ID))
		}
	}
	return notes
}
