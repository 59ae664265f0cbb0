package webhook

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/flux/stamp"
	"github.com/helmlatch/helmlatch/internal/server/claims"
	"github.com/helmlatch/helmlatch/policy"
)

func releaseAt(name, version, needs string) string {
	return fmt.Sprintf(`{"apiVersion":"helm.toolkit.fluxcd.io/v2","kind":"HelmRelease",
		"metadata":{"name":%q,"annotations":{"helmlatch.io/depends-on":"- {name: %s, version: '^1'}"}},
		"spec":{"chart":{"spec":{"chart":"c","version":%q,"sourceRef":{"kind":"HelmRepository","name":"r"}}}}}`, name, needs, version)
}

func reviewOf(kind, object, old string) string {
	return review(`"kind":` + kind + `,"namespace":"apps","object":` + object + `,"oldObject":` + old)
}

// judgeAs takes a review as far as it goes without a cluster, whatever operation it names. The release apps/front needs apps/web.
func judgeAs(operation admissionv1.Operation) func(context.Context, *request) (answer, error) {
	return func(_ context.Context, req *request) (answer, error) {
		req.Operation = operation
		written, old, err := req.objects()
		if err == nil && written != nil {
			claims.Of(written, old, false)
		}
		switch {
		case err != nil:
			return answer{}, err
		case req.kind() == flux.KindPolicy:
			return validatePolicy(written, old, false), nil
		case written == nil && req.kind() != graph.KindRelease:
			return answer{}, nil
		}
		front, err := flux.Decode([]byte(releaseAt("front", "1.0.0", "web")), "apps")
		if err != nil {
			return answer{}, err
		}
		if written == nil {
			claims.Of(nil, old, false)
		}
		stored, change := graph.New(), policy.Change{}
		stored.Put(front.Node)
		if old != nil {
			change.Old = old.Node
			stored.Put(old.Node)
		}
		if written != nil {
			change.New = written.Node
			_, err = stamp.Patch(req.Object.Raw, req.OldObject.Raw, stamp.Options{Namespace: req.Namespace})
		}
		return answerOf(policy.Admit(policy.Input{Graph: stored}, change)), err
	}
}

var upgrade = reviewOf(releaseKind, releaseAt("web", "2.0.0", "db"), releaseAt("web", "1.0.0", "db"))

func TestTheFuzzerReachesTheRulesOfEachOperation(t *testing.T) {
	for operation, rule := range map[admissionv1.Operation]string{
		admissionv1.Create: "[missing-dependency", admissionv1.Update: "[breaks-dependents", admissionv1.Delete: "[has-dependents",
	} {
		if got := said(send(t, judgeAs(operation), http.MethodPost, upgrade)); !strings.Contains(got, rule) {
			t.Errorf("a %s got %q, want %s]", operation, got, rule)
		}
	}
}

// FuzzReview sends each review as a creation, an update and a deletion. A panic must not reach the handler's recovery.
func FuzzReview(f *testing.F) {
	const faulty = `{"apiVersion":"helm.toolkit.fluxcd.io/v2","kind":"HelmRelease","metadata":{"name":"web","annotations":{
		"helmlatch.io/depends-on":"- {name: db, version: '>=1'}"}},"spec":{"dependsOn":[{"name":"web","readyExpr":"1 +"}],
		"postRenderers":[{"kustomize":{"patches":[{"patch":"- op: x"}]}}]},"status":{"history":[{"status":"deployed"}]}}`
	f.Add(creation("apps"))
	f.Add(upgrade)
	f.Add(reviewOf(releaseKind, faulty, faulty))
	f.Add(reviewOf(`{"group":"helmlatch.io","kind":"HelmReleasePolicy"}`, `{"spec":{"rules":{"cycle":{}}}}`, `{"spec":{}}`))
	f.Add(reviewOf(`{"group":"source.toolkit.fluxcd.io","kind":"HelmChart"}`, `{"spec":{"version":"2.x"}}`, `{"spec":{"version":"1.x"}}`))
	f.Add(reviewOf(`{"group":"kustomize.toolkit.fluxcd.io","kind":"Kustomization"}`,
		`{"metadata":{"name":"a"},"spec":{"dependsOn":[{"name":"a"}]}}`, `{"metadata":{"name":"a"},"spec":{}}`))
	f.Fuzz(func(t *testing.T, body string) {
		for _, operation := range []admissionv1.Operation{admissionv1.Create, admissionv1.Update, admissionv1.Delete} {
			if got := said(send(t, judgeAs(operation), http.MethodPost, body)); strings.Contains(got, "a fault in helmlatch stopped") {
				t.Fatalf("as a %s: %s", operation, got)
			}
		}
	})
}
