package webhook

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/testing/fleet"
	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/policy"
)

// BenchmarkVersionBump is the work of /validate between reading a review and answering it.
func BenchmarkVersionBump(b *testing.B) {
	g := graph.New()
	var reviews [][]byte
	for i, r := range fleet.Layered(10_000) {
		stored, err := r.JSON()
		testenv.Must(b, err)
		o, err := flux.Decode(stored, "")
		testenv.Must(b, err)
		if g.Put(o.Node); i%50 == 0 {
			bumped := bytes.Replace(stored, fmt.Appendf(nil, `"%d.%d.0"`, r.Major, r.Minor), fmt.Appendf(nil, `"%d.%d.1"`, r.Major, r.Minor), 1)
			reviews = append(reviews, []byte(review(fmt.Sprintf(`"kind":%s,"operation":"UPDATE","object":%s,"oldObject":%s`, releaseKind, bumped, stored))))
		}
	}
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		req, err := decodeReview(reviews[i%len(reviews)])
		testenv.Must(b, err)
		written, old, err := req.objects()
		testenv.Must(b, err)
		if v := policy.Admit(policy.Input{Graph: g}, policy.Change{Old: old.Node, New: written.Node}); len(v.Denials)+len(v.Warnings) > 0 {
			b.Fatalf("a sound bump got %+v", v)
		}
	}
}
