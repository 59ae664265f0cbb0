package webhook

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/cluster"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/lib/lists"
	"github.com/helmlatch/helmlatch/internal/server/claims"
	"github.com/helmlatch/helmlatch/policy"
)

// write is the state of one validation, of a release, a source or a Kustomization. It is for one goroutine.
type write struct {
	*server
	req    *request
	change policy.Change
	view   *cluster.View
	access access
	claim  claims.Claim
	// claimKey is set once the claim may be in the ledger.
	claimKey string
}

// validate judges writes to releases, their sources, Kustomizations and policies.
func (s *server) validate(ctx context.Context, req *request) (a answer, err error) {
	kind := req.kind()
	if kind == "" || req.Operation == admissionv1.Connect {
		return answer{warnings: []string{fmt.Sprintf("helmlatch does not judge this write to a %.63s", req.Kind.Kind)}}, nil
	}
	w := &write{server: s, req: req, access: access{reviews: s.accessReviews, user: req.UserInfo, allowed: map[graph.Ref]bool{}}}
	var written, old *flux.Object
	read := func() {
		if written, old, err = req.objects(); err == nil {
			w.change.Batch = s.options.isBatch(req, old)
			w.claim = claims.Of(written, old, w.change.Batch)
		}
	}
	if late := s.cpu.Do(ctx, read); late != nil {
		return answer{}, tooBusy(late)
	}
	switch {
	case err != nil:
		return answer{}, err
	case old != nil && old.Terminating && len(w.claim.Edges) == 0: // Nothing may keep a finalizer from being removed.
		return answer{}, nil
	case kind == flux.KindPolicy:
		return validatePolicy(written, old, w.change.Batch), nil
	case isCleanup(req), written == nil && kind != graph.KindRelease:
		return answer{}, nil
	}
	select {
	case <-s.cache.Loaded():
	case <-ctx.Done():
		return answer{}, errors.New("helmlatch has not loaded the cluster's releases yet; retry " + flux.TransientMark)
	}

	w.view = s.cache.View()
	if old != nil {
		w.change.Old = old.Node
	}
	if written == nil {
		a, err = w.validateDeletion(ctx, old)
	} else if a, err = w.validateChange(ctx, written); s.options.AuditOnly {
		a.warnings = append(a.warnings, unordered(written)...)
	}
	// A write that is admitted unchecked keeps its claim, for the next write to see.
	if refused := len(a.denials) > 0 || err != nil && !s.options.failsOpen(req); refused && w.claimKey != "" {
		s.ledger.Withdraw(ctx, w.claimKey)
	}
	return a, err
}

func (w *write) validateChange(ctx context.Context, written *flux.Object) (answer, error) {
	written.DropSoundPatches(w.view.Get(written.Ref))
	w.change.New = written.Node
	w.readBeforeUninstall(ctx)
	verdict, err := w.judgeInOrder(ctx)
	if err != nil && len(w.claim.Edges) > 0 {
		return answer{}, fmt.Errorf("helmlatch could not make sure that the new dependencies of %s close no cycle (%w); retry %s", written.Ref.ID, err, flux.TransientMark)
	}
	return answerOrDoubt(w.view, verdict, err)
}

func (w *write) validateDeletion(ctx context.Context, old *flux.Object) (answer, error) {
	w.readBeforeUninstall(ctx)
	w.change.Batch = w.change.Batch || managedElsewhere(ctx, w.view, old)
	w.change.Once = w.change.Batch && appliedBySet(w.view, old)
	w.claim = claims.Of(nil, old, w.change.Batch)
	verdict, err := w.judgeInOrder(ctx)
	// A denial has read the namespace. One refused deletion would leave it terminating for good.
	if namespace := w.view.Get(namespaceOf(old.Ref)); namespace != nil && namespace.Terminating {
		verdict, err = policy.Verdict{}, nil
	}
	a, err := answerOrDoubt(w.view, verdict, err)
	if err == nil && len(a.denials) == 0 && !w.req.dryRun() && !w.options.AuditOnly {
		if err := w.ledger.Forget(ctx, old); err != nil {
			w.log.Error(err, "the claims of a deleted release are left to expire")
		}
	}
	return a, err
}

// unordered warns of the dependencies that Flux does not know of while no gate is added.
func unordered(o *flux.Object) []string {
	r := o.Release()
	if r == nil {
		return nil
	}
	ungated := slices.DeleteFunc(r.Needs(), func(id graph.ID) bool {
		return slices.ContainsFunc(r.Dependencies, func(d graph.Edge) bool { return d.ID == id && strings.HasPrefix(d.Field, "/spec/dependsOn/") }) ||
			slices.ContainsFunc(o.Gates, func(heading string) bool { return strings.HasPrefix(heading, flux.GatePrefix+id.String()+" ") })
	})
	if len(ungated) == 0 {
		return nil
	}
	others := ""
	if len(ungated) > 1 {
		others = fmt.Sprintf(" and %d more", len(ungated)-1)
	}
	return []string{fmt.Sprintf("in audit mode helmlatch adds no gates, so Flux does not make %s wait for %s%s; fix: list each dependency in spec.dependsOn too",
		r.ID, ungated[0], others)}
}

// validatePolicy lets a stored policy that is not valid be labelled or deleted.
// A dead part only warns in a batch, so that a restore lands.
func validatePolicy(written, old *flux.Object, batch bool) (a answer) {
	if written == nil || old != nil && field.At(old.Policy, "/spec").Raw == field.At(written.Policy, "/spec").Raw {
		return a
	}
	p, err := policy.Decode(written.Policy)
	if err != nil {
		return answer{denials: lists.Map(field.Errors(err), (*field.Error).Error)}
	}
	var stored []policy.DeadPart
	if old != nil {
		if before, err := policy.Decode(old.Policy); err == nil {
			stored = before.DeadParts()
		}
	}
	for _, part := range p.DeadParts() {
		if part.Certain && !batch && !slices.Contains(stored, part) {
			a.denials = append(a.denials, part.String())
		} else {
			a.warnings = append(a.warnings, part.String())
		}
	}
	return a
}

func answerOf(verdict policy.Verdict) answer {
	return answer{verdict: verdict, denials: lists.Map(verdict.Denials, describe), warnings: lists.Map(verdict.Warnings, describe)}
}

// on adds a warning if the answer rests on a view that is known to be out of date.
func (a answer) on(view *cluster.View) answer {
	if stale := view.Stale(); stale != "" {
		a.warnings = append([]string{stale}, a.warnings...)
	}
	return a
}

// answerOrDoubt admits, with a warning, a write whose denial could not be confirmed: the
// cache may be behind. It is for writes that add no edge. Running out of
// time admits nothing, since a tenant can bring that about by filling its own queues.
func answerOrDoubt(view *cluster.View, verdict policy.Verdict, err error) (answer, error) {
	switch {
	case err == nil, errors.Is(err, cluster.ErrTooLarge) && len(verdict.Denials) > 0: // A tenant can bring that about too.
		return answerOf(verdict).on(view), nil
	case errors.Is(err, errOutOfTime) && len(verdict.Denials) == 0:
		return answer{}, err
	case errors.Is(err, errOutOfTime):
		return answer{}, fmt.Errorf("helmlatch could not confirm a fault in time, so retry %s: %s", flux.TransientMark, describe(verdict.Denials[0]))
	}
	// This rests on the release's own status, and nothing undoes it.
	if i := slices.IndexFunc(verdict.Denials, func(d policy.Decision) bool { return d.Rule == policy.DataLoss }); i >= 0 {
		return answer{}, fmt.Errorf("helmlatch could not rule out a loss of data (%w), so retry %s: %s", err, flux.TransientMark, describe(verdict.Denials[i]))
	}
	a := answerOf(policy.Verdict{Warnings: append(verdict.Denials, verdict.Warnings...)}).on(view)
	doubt := "since it could not confirm a fault"
	if len(verdict.Denials) == 0 {
		doubt = "although it could not rule out a fault"
	}
	a.warnings = append([]string{fmt.Sprintf("helmlatch admitted this, %s (%v)", doubt, err)}, a.warnings...)
	return a, nil
}
