package admission

import (
	"fmt"
	"strings"
	"testing"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

func TestCheckSaysWhetherTheWebhooksEnforce(t *testing.T) {
	await := func(t *testing.T, want string) {
		t.Helper()
		testenv.Eventually(t, func() error {
			if report := checkCluster(t); !strings.Contains(report, `"webhooks": "`+want+`"`) {
				return fmt.Errorf("the webhooks are not %s: %.500s", want, report)
			}
			return nil
		})
		if result := suite.CLI(t.Context(), "check", "--cluster"); strings.Contains(result.Stdout+result.Stderr+checkCluster(t), "/validate") {
			t.Errorf("the path is shown: %s%s", result.Stdout, result.Stderr)
		}
	}
	t.Run("audit", func(t *testing.T) {
		install(t, testenv.Options{Flags: []string{"--mode=audit"}})
		await(t, "audit")
	})
	in := install(t, testenv.Options{})
	await(t, "enforce")
	fixture.WantText(t, suite.CLI(t.Context(), "check", "--cluster").Stdout, "\n  the webhooks enforce\n")

	in.Kill()
	testenv.Must(t, suite.Kubectl(t.Context(), "", "patch", "lease", "helmlatch", "-n", testenv.Namespace, "--type=merge",
		"-p", `{"spec":{"renewTime":"2020-01-01T00:00:00.000000Z"}}`).Err())
	await(t, "down")
	testenv.Must(t, suite.Kubectl(t.Context(), "", "delete", "mutatingwebhookconfiguration,validatingwebhookconfiguration", "helmlatch").Err())
	await(t, "absent")
}

func TestAStoredViolatorCannotGetWorse(t *testing.T) {
	in := install(t, testenv.Options{})
	w := newWriter(t)
	flux := w.as(testenv.ServiceAccount("flux-system", "kustomize-controller"), "kustomize-controller")
	slow := func(name, timeout string) release { return release{Name: name, Spec: []string{"timeout: " + timeout}} }
	flux.apply(slow("web", "20s"), slow("api", "20s"))
	w.setPolicy(`custom: [{name: quick, action: deny, expression: "duration(object.spec.timeout) <= duration('10s')"}]`)
	w.awaitPolicy("True 2 2 0", "in force")

	wantDenial(t, w.dryRun(slow("other", "10h")), "[quick")
	awaitMetric(t, in, 0, "helmlatch_admission_batch_denials_total")
	wantDenial(t, flux.try(slow("web", "10h")), "[quick")
	awaitMetric(t, in, 1, "helmlatch_admission_batch_denials_total")

	upgraded := slow("web", "20s")
	upgraded.Version = "1.1.0"
	flux.apply(slow("web", "20s"), upgraded)
	for _, patch := range []string{`{"spec":{"suspend":true}}`, `{"metadata":{"finalizers":["example.com/wait"]}}`, `{"metadata":{"finalizers":null}}`} {
		testenv.Must(t, suite.Kubectl(t.Context(), "", "patch", "helmrelease", "web", "-n", w.Name, "--type=merge", "-p", patch).Err())
	}
	flux.apply(slow("web", "5s"))
	testenv.Must(t, w.client.Delete(t.Context(), w.Release("api")))
}

func TestTheAuditReportsAPolicyThatMatchesNothing(t *testing.T) {
	install(t, testenv.Options{})
	w := newWriter(t)
	w.apply(release{Name: "web"})
	w.setPolicy("match: {namespaces: [nowhere]}")
	testenv.Eventually(t, func() error {
		events := suite.Kubectl(t.Context(), "", "get", "events", "-n", "default", "--field-selector=reason=UnmatchedPolicy")
		if !strings.Contains(events.Stdout, w.Name+" matches no release") {
			return fmt.Errorf("the Events are %q", events.Stdout)
		}
		return nil
	})
}
