package webhook

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/cluster"
	"github.com/helmlatch/helmlatch/internal/server/claims"
	"github.com/helmlatch/helmlatch/policy"
)

// validateNewEdges judges a write that could close a cycle, which no cache can
// rule out: the other edges may be stored, or admitted and not yet stored.
func (v *validator) validateNewEdges(ctx context.Context, req *request, claim claims.Claim, change policy.Change) (a answer, err error) {
	// What is refused anyway claims nothing, and so holds up no other write.
	if verdict, err := v.judge(ctx, v.cache.View(), change); err != nil || len(verdict.Denials) > 0 {
		return answerOf(verdict), err
	}

	var earlier []claims.Claim
	if req.dryRun() || v.options.AuditOnly {
		earlier, err = v.ledger.Read(ctx)
	} else {
		if err := v.claimable(ctx, claim); err != nil {
			return answer{}, err
		}
		var key string
		key, earlier, err = v.ledger.Add(ctx, claim)
		defer func() {
			// A write that is admitted unchecked keeps its claim, for the next to see.
			if err != nil && !v.options.failsOpen(req) || err == nil && len(a.denials) > 0 {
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
	verdict, err := v.judge(ctx, view, change, pending...)
	return answerOf(verdict).on(view), err
}

// claimable returns an error for a write that no API server would send. Only a
// forged review could otherwise claim room for namespaces that do not exist.
func (v *validator) claimable(ctx context.Context, claim claims.Claim) error {
	if !cluster.Addressable(claim.Object) {
		return errors.New("no object can have that name")
	}
	view, namespace := v.cache.View(), namespaceOf(claim.Object)
	if view.Get(namespace) == nil {
		if err := view.Read(ctx, []graph.Ref{namespace}); err != nil {
			return err
		}
	}
	if view.Get(namespace) == nil {
		return fmt.Errorf("the namespace %s does not exist", namespace.Name)
	}
	return nil
}

// cyclesThroughClaims returns the cycles that the write would close if the
// pending writes were stored. No other rule is held against those.
func cyclesThroughClaims(in policy.Input, change policy.Change, pending []claims.Claim) []policy.Decision {
	in.Graph = claims.Assume(in.Graph, pending)
	denials := slices.DeleteFunc(policy.Admit(in, change).Denials, func(d policy.Decision) bool {
		return d.Rule != policy.Cycle && d.Rule != policy.Deadlock
	})
	for i, d := range denials {
		wait := math.Ceil(time.Until(lastExpiry(pending, d.Grounds())).Seconds())
		denials[i].Message += ", counting a write that is claimed and may not be stored yet"
		denials[i].Fix += fmt.Sprintf("; if that write has failed, retry in %.0fs, when its claim expires", max(wait, 1))
	}
	return denials
}

func lastExpiry(pending []claims.Claim, among []graph.ID) (last time.Time) {
	for _, c := range pending {
		if slices.Contains(among, c.Object.ID) && c.Expiry().After(last) {
			last = c.Expiry()
		}
	}
	return last
}
