package webhook

import (
	"context"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux/stamp"
)

// mutate stamps releases with their gates and their digest.
func (s *server) mutate(ctx context.Context, req *request) (a answer, err error) {
	writes := req.Operation == admissionv1.Create || req.Operation == admissionv1.Update
	if s.options.AuditOnly || req.kind() != graph.KindRelease || !writes {
		return answer{}, nil
	}
	if req.Operation == admissionv1.Create {
		req.OldObject.Raw = nil
	}
	options := stamp.Options{Namespace: req.Namespace, NoReadyExpr: s.noReadyExpr.Load()}
	if req.RequestKind != nil {
		options.Version, options.FieldManager = req.RequestKind.Version, req.fieldManager()
	}
	if late := s.cpu.Do(ctx, func() { a, err = stamped(req, options) }); late != nil {
		return answer{}, tooBusy(late)
	}
	return a, err
}

func stamped(req *request, options stamp.Options) (answer, error) {
	result, err := stamp.Patch(req.Object.Raw, req.OldObject.Raw, options)
	a := answer{warnings: result.Warnings}
	if err == nil && len(result.Operations) > 0 {
		a.patch, err = result.JSON()
	}
	return a, err
}
