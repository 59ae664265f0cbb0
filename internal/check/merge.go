package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
	"github.com/helmlatch/helmlatch/policy"
)

// mergeCauses keeps the first of a cluster's findings that have one cause, and has it name the objects of the others.
func mergeCauses(findings []Finding) (merged []Finding) {
	const shown = 5
	type cause struct {
		rule, shared string
		severity     policy.Severity
	}
	first, others := map[cause]int{}, map[int][]graph.Ref{}
	for _, f := range findings {
		// Parts that lack the same inputs are mended or accepted together.
		c := cause{f.Rule, cmp.Or(f.SharedCause, strings.Join(f.Lacks, " ")), f.Severity}
		i, seen := first[c]
		switch {
		case c.shared == "" || f.Object == graph.Ref{} || seen && f.Object == merged[i].Object && f.SharedCause == "":
			merged = append(merged, f)
		case seen && f.Object == merged[i].Object:
		case seen:
			others[i] = append(others[i], f.Object)
		default:
			first[c], merged = len(merged), append(merged, f)
		}
	}
	for i, refs := range others {
		slices.SortFunc(refs, graph.Ref.Compare)
		refs = slices.Compact(refs)
		headline, details, _ := strings.Cut(merged[i].Message, "\n")
		merged[i].Message = strings.TrimSpace(headline + "; likewise " + termtext.Some(refs, shown) + "\n" + details)
		merged[i].Likewise = refs
	}
	return merged
}
