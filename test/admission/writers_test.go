package admission

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

func TestBatchAndDirectWrites(t *testing.T) {
	install(t, testenv.Options{Flags: []string{"--batch-users=terraform"}})
	account := testenv.ServiceAccount("tools", "tool")
	for _, c := range []struct {
		user, manager string
		batch         bool
	}{
		{"a-person", "kubectl-client-side-apply", false},
		{"a-person", "", false},
		{"a-person", "helm", true},
		{"a-person", "kustomize-controller", true},
		{"a-person", "argocd-controller", true},
		{"terraform", "kubectl", true},
		{account, "", true},
		{account, "an-operator", true},
		{account, "kubectl", false},
		{account, "kubectl-create", false},
	} {
		t.Run(c.user+" "+c.manager, func(t *testing.T) {
			w := newWriter(t).as(c.user, c.manager)
			objects, err := testenv.Objects(fixture.Manifests(w.Name, release{Name: "web", Needs: needs("db")}))
			testenv.Must(t, err)
			if err := w.client.Create(t.Context(), objects[0]); c.batch {
				testenv.Must(t, err)
				w.wantWarning("[missing-dependency]")
			} else {
				wantDenial(t, err, "[missing-dependency]")
			}
		})
	}
}

func TestWhatNoPolicyMayRefuse(t *testing.T) {
	in := install(t, testenv.Options{})
	strict := func(t *testing.T) writer {
		w := newWriter(t)
		w.apply(release{Name: "db"}, release{Name: "web", Needs: needs("db")})
		w.setPolicy("rules: {has-dependents: {action: deny, inBatch: deny}}")
		w.awaitCache(in)
		testenv.Eventually(t, func() error {
			flux := w.as(testenv.ServiceAccount("flux-system", "kustomize-controller"), "")
			return denial(flux.client.Delete(t.Context(), w.Release("db"), client.DryRunAll), "[has-dependents, policy")
		})
		return w
	}
	for _, user := range []string{testenv.ServiceAccount("kube-system", "generic-garbage-collector"), "system:kube-controller-manager"} {
		t.Run("a deletion by "+user, func(t *testing.T) {
			w := strict(t).as(user, "")
			testenv.Must(t, w.client.Delete(t.Context(), w.Release("db")))
		})
	}
	t.Run("deletions in a terminating namespace", func(t *testing.T) {
		w := strict(t)
		testenv.Must(t, suite.Admin.Delete(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: w.Name}}))
		// These go in name order, and their requests have no name.
		testenv.Must(t, w.client.DeleteAllOf(t.Context(), w.Release("db"), client.InNamespace(w.Name)))
		w.WantReleases()
	})
}

func TestAuditModeRefusesAndMutatesNothing(t *testing.T) {
	in := install(t, testenv.Options{Kustomization: "config/overlays/audit"})
	w := newWriter(t)
	w.apply(release{Name: "db"}, release{Name: "web", Needs: needs("db 1.x"), Patch: fixture.AddData("x")})
	w.apply(release{Name: "db", Needs: needs("web")})
	w.wantWarning("would be refused: dependency cycle")

	w.WantDependsOn("web")
	if digest := w.Release("web").Annotations[fixture.DigestAnnotation]; digest != "" {
		t.Errorf("web was stamped with %s", digest)
	}
	if ledger := suite.Kubectl(t.Context(), "", "get", "configmap", "helmlatch-claims", "-n", testenv.Namespace); ledger.Err() == nil {
		t.Error("an edge was claimed")
	}
	awaitMetric(t, in, 1, "helmlatch_admission_findings_total", "rule=cycle", "action=deny")
	awaitMetric(t, in, 0, "helmlatch_admission_requests_total", "decision=denied")
	w.awaitFindings(in, 1, "cycle")
}
