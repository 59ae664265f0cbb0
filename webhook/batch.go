package webhook

import (
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/helmlatch/helmlatch/internal/flux"
)

// DefaultBatchManagers returns the field managers of Flux, Helm and Argo CD.
func DefaultBatchManagers() []string {
	return []string{"kustomize-controller", "helm-controller", "helm", "flux-operator", "argocd-controller"}
}

// isBatch reports whether a write comes from a tool that applies a set of
// objects in an order that its user does not control.
func (o *Options) isBatch(req *request, old *flux.Object) bool {
	user, manager := req.UserInfo.Username, req.fieldManager()
	serviceAccount := strings.HasPrefix(user, "system:serviceaccount:")
	switch {
	case slices.Contains(o.BatchUsers, user):
		return true
	case req.Operation == admissionv1.Delete: // It has no field manager.
		return serviceAccount || managedByHelmCLI(old)
	}
	return slices.Contains(o.BatchManagers, manager) || serviceAccount && !strings.HasPrefix(manager, "kubectl")
}

// managedByHelmCLI is false of helm-controller's objects, which it deletes as a service account.
func managedByHelmCLI(o *flux.Object) bool {
	return o.Labels["app.kubernetes.io/managed-by"] == "Helm" && o.Labels[flux.HelmGroup+"/name"] == ""
}

// isCleanup reports whether the garbage collector or the namespace controller
// is deleting. Both go in an order of their own and stop at a denial.
func isCleanup(req *request) bool {
	return req.Operation == admissionv1.Delete && slices.Contains([]string{
		"system:serviceaccount:kube-system:generic-garbage-collector",
		"system:serviceaccount:kube-system:namespace-controller",
		"system:kube-controller-manager", // When the controllers have no accounts of their own.
	}, req.UserInfo.Username)
}
