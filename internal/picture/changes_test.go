package picture

import (
	"fmt"
	"strings"
	"testing"

	"github.com/helmlatch/helmlatch/internal/plan"
	"github.com/helmlatch/helmlatch/internal/testing/graphtest"
)

func TestOnlyThePartThatMovesIsDrawn(t *testing.T) {
	layers := func(version string, n int) string {
		words := []string{"db@" + version}
		for i := range n {
			words = append(words, fmt.Sprintf("a%02d@%s a%02[1]d->db", i, version))
		}
		return strings.Join(words, " ")
	}
	chain := func(version string) (text string) {
		for i := range maxBoxes + 1 {
			text += fmt.Sprintf(" r%d@%s r%d->r%[1]d", i, version, i+1)
		}
		return text
	}
	for _, c := range []struct {
		name, base, now, want string
		boxes                 int
	}{
		{"order passes through an unchanged release", "web->api api->db db other", "web@2.0.0 web->api api->db db@2.0.0 other", "web->db api->db", 3},
		{"unchanged dependents share a box", "a->db b->db c->db db", "a->db b->db c->db db@2.0.0", "a->db", 2},
		{"a few changes do not", layers("1.0.0", 2), layers("2.0.0", 2), "a00->db a01->db", 3},
		{"many do", layers("1.0.0", 50), layers("2.0.0", 50), "a00->db", 2},
		{"a long chain is cut", chain("1.0.0"), chain("2.0.0"), "", maxBoxes},
	} {
		p := plan.Compare(plan.Side{Graph: graphtest.Graph(t, c.base)}, plan.Side{Graph: graphtest.Graph(t, c.now)})
		part, whole := OfChanges(p.Changes, nil)
		if got := edges(part); whole != (c.want != "") || whole && got != c.want || len(part.Releases) != c.boxes {
			t.Errorf("%s: %d boxes, whole: %t, arrows: %s", c.name, len(part.Releases), whole, got)
		}
	}
}
