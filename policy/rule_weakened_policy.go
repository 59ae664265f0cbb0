package policy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
)

// maxLossesShown bounds the lines of one finding, and maxHeldShown the objects of one line.
const maxLossesShown, maxHeldShown = 20, 5

var weakenedPolicyRule = &Rule{
	ID:      "weakened-policy",
	Summary: "with --base: a change after which a release is held to less",
	Explanation: "After the commit, the policies ask less of a release, because a policy or a label changed. Have the " +
		"policy's owners review it.",
	Severity:    Warning,
	checkCommit: weakenedPolicies, heedsFormer: true,
}

func weakenedPolicies(base, now *state) (findings []Finding) {
	if now.Former == nil {
		return nil
	}
	was, is := *now.Former, now.governance()
	losses, causes := map[Place]map[string][]string{}, map[[2]string]Place{}
	for _, o := range now.Graph.Objects() {
		old := cmp.Or(base.Graph.Get(o.Ref()), o)
		before, after := was.matching(old), is.matching(o)
		changed := slices.Concat(without(before, after), without(after, before))
		if len(changed) == 0 {
			continue
		}
		for _, l := range was.losses(old, is, o, now.Now) {
			p := l.blame(changed)
			cause := Place{Object: p.ref(), Field: "/spec"}
			switch same := p.sameSpec; {
			case now.mayBeUnread(p.ref()) && now.Inventory.Get(p.ref()) == nil:
				continue
			case !slices.ContainsFunc(was.Policies, same) || !slices.ContainsFunc(is.Policies, same):
			case p.selects(old.Common()) != p.selects(o.Common()):
				cause = Place{Object: o.Ref(), Field: "/metadata/labels"}
			default:
				cause = Place{Object: graph.Ref{Kind: flux.KindNamespace, ID: graph.ID{Name: o.Ref().Namespace}}, Field: "/metadata/labels"}
			}
			if losses[cause] == nil {
				losses[cause] = map[string][]string{}
			}
			losses[cause][l.text] = append(losses[cause][l.text], shortName(o.Ref()))
			causes[[2]string{l.rule, o.Ref().String()}] = cause
		}
	}
	if len(losses) == 0 {
		return nil
	}
	refused := map[Place][]string{}
	for _, d := range now.decisionsBeyond(was, is) {
		if cause, found := causes[[2]string{d.Rule, d.Object.String()}]; found && d.Severity == Error {
			refused[cause] = append(refused[cause], fmt.Sprintf("this would have been refused: %s (%s)", d.Message, d.Rule))
		}
	}
	for cause, held := range losses {
		var lines []string
		for _, loss := range slices.Sorted(maps.Keys(held)) {
			lines = append(lines, loss+": "+termtext.Some(slices.Compact(held[loss]), maxHeldShown))
		}
		if lines = append(lines, refused[cause]...); len(lines) > maxLossesShown {
			lines = append(lines[:maxLossesShown], fmt.Sprintf("and %d more", len(lines)-maxLossesShown))
		}
		pointer := cause.Field
		if a, b := base.Inventory.Get(cause.Object), now.Inventory.Get(cause.Object); a != nil && b != nil {
			pointer, _ = field.FirstDifference(field.At(a.JSON, pointer), field.At(b.JSON, pointer), pointer)
		}
		findings = append(findings, Finding{
			Object: cause.Object, Field: pointer, Fix: "have the policy's owners review the change",
			Message: fmt.Sprintf("the change to %s holds releases to less:\n%s", cause.Object, strings.Join(lines, "\n")),
		})
	}
	return findings
}

// without returns the policies that say something that none of the others says.
func without(policies, others []*Policy) []*Policy {
	return slices.DeleteFunc(slices.Clone(policies), func(p *Policy) bool { return slices.ContainsFunc(others, p.sameSpec) })
}
