package admission

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

// events returns the namespace's Events, each as "release Type Reason", sorted.
func (w writer) events() (events []string) {
	var list corev1.EventList
	testenv.Must(w.T, suite.Admin.List(w.T.Context(), &list, client.InNamespace(w.Name)))
	for _, e := range list.Items {
		for range e.Count {
			events = append(events, e.InvolvedObject.Name+" "+e.Type+" "+e.Reason)
		}
	}
	slices.Sort(events)
	return events
}

func (w writer) awaitEvents(want ...string) {
	w.T.Helper()
	testenv.Eventually(w.T, func() error {
		if got := w.events(); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
			return fmt.Errorf("the Events are %q, want %q", got, want)
		}
		return nil
	})
}

func (w writer) setStatus(name, status string) {
	w.T.Helper()
	testenv.Must(w.T, suite.Admin.Status().Patch(w.T.Context(), w.Release(name), client.RawPatch(types.MergePatchType, []byte(`{"status":`+status+`}`))))
}

func deployed(chartVersion string) string {
	return `"history":[{"name":"db","namespace":"apps","version":1,"status":"deployed","chartName":"db","chartVersion":"` + chartVersion +
		`","digest":"sha256:0","configDigest":"sha256:0","firstDeployed":"2026-01-01T00:00:00Z","lastDeployed":"2026-01-01T00:00:00Z"}]`
}

// awaitAudits waits until some replica has begun that many more audits.
func awaitAudits(t *testing.T, in *testenv.Install, count int) {
	t.Helper()
	seen := map[float64]bool{0: true}
	testenv.Eventually(t, func() error {
		metrics, err := in.Metrics(t.Context())
		if seen[metrics.Sum("helmlatch_audit_last_run_timestamp_seconds")] = true; err == nil && len(seen) < count+2 {
			err = fmt.Errorf("%d audits so far", len(seen)-1)
		}
		return err
	})
}

func TestACycleFromBeforeTheInstallIsReportedOnce(t *testing.T) {
	w := newWriter(t)
	w.apply(release{Name: "api", Needs: needs("db")}, release{Name: "db", Needs: needs("api")})
	in := install(t, testenv.Options{Replicas: 2, Flags: []string{"--audit-interval=100ms"}})
	w.awaitEvents("api Warning Cycle")
	w.awaitFindings(in, 1, "cycle") // Summed over both replicas.

	// Neither idle audits nor the next elected replica's repeat it.
	awaitAudits(t, in, 2)
	for _, replica := range in.Replicas {
		testenv.Must(t, replica.Stop())
		testenv.Must(t, replica.Start(t.Context()))
	}
	awaitAudits(t, in, 2)
	if events := w.events(); len(events) != 1 {
		t.Fatalf("the Events are %q", events)
	}

	testenv.Eventually(t, func() error { return w.try(release{Name: "db"}) })
	w.awaitEvents("api Warning Cycle", "api Normal Resolved")
	w.awaitFindings(in, 0, "cycle")
}

func TestTheAuditHoldsDeployedVersionsToRanges(t *testing.T) {
	in := install(t, testenv.Options{})
	w := newWriter(t)
	w.apply(release{Name: "db", Version: ">=1.0.0"}, release{Name: "web", Needs: needs("db 1.x")})
	events := []string{"web Warning FloatingVersion"}
	w.awaitEvents(events...)

	// A floating range moves with no write that admission sees. It does so twice here.
	for range 2 {
		w.setStatus("db", "{"+deployed("2.0.0")+"}")
		events = append(events, "web Warning VersionMismatch")
		w.awaitEvents(events...)
		awaitMetric(t, in, 1, "helmlatch_findings", "namespace="+w.Name, "rule=version-mismatch", "severity=error")
		w.setStatus("db", "{"+deployed("1.9.0")+"}")
		events = append(events, "web Normal Resolved")
		w.awaitEvents(events...)
	}
}

func TestTheAuditReportsDrift(t *testing.T) {
	w := newWriter(t)
	w.apply(release{Name: "db", Patch: fixture.AddData("one")}, release{Name: "plain"})
	w.setStatus("db", "{"+deployed("1.0.0")+"}")
	in := install(t, testenv.Options{})
	awaitState := func(state string) {
		t.Helper()
		awaitMetric(t, in, 1, "helmlatch_post_renderer_drift", "namespace="+w.Name, "state="+state)
		awaitMetric(t, in, 1, "helmlatch_post_renderer_drift", "namespace="+w.Name)
	}
	awaitState("unstamped")

	w.apply(release{Name: "db", Patch: fixture.AddData("two")})
	awaitState("pending")

	w.setStatus("db", fmt.Sprintf(`{"observedPostRenderersDigest":%q,"conditions":[
		{"type":"Ready","status":"True","reason":"UpgradeSucceeded","message":"","lastTransitionTime":"2026-01-01T00:00:00Z"}]}`,
		w.Release("db").Annotations[fixture.DigestAnnotation]))
	awaitState("not-applied")
	w.awaitEvents("db Warning PostRenderersUnstamped", "db Normal Resolved", "db Warning PostRenderersNotApplied")
	fixture.WantText(t, checkCluster(t), "the post-renderers of "+w.Name+"/db are not-applied")

	w.setStatus("db", "{"+strings.Replace(deployed("1.0.0"), `"version":1`, `"version":2`, 1)+"}")
	awaitState("deployed")
}

func TestTheAuditReportsGatesThatAWriteGotPast(t *testing.T) {
	in := install(t, testenv.Options{})
	w := newWriter(t)
	w.apply(release{Name: "db"}, release{Name: "queue"}, release{Name: "web", Needs: needs("queue 1.x")}, release{Name: "sound", Needs: needs("db 1.x")})
	testenv.Must(t, suite.Kubectl(t.Context(), "", "delete", "mutatingwebhookconfiguration", "helmlatch").Err())
	testenv.Eventually(t, func() error {
		if err := w.try(release{Name: "api", Needs: needs("db 1.x")}); err != nil || len(w.Release("api").Spec.DependsOn) == 0 {
			return err
		}
		return errors.Join(errors.New("api was still stamped"), w.client.Delete(t.Context(), w.Release("api")))
	})
	w.apply(release{Name: "web", Needs: needs("db 1.x")})
	w.WantDependsOn("web", "queue 1.x")
	w.awaitEvents("api Warning StaleGates", "web Warning StaleGates")
	awaitMetric(t, in, 2, "helmlatch_stale_gates", "namespace="+w.Name)
	fixture.WantText(t, checkCluster(t), `"webhooks": "partial"`, "it has no gate for "+w.Name+"/db 1.x", "the gates of "+w.Name+"/web are not")

	w.CLI(0, "stamp", "--cluster")
	awaitMetric(t, in, 0, "helmlatch_stale_gates", "namespace="+w.Name)
}

func TestAFloodOfFindingsIsCountedAndGetsSomeEvents(t *testing.T) {
	w := bulkWriter(t)
	var absent, want []string
	for i := range 150 {
		absent = append(absent, fmt.Sprintf("absent-%d", i))
	}
	for _, name := range []string{"api", "jobs", "proxy", "web"} {
		w.apply(release{Name: name, Needs: absent})
		want = append(want, slices.Repeat([]string{name + " Warning MissingDependency"}, 32)...)
	}
	in := install(t, testenv.Options{})
	w.awaitEvents(append(want, "api Warning MissingDependency")...) // One counts the rest.
	w.awaitFindings(in, 600, "missing-dependency")
}
