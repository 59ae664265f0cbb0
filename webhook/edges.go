package webhook

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/server/claims"
	"github.com/helmlatch/helmlatch/policy"
)

// validateNewEdges judges a write that could close a cycle, which no cache can
// rule out: the other edges may be stored, or admitted and not yet stored.
func (v *validator) validateNewEdges(ctx context.Context, req *request, claim claims.Claim, change policy.Change) (a answer, err error) {
	// What is refused anyway claims nothing, and so holds up no other write.
	if verdict, err := judge(ctx, v.cache.View(), change); err != nil || len(verdict.Denials) > 0 {
		return answerOf(verdict), err
	}

	var earlier []claims.Claim
	if req.DryRun || v.options.AuditOnly {
		var byKey map[string]claims.Claim
		byKey, err = v.ledger.Read(ctx)
		earlier = slices.Collect(maps.Values(byKey))
	} else {
		var key string
		key, earlier, err = v.ledger.Add(ctx, claim)
		defer func() {
			if err != nil || len(a.denials) > 0 {
				v.ledger.Withdraw(ctx, key)
			}
		}()
	}
	if err != nil {
		return answer{}, err
	}

	view := v.cache.View() // Only reads sent after the ledger's answer count.
	pending, err := claims.Walk(ctx, view, claim, earlier)
	if err != nil {
		return answer{}, err
	}
	verdict, err := judge(ctx, view, change, pending...)
	return answerOf(verdict), err
}

// cyclesThroughClaims returns the cycles that the write would close if the
// pending writes were stored. No other rule is held against those.
func cyclesThroughClaims(in policy.Input, change policy.Change, pending []claims.Claim) []policy.Decision {
	in.Graph = claims.Assume(in.Graph, pending)
	denials := slices.DeleteFunc(policy.Admit(in, change).Denials, func(d policy.Decision) bool { return d.Rule != policy.Cycle })
	for i, d := range denials {
		wait := math.Ceil(time.Until(lastExpiry(pending, d.Grounds())).Seconds())
		denials[i].Message += ", counting a write that is claimed and may not be stored yet"
		denials[i].Fix += fmt.Sprintf("; if that write has failed, retry in %.0fs, when its claim expires", max(wait, 1))
	}
	return denials
}

func lastExpiry(pending []claims.Claim, among []graph.ID) (last time.Time) {
	for _, c := range pending {
		if slices.Contains(among, c.Release) && c.Expiry().After(last) {
			last = c.Expiry()
		}
	}
	return last
}
