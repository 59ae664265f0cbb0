package admission

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

// Each owner is written just before the deletion, so the cache may not have it yet.
func TestDeletionOfAReleaseManagedElsewhere(t *testing.T) {
	in := install(t, testenv.Options{})
	const (
		remote   = "kubeConfig: {secretRef: {name: spoke}}"
		lists    = `"inventory":{"entries":[{"id":"%NS%_db_helm.toolkit.fluxcd.io_HelmRelease","v":"v2"}]}`
		lacks    = `"inventory":{"entries":[{"id":"%NS%_other_helm.toolkit.fluxcd.io_HelmRelease","v":"v2"}]}`
		isEmpty  = `"inventory":{"entries":[]}`
		byKust   = "kustomize"
		byParent = "helm"
	)
	ready := func(status, reason string) string {
		return fmt.Sprintf(`,"conditions":[{"type":"Ready","status":%q,"reason":%q,"message":"","lastTransitionTime":"2020-01-01T00:00:00Z"}]`, status, reason)
	}
	succeeded := func(year string) string {
		return fmt.Sprintf(`,"history":[{"digest":"a","firstReconciled":"2020-01-01T00:00:00Z","lastReconciled":"%s-01-01T00:00:00Z",`+
			`"lastReconciledDuration":"1s","lastReconciledStatus":"ReconciliationSucceeded","totalReconciliations":1}]`, year)
	}
	applying := ready("Unknown", "Progressing")
	cases := []struct {
		name, by, owner, spec, status string
		absent, elsewhere             bool
		w                             writer
	}{
		{name: "no such Kustomization", by: byKust, absent: true, elsewhere: true},
		{name: "a Kustomization that lists it", by: byKust, status: lists + ready("True", "ReconciliationSucceeded")},
		{name: "a Kustomization with no inventory yet", by: byKust},
		{name: "a Kustomization that is applying it", by: byKust, status: lacks + applying + succeeded("2020")},
		{name: "a Kustomization whose apply failed half-way", by: byKust, status: lacks + ready("False", "ReconciliationFailed")},
		{name: "a namesake", by: byKust, status: lacks + ready("True", "ReconciliationSucceeded"), elsewhere: true},
		{name: "an empty namesake", by: byKust, status: isEmpty, elsewhere: true},
		{name: "an unhealthy namesake", by: byKust, status: lacks + ready("False", "HealthCheckFailed"), elsewhere: true},
		{name: "a namesake that is reconciling again", by: byKust, status: lacks + applying + succeeded("2200"), elsewhere: true},
		{name: "a namesake for a third cluster", by: byKust, spec: remote, status: lists, elsewhere: true},
		{name: "no such parent release", by: byParent, absent: true, elsewhere: true},
		{name: "a parent of its own name", by: byParent, owner: "db", absent: true, elsewhere: true},
		{name: "a parent that lists it", by: byParent, status: lists},
		{name: "a parent with no inventory", by: byParent},
		{name: "a parent's namesake", by: byParent, status: isEmpty + ready("True", "InstallSucceeded"), elsewhere: true},
		{name: "a parent's namesake for a third cluster", by: byParent, spec: remote, elsewhere: true},
	}
	for i := range cases {
		c := &cases[i]
		c.w, c.owner = newWriter(t), cmp.Or(c.owner, "apps")
		c.w.apply(release{Name: "db"}, release{Name: "web", Needs: needs("db")})
		db := c.w.Release("db")
		db.Labels = map[string]string{c.by + ".toolkit.fluxcd.io/name": c.owner, c.by + ".toolkit.fluxcd.io/namespace": c.w.Name}
		testenv.Must(t, suite.Admin.Update(t.Context(), db))
	}
	cases[0].w.awaitCache(in)
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			w := c.w
			w.T = t
			if !c.absent {
				manifest := fixture.Manifests(w.Name, release{Name: c.owner, Spec: []string{c.spec}})
				if c.by == byKust {
					manifest = fmt.Sprintf(`{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: apps, namespace: %s},
  spec: {interval: 1h, prune: true, sourceRef: {kind: GitRepository, name: apps}, %s}}`, w.Name, c.spec)
				}
				owners, err := testenv.Objects("---\n" + manifest)
				testenv.Must(t, err)
				testenv.Must(t, suite.Admin.Create(t.Context(), owners[0]))
				status := `{"status":{` + strings.ReplaceAll(c.status, "%NS%", w.Name) + `}}`
				testenv.Must(t, suite.Admin.Status().Patch(t.Context(), owners[0], client.RawPatch(types.MergePatchType, []byte(status))))
			}
			if err := w.client.Delete(t.Context(), w.Release("db")); c.elsewhere {
				testenv.Must(t, err)
				w.wantWarning("[has-dependents]")
			} else {
				wantDenial(t, err, "[has-dependents]")
			}
		})
	}
}
