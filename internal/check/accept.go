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
			left := file.Unaccepted(withInputs(c, f))
			if len(left) == 0 {
				continue
			}
			// An unread part of a live cluster has no name, so accept cannot list it.
			if left[0] != "" {
				f.Fix = strings.TrimPrefix(f.Fix+"; to leave it unchecked, "+file.AcceptAdvice(left), "; ")
			}
		}
		kept = append(kept, f)
	}
	return kept
}

// quietParts names the unread parts that get no finding unless a rule needs them.
func quietParts(problems []policy.Finding) (names []string) {
	for _, p := range problems {
		if p.Quiet && len(p.Lacks) == 0 {
			names = append(names, p.Position.File)
		} else if p.Quiet {
			names = append(names, p.Lacks...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// withInputs gives a rule's finding what an entry of accept can name: its file and its variables.
func withInputs(c *repo.Cluster, f policy.Finding) policy.Finding {
	f.Position = locate(c, f)
	for _, id := range f.Related {
		f.Lacks = slices.Concat(f.Lacks, graph.Variables(id.String()))
	}
	return f
}

// Unaccepted returns the parts of a cluster that could not be read, less those that the owner has accepted.
func (in *Input) Unaccepted(c *repo.Cluster) []policy.Finding {
	return slices.DeleteFunc(slices.Clone(c.Problems), in.config.Accepts)
}

// refuseIdleAccepts finds the entries of accept that match no warning, new or old.
func (in *Input) refuseIdleAccepts(o Options) error {
	if in.config == nil {
		return nil
	}
	var warnings []policy.Finding
	var releases []*graph.Release
	for _, c := range in.Clusters {
		warnings, releases = append(warnings, c.Problems...), append(releases, c.Graph.Releases()...)
	}
	// Without --charts, the releases that charts render are not known.
	idle := func() []error { return in.config.IdleAccepts(warnings, releases, in.renderer == nil) }
	// The rules have warnings of their own.
	for _, c := range in.Clusters {
		if len(idle()) == 0 {
			break
		}
		found, _ := runRules(c, o)
		for _, f := range found {
			if f.Rule == policy.IncompleteInput {
				warnings = append(warnings, withInputs(c, f))
			}
		}
	}
	// A flag may supply what the file accepts for the runs without it.
	return in.refuseOrNote(in.sawAll() && !in.request.Flags.Any(), idle())
}
