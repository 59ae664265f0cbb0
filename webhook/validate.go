package webhook

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-logr/logr"
	admissionv1 "k8s.io/api/admission/v1"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/cluster"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/server/claims"
	"github.com/helmlatch/helmlatch/policy"
)

// validator judges writes to releases, their sources and policies.
type validator struct {
	options *Options
	cache   *cluster.Cache
	ledger  *claims.Ledger
	log     logr.Logger
}

func (v *validator) validate(ctx context.Context, req *request) (answer, error) {
	kind := req.kind()
	if kind == "" || req.Operation == admissionv1.Connect {
		return answer{warnings: []string{fmt.Sprintf("helmlatch does not judge this write to a %.63s", req.Kind.Kind)}}, nil
	}
	written, old, err := req.objects()
	switch {
	case err != nil:
		return answer{}, err
	case old != nil && old.Terminating: // Nothing may keep a finalizer from being removed.
		return answer{}, nil
	case kind == flux.KindPolicy:
		return validatePolicy(written, old), nil
	case isCleanup(req), written == nil && kind != graph.KindRelease:
		return answer{}, nil
	}
	select {
	case <-v.cache.Loaded():
	case <-ctx.Done():
		return answer{}, errors.New("helmlatch has not loaded the cluster's releases yet; retry")
	}

	change := policy.Change{Batch: v.options.isBatch(req, old)}
	if old != nil {
		change.Old = old.Node
	}
	if written == nil {
		return v.validateDeletion(ctx, req, old, change), nil
	}
	change.New = written.Node
	if claim, addsEdges := claims.Of(written, old); addsEdges {
		a, err := v.validateNewEdges(ctx, req, claim, change)
		if err != nil {
			return answer{}, fmt.Errorf("helmlatch could not make sure that the new dependencies of %s close no cycle (%w); retry", claim.Release, err)
		}
		return a, nil
	}
	return answerOrDoubt(judge(ctx, v.cache.View(), change)), nil
}

func (v *validator) validateDeletion(ctx context.Context, req *request, old *flux.Object, change policy.Change) answer {
	view := v.cache.View()
	verdict, err := judge(ctx, view, change)
	// A denial has read the namespace. One refused deletion would leave it terminating for good.
	if namespace := view.Get(namespaceOf(old.Ref)); namespace != nil && namespace.Terminating {
		verdict, err = policy.Verdict{}, nil
	}
	a := answerOrDoubt(verdict, err)
	if len(a.denials) == 0 && !req.DryRun && !v.options.AuditOnly {
		if err := v.ledger.Forget(ctx, old); err != nil {
			v.log.Error(err, "the claims of a deleted release are left to expire")
		}
	}
	return a
}

// validatePolicy lets a stored policy that is not valid be labelled or deleted.
func validatePolicy(written, old *flux.Object) (a answer) {
	if written == nil || old != nil && string(old.PolicySource.Spec) == string(written.PolicySource.Spec) {
		return a
	}
	for _, fault := range field.Errors(written.PolicySource.Err) {
		a.denials = append(a.denials, fault.Error())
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

// answerOrDoubt admits a write whose denial could not be confirmed, for the
// cache alone is no ground. It is for writes that add no edge.
func answerOrDoubt(verdict policy.Verdict, err error) answer {
	if err == nil {
		return answerOf(verdict)
	}
	a := answerOf(policy.Verdict{Warnings: append(verdict.Denials, verdict.Warnings...)})
	a.warnings = append([]string{fmt.Sprintf("helmlatch admitted this, since it could not confirm a fault (%v)", err)}, a.warnings...)
	return a
}
