package admission

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

// tryPolicy writes the policy of the namespace, which has its name.
func (w writer) tryPolicy(spec string) error {
	if !strings.Contains(spec, "match:") {
		spec += ", match: {namespaces: [" + w.Name + "]}"
	}
	w.T.Cleanup(func() { suite.Kubectl(context.Background(), "", "delete", "helmreleasepolicy", w.Name) })
	return testenv.Apply(w.T.Context(), w.client,
		fmt.Sprintf("apiVersion: helmlatch.io/v1\nkind: HelmReleasePolicy\nmetadata: {name: %s}\nspec: {%s}\n", w.Name, spec))
}

func (w writer) setPolicy(spec string) {
	w.T.Helper()
	testenv.Must(w.T, w.tryPolicy(spec))
}

// awaitPolicy waits for the columns that kubectl prints for the policy: ready, releases, errors, warnings.
func (w writer) awaitPolicy(columns string, message string) {
	w.T.Helper()
	testenv.Eventually(w.T, func() error {
		table := suite.Kubectl(w.T.Context(), "", "get", "helmreleasepolicy", w.Name, "-o", "wide", "--no-headers")
		if row := strings.Join(strings.Fields(table.Stdout), " "); !strings.HasPrefix(row, w.Name+" "+columns+" ") || !strings.Contains(row, message) {
			return errors.Join(fmt.Errorf("the policy is %q, want %q and %q", row, columns, message), table.Err())
		}
		return nil
	})
}

func TestEditingAPolicyChangesTheVerdict(t *testing.T) {
	install(t, testenv.Options{})
	w := newWriter(t)
	w.apply(release{Name: "db"}, release{Name: "api", Needs: needs("db")})
	web := release{Name: "web", Needs: needs("db")}
	testenv.Must(t, w.dryRun(web))

	w.setPolicy("rules: {require-constraint: {action: deny}}")
	w.awaitPolicy("True 2 1 0", "in force")
	wantDenial(t, w.dryRun(web), "[require-constraint, policy "+w.Name+"]")

	w.setPolicy("rules: {require-constraint: {action: warn}}")
	testenv.Must(t, w.dryRun(web))
	w.wantWarning("[require-constraint")
	w.awaitPolicy("True 2 0 1", "in force")

	w.setPolicy("rules: {require-constraint: {action: deny}}, match: {namespaceSelector: {matchLabels: {strict: " + w.Name + "}}}")
	w.awaitPolicy("True 0 0 0", "in force")
	testenv.Must(t, w.dryRun(web))
	testenv.Must(t, suite.Kubectl(t.Context(), "", "label", "namespace", w.Name, "strict="+w.Name).Err())
	testenv.Eventually(t, func() error { return denial(w.dryRun(web), "[require-constraint") })

	testenv.Must(t, suite.Kubectl(t.Context(), "", "delete", "helmreleasepolicy", w.Name).Err())
	testenv.Must(t, w.dryRun(web))
}

func TestABadPolicyIsRefusedWithItsPosition(t *testing.T) {
	install(t, testenv.Options{})
	w := newWriter(t)
	for spec, want := range map[string]string{
		"rules: {cycles: {action: deny}}":                                 `spec.rules.cycles: there is no rule "cycles"; did you mean cycle?`,
		"rules: {max-depth: {action: deny, maks: 3}}":                     "spec.rules.max-depth.maks: is not a known field",
		"waivible: [cycle]":                                               "spec.waivible: is not a known field; did you mean waivable?",
		"match: {selector: {matchLabel: {a: b}}}":                         "spec.match.selector.matchLabel: is not a known field",
		`custom: [{name: a, action: deny, expression: "true &&\n  obj"}]`: "spec.custom[0].expression: does not compile at line 2, column 3",
		`custom: [{name: a, action: deny, expression: "1 + 1"}]`:          "spec.custom[0].expression: gives a int, not a bool",
		"exemptions: [{release: web, rules: [cycle], reason: old}]":       `spec.exemptions[0].release: "web" is not of the form namespace/name`,
	} {
		wantDenial(t, w.tryPolicy(spec), want)
	}
}

func TestADeadPartIsRefusedUnlessItIsRestored(t *testing.T) {
	install(t, testenv.Options{})
	w := newWriter(t)
	const pinned = "rules: {require-pinned-version: {action: deny}}, "
	dead := pinned + "match: {namespaces: [" + w.Name + ", Team-*]}"
	wantDenial(t, w.tryPolicy(dead), `spec.match.namespaces[1]: "Team-*" can match no namespace`)
	wantDenial(t, w.tryPolicy(`custom: [{name: a, action: deny, expression: "!has(object.spec.values)"}]`), "ValidatingAdmissionPolicy")
	w.setPolicy(`custom: [{name: a, action: deny, expression: "!has(object.spec.somethingNewer)"}]`)
	w.wantWarning("check that your version of Flux has it")

	manifest := fmt.Sprintf("{apiVersion: helmlatch.io/v1, kind: HelmReleasePolicy, metadata: {name: %s}, spec: {%s}}", w.Name, dead)
	restore := suite.Kubectl(t.Context(), manifest, "replace", "--field-manager=kustomize-controller", "-f", "-")
	testenv.Must(t, restore.Err())
	fixture.WantText(t, restore.Stderr, "can match no namespace")
	w.awaitPolicy("True 0 0 0", `in force, but spec.match.namespaces[1]: "Team-*" can match no namespace`)
	wantDenial(t, w.dryRun(release{Name: "web", Version: "1.x"}), "[require-pinned-version")
	w.setPolicy(dead + ", waivable: []") // What is stored stays editable.
}

func TestACustomRuleSeesTheNamespace(t *testing.T) {
	install(t, testenv.Options{})
	w := newWriter(t)
	w.setPolicy(`custom: [{name: owned, action: deny, expression: "'owner' in namespaceObject.metadata.labels"}]`)
	w.awaitPolicy("True 0 0 0", "in force")
	wantDenial(t, w.dryRun(release{Name: "web"}), "[owned")
	testenv.Must(t, suite.Kubectl(t.Context(), "", "label", "namespace", w.Name, "owner=shop").Err())
	testenv.Must(t, w.dryRun(release{Name: "web"}))
}

func TestAuditModeWarnsOfADependencyThatOrdersNothing(t *testing.T) {
	install(t, testenv.Options{Flags: []string{"--mode=audit"}})
	w := newWriter(t)
	w.apply(release{Name: "db"}, release{Name: "cache"}, release{Name: "web", Needs: needs("cache", "cache ^1", "db ^1")})
	w.wantWarning("Flux does not make " + w.Name + "/web wait for " + w.Name + "/db;")
}

func TestTheLastValidPolicyStaysInForce(t *testing.T) {
	in := install(t, testenv.Options{})
	w := newWriter(t)
	floating := release{Name: "web", Version: "1.x"}
	w.setPolicy("rules: {require-pinned-version: {action: deny}}")
	w.awaitPolicy("True 0 0 0", "in force")

	testenv.Must(t, suite.Kubectl(t.Context(), "", "delete", "validatingwebhookconfiguration", "helmlatch").Err())
	testenv.Eventually(t, func() error { return w.tryPolicy("rules: {require-pined-version: {action: deny}}") })
	w.awaitPolicy("False 0 0 0", "did you mean require-pinned-version?; its last valid version stays in force")
	testenv.Must(t, in.Reapply(t.Context()))
	testenv.Eventually(t, func() error { return denial(w.dryRun(floating), "[require-pinned-version") })

	in.Kill()
	testenv.Must(t, in.Start(t.Context()))
	wantDenial(t, w.dryRun(floating), "[require-pinned-version")
	testenv.Must(t, suite.Kubectl(t.Context(), "", "label", "helmreleasepolicy", w.Name, "owner=platform").Err())
}

func TestTheExamplePoliciesAreAccepted(t *testing.T) {
	install(t, testenv.Options{})
	paths, err := filepath.Glob("../../examples/policies/*.yaml")
	if err != nil || len(paths) < 2 {
		t.Fatalf("found %q: %v", paths, err)
	}
	for _, path := range paths {
		testenv.Must(t, suite.Kubectl(t.Context(), "", "apply", "--dry-run=server", "-f", path).Err())
	}
}
