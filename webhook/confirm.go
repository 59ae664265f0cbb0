package webhook

import (
	"context"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/cluster"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/server/claims"
	"github.com/helmlatch/helmlatch/policy"
)

// judge returns the confirmed verdict on a write. It names what is in other namespaces only
// once the writer is known to have the right to read them, which is asked only if there is something to tell.
func (v *validator) judge(ctx context.Context, view *cluster.View, change policy.Change, pending ...claims.Claim) (policy.Verdict, error) {
	verdict, err := v.confirm(ctx, view, change, pending)
	for err == nil && len(verdict.Denials)+len(verdict.Warnings) > 0 && accessOf(ctx).learn(ctx) {
		told, late := v.confirm(ctx, view, change, pending)
		if late != nil {
			break
		}
		verdict = told
	}
	return verdict, err
}

// confirm returns the verdict on a write. While that is a denial, it reads live
// what the denial rests on and judges again, until the denial is confirmed or
// gone. With an error, the verdict's denials are unconfirmed. Afterwards
// view.Stale tells whether the verdict rests on a cache that is known to be behind.
func (v *validator) confirm(ctx context.Context, view *cluster.View, change policy.Change, pending []claims.Claim) (policy.Verdict, error) {
	view.Refresh(ctx)
	for {
		var verdict policy.Verdict
		var grounds []graph.Ref
		admit := func(in policy.Input) {
			in.MayRead = accessOf(ctx).mayRead
			verdict = policy.Admit(in, change)
			// The answer names no more than these, and the rest can wait for the next round.
			for _, d := range verdict.Denials[:min(len(verdict.Denials), maxDenials)] {
				grounds = append(grounds, groundsOf(d, in.Graph, change)...)
			}
			// A source that was created a moment ago must not let its release past a custom rule.
			for _, d := range verdict.Warnings[:min(len(verdict.Warnings), maxDenials)] {
				grounds = append(grounds, slices.DeleteFunc(d.Sources, func(ref graph.Ref) bool {
					return in.Graph.Get(ref) != nil || change.New != nil && ref == change.New.Ref()
				})...)
			}
			if len(verdict.Denials) == 0 && len(pending) > 0 { // The walk has read their grounds.
				verdict.Denials = denialsThroughClaims(in, change, pending)
			}
		}
		if late := v.cpu.Do(ctx, func() { view.Judge(admit) }); late != nil {
			return verdict, tooBusy(late)
		}
		if grounds = view.Unread(grounds); len(grounds) == 0 {
			return verdict, nil
		}
		if err := view.Read(ctx, grounds); err != nil {
			return verdict, err
		}
	}
}

// groundsOf returns the objects that a denial rests on, but for the one written.
func groundsOf(d policy.Decision, g *graph.Graph, change policy.Change) []graph.Ref {
	written := change.New
	if written == nil {
		written = change.Old
	}
	// Any policy may have relaxed the rule a moment ago, or stopped matching the namespace.
	grounds := []graph.Ref{cluster.All(flux.KindPolicy), namespaceOf(written.Ref()), namespaceOf(d.Object)}
	grounds = append(grounds, slices.DeleteFunc(d.Sources, func(ref graph.Ref) bool { return ref == written.Ref() })...)
	for _, id := range d.Grounds() {
		if written.Ref().Kind == graph.KindKustomization {
			grounds = append(grounds, graph.Ref{Kind: graph.KindKustomization, ID: id})
			continue
		}
		ref := graph.Ref{Kind: graph.KindRelease, ID: id}
		release := g.Release(id)
		if ref == written.Ref() {
			release, _ = written.(*graph.Release)
		} else {
			grounds = append(grounds, ref)
		}
		if release != nil && release.ChartRef != nil && *release.ChartRef != written.Ref() {
			grounds = append(grounds, *release.ChartRef)
		}
	}
	return grounds
}

func namespaceOf(ref graph.Ref) graph.Ref {
	return graph.Ref{Kind: flux.KindNamespace, ID: graph.ID{Name: ref.Namespace}}
}
