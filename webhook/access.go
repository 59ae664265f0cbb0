package webhook

import (
	"context"
	"slices"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	authorizationclient "k8s.io/client-go/kubernetes/typed/authorization/v1"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/cluster"
	"github.com/helmlatch/helmlatch/internal/flux"
)

// One write makes at most so many SubjectAccessReviews, in this time or a quarter of the time that it has left.
const maxAccessReviews, maxAccessWait = 16, 2 * time.Second

// access knows what the user of one write may read. Whatever it has not learnt stays hidden.
type access struct {
	reviews authorizationclient.SubjectAccessReviewInterface
	user    authenticationv1.UserInfo
	// allowed has the answers, and wanted the open questions. Each is a kind in a namespace, or in all.
	allowed map[graph.Ref]bool
	wanted  []graph.Ref
}

// mayRead answers at once, since the rules do no I/O, and notes the question for learn.
func (a *access) mayRead(kind graph.Kind, namespace string) bool {
	// One question does for a user who may read all namespaces.
	for _, scope := range []graph.Ref{cluster.All(kind), cluster.In(kind, namespace)} {
		allowed, known := a.allowed[scope]
		if allowed {
			return true
		}
		if !known && len(a.allowed)+len(a.wanted) < maxAccessReviews && !slices.Contains(a.wanted, scope) {
			a.wanted = append(a.wanted, scope)
		}
	}
	return false
}

// learn asks the open questions, and reports whether more may now be told.
func (a *access) learn(ctx context.Context) (more bool, err error) {
	ctx, cancel := cluster.WithPartOfTime(ctx, maxAccessWait)
	defer cancel()
	for _, scope := range a.wanted {
		allowed := a.allowed[cluster.All(scope.Kind)]
		if !allowed && err == nil {
			allowed, err = a.review(ctx, scope)
		}
		a.allowed[scope], more = allowed, more || allowed
	}
	a.wanted = nil
	return more, err
}

// review asks about list, which is the right to learn names.
func (a *access) review(ctx context.Context, scope graph.Ref) (bool, error) {
	api := flux.APIOf(scope.Kind)
	spec := authorizationv1.SubjectAccessReviewSpec{
		User: a.user.Username, UID: a.user.UID, Groups: a.user.Groups, Extra: map[string]authorizationv1.ExtraValue{},
		ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: "list", Group: api.Group, Resource: api.Resource, Namespace: scope.Namespace},
	}
	for key, values := range a.user.Extra {
		spec.Extra[key] = authorizationv1.ExtraValue(values)
	}
	answer, err := a.reviews.Create(ctx, &authorizationv1.SubjectAccessReview{Spec: spec}, metav1.CreateOptions{})
	return err == nil && answer.Status.Allowed, err
}
