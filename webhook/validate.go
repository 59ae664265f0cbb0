package webhook

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	admissionv1 "k8s.io/api/admission/v1"
	authorizationclient "k8s.io/client-go/kubernetes/typed/authorization/v1"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/cluster"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/lib/fair"
	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/server/claims"
	"github.com/helmlatch/helmlatch/policy"
)

// validator judges writes to releases, their sources, Kustomizations and policies.
type validator struct {
	options *Options
	cpu     *fair.Queue
	cache   *cluster.Cache
	ledger  *claims.Ledger
	log     logr.Logger

	accessReviews authorizationclient.SubjectAccessReviewInterface
}

func (v *validator) validate(ctx context.Context, req *request) (a answer, err error) {
	kind := req.kind()
	if kind == "" || req.Operation == admissionv1.Connect {
		return answer{warnings: []string{fmt.Sprintf("helmlatch does not judge this write to a %.63s", req.Kind.Kind)}}, nil
	}
	var written, old *flux.Object
	var claim claims.Claim
	read := func() {
		if written, old, err = req.objects(); err == nil && written != nil {
			claim = claims.Of(written, old, v.options.isBatch(req, old))
		}
	}
	if late := v.cpu.Do(ctx, read); late != nil {
		return answer{}, tooBusy(late)
	}
	switch {
	case err != nil:
		return answer{}, err
	case old != nil && old.Terminating && len(claim.Edges) == 0: // Nothing may keep a finalizer from being removed.
		return answer{}, nil
	case kind == flux.KindPolicy:
		return validatePolicy(written, old, v.options.isBatch(req, old)), nil
	case isCleanup(req), written == nil && kind != graph.KindRelease:
		return answer{}, nil
	}
	select {
	case <-v.cache.Loaded():
	case <-ctx.Done():
		return answer{}, errors.New("helmlatch has not loaded the cluster's releases yet; retry " + flux.TransientMark)
	}

	ctx = v.withAccess(ctx, req.UserInfo)
	change := policy.Change{Batch: v.options.isBatch(req, old)}
	if old != nil {
		change.Old = old.Node
	}
	if written == nil {
		return v.validateDeletion(ctx, req, old, change)
	}
	view := v.cache.View()
	written.DropSoundPatches(view.Get(written.Ref))
	change.New = written.Node
	readBeforeUninstall(ctx, req, view, change)
	if v.options.AuditOnly {
		defer func() { a.warnings = append(a.warnings, unordered(written)...) }()
	}
	view, verdict, err := v.judgeInOrder(ctx, req, view, claim, change)
	if err != nil && len(claim.Edges) > 0 {
		return answer{}, fmt.Errorf("helmlatch could not make sure that the new dependencies of %s close no cycle (%w); retry %s", claim.Object.ID, err, flux.TransientMark)
	}
	return answerOrDoubt(view, verdict, err)
}

func (v *validator) validateDeletion(ctx context.Context, req *request, old *flux.Object, change policy.Change) (answer, error) {
	view := v.cache.View()
	readBeforeUninstall(ctx, req, view, change)
	change.Batch = change.Batch || managedElsewhere(ctx, view, old)
	change.Once = change.Batch && appliedBySet(view, old)
	view, verdict, err := v.judgeInOrder(ctx, req, view, claims.Of(nil, old, change.Batch), change)
	// A denial has read the namespace. One refused deletion would leave it terminating for good.
	if namespace := view.Get(namespaceOf(old.Ref)); namespace != nil && namespace.Terminating {
		verdict, err = policy.Verdict{}, nil
	}
	a, err := answerOrDoubt(view, verdict, err)
	if err == nil && len(a.denials) == 0 && !req.dryRun() && !v.options.AuditOnly {
		if err := v.ledger.Forget(ctx, old); err != nil {
			v.log.Error(err, "the claims of a deleted release are left to expire")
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
		for _, fault := range field.Errors(err) {
			a.denials = append(a.denials, fault.Error())
		}
		return a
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
	a := answer{verdict: verdict}
	for _, d := range verdict.Denials {
		a.denials = append(a.denials, describe(d))
	}
	for _, d := range verdict.Warnings {
		a.warnings = append(a.warnings, describe(d))
	}
	return a
}

// on adds a warning if the answer rests on a view that is known to be out of date.
func (a answer) on(view *cluster.View) answer {
	if stale := view.Stale(); stale != "" {
		a.warnings = append([]string{stale}, a.warnings...)
	}
	return a
}

// answerOrDoubt admits a write whose denial could not be confirmed, for the
// cache alone is no ground. It is for writes that add no edge. Running out of
// time admits nothing, since a tenant can bring that about by filling its own queues.
func answerOrDoubt(view *cluster.View, verdict policy.Verdict, err error) (answer, error) {
	switch {
	case err == nil:
		return answerOf(verdict).on(view), nil
	case errors.Is(err, cluster.ErrTooLarge): // A tenant can bring this about too.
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
