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
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/server/claims"
	"github.com/helmlatch/helmlatch/policy"
)

// orderedRules are the rules that two concurrent writes can break together, and that can be judged from a claim.
var orderedRules = []string{policy.Cycle, policy.Deadlock, "version-mismatch", "breaks-dependents", "missing-dependency", "has-dependents"}

// judgeInOrder is judge for a write that may need a claim. No cache can rule out a fault that
// it makes up with another write, which may be stored, or admitted and not yet stored.
func (w *write) judgeInOrder(ctx context.Context) (policy.Verdict, error) {
	// What is refused anyway claims nothing, and so holds up no other write.
	verdict, err := w.judge(ctx, nil)
	if err != nil || len(verdict.Denials) > 0 || w.claim.Empty() {
		return verdict, err
	}

	var earlier []claims.Claim
	if w.req.dryRun() || w.options.AuditOnly {
		earlier, err = w.ledger.Read(ctx)
	} else if err = w.claimable(ctx); err == nil {
		w.claimKey, earlier, err = w.ledger.Add(ctx, w.claim)
	}
	if err != nil {
		return verdict, err
	}

	later := w.cache.View() // Only reads sent after the ledger's answer count.
	pending, err := claims.Walk(ctx, later, w.claim, earlier)
	if err != nil {
		return verdict, err
	}
	w.view = later
	return w.judge(ctx, pending)
}

// claimable returns an error for a write that no API server would send. Only a
// forged review could otherwise claim room for namespaces that do not exist.
func (w *write) claimable(ctx context.Context) error {
	if !cluster.Addressable(w.claim.Object) {
		return errors.New("no object can have that name")
	}
	view, namespace := w.cache.View(), namespaceOf(w.claim.Object)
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

// denialsThroughClaims returns the faults that the write would bring about if the pending writes were stored.
func denialsThroughClaims(in policy.Input, change policy.Change, pending []claims.Claim) (denials []policy.Decision) {
	for outcome := range claims.Outcomes(in.Graph, pending) {
		in.Graph = outcome
		denials = slices.DeleteFunc(policy.Admit(in, change).Denials, func(d policy.Decision) bool {
			return !slices.Contains(orderedRules, d.Rule)
		})
		if len(denials) > 0 {
			break
		}
	}
	for i, d := range denials {
		wait := math.Ceil(time.Until(lastExpiry(pending, d.Grounds())).Seconds())
		denials[i].Message += ", counting a write that is claimed and may not be stored yet"
		denials[i].Fix += fmt.Sprintf("; if that write has failed, retry in %.0fs, when its claim expires %s", max(wait, 1), flux.TransientMark)
	}
	return denials
}

func lastExpiry(pending []claims.Claim, among []graph.ID) (last time.Time) {
	for _, c := range pending {
		// The grounds of a denial do not name the sources of its releases.
		isSource := c.Object.Kind != graph.KindRelease && c.Object.Kind != graph.KindKustomization
		if (isSource || slices.Contains(among, c.Object.ID)) && c.Expiry().After(last) {
			last = c.Expiry()
		}
	}
	return last
}
