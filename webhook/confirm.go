package webhook

import (
	"cmp"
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
func (w *write) judge(ctx context.Context, pending []claims.Claim) (policy.Verdict, error) {
	verdict, err := w.confirm(ctx, pending)
	for err == nil && len(verdict.Denials)+len(verdict.Warnings) > 0 {
		more, failed := w.access.learn(ctx)
		if failed != nil {
			w.log.Error(failed, "an answer hides other namespaces, since a SubjectAccessReview failed")
		}
		if !more {
			break
		}
		fuller, failed := w.confirm(ctx, pending)
		if failed != nil {
			break
		}
		verdict = fuller
	}
	return verdict, err
}

// confirm returns the verdict on a write. While that is a denial, it reads live
// what the denial rests on and judges again, until the denial is confirmed or
// gone. With an error, the verdict's denials are unconfirmed.
func (w *write) confirm(ctx context.Context, pending []claims.Claim) (verdict policy.Verdict, err error) {
	w.view.Refresh(ctx)
	for err == nil {
		var grounds []graph.Ref
		if late := w.cpu.Do(ctx, func() { verdict, grounds = w.admit(pending) }); late != nil {
			return policy.Verdict{}, tooBusy(late)
		}
		if grounds = w.view.Unread(grounds); len(grounds) == 0 {
			break
		}
		err = w.view.Read(ctx, grounds)
	}
	return verdict, err
}

// admit runs the rules once, and also returns the objects that must be read live to confirm the verdict.
func (w *write) admit(pending []claims.Claim) (verdict policy.Verdict, grounds []graph.Ref) {
	in := w.view.Input()
	in.MayRead = w.access.mayRead
	verdict = policy.Admit(in, w.change)
	// The answer names no more than these, and the rest can wait for the next round.
	for _, d := range verdict.Denials[:min(len(verdict.Denials), maxDenials)] {
		grounds = append(grounds, groundsOf(d, in.Graph, w.change)...)
	}
	// A source that was created a moment ago must not let its release past a custom rule.
	for _, d := range verdict.Warnings[:min(len(verdict.Warnings), maxDenials)] {
		grounds = append(grounds, slices.DeleteFunc(d.Sources, func(ref graph.Ref) bool {
			return in.Graph.Get(ref) != nil || w.change.New != nil && ref == w.change.New.Ref()
		})...)
	}
	if len(verdict.Denials) == 0 && len(pending) > 0 { // claims.Walk has read the grounds of these.
		verdict.Denials = denialsThroughClaims(in, w.change, pending)
	}
	return verdict, grounds
}

// groundsOf returns the objects that a denial rests on, but for the one written.
func groundsOf(d policy.Decision, g *graph.Graph, change policy.Change) []graph.Ref {
	written := cmp.Or(change.New, change.Old)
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
