package admission

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

const (
	releaseCRD = "helmreleases.helm.toolkit.fluxcd.io"
	specSchema = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties"
)

// editCRD applies a JSON patch to Flux's CRD, and undoes it when the test ends.
func editCRD(t *testing.T, patch string) {
	t.Helper()
	versions := suite.Kubectl(t.Context(), "", "get", "crd", releaseCRD, "-o", "jsonpath={.spec.versions}")
	testenv.Must(t, versions.Err())
	testenv.Must(t, suite.Kubectl(t.Context(), "", "patch", "crd", releaseCRD, "--type=json", "-p", patch).Err())
	t.Cleanup(func() {
		ctx := context.Background()
		testenv.Must(t, suite.Kubectl(ctx, "", "patch", "crd", releaseCRD, "--type=merge", "-p", `{"spec":{"versions":`+versions.Stdout+`}}`).Err())
		testenv.Must(t, testenv.Poll(ctx, func() error {
			return suite.Kubectl(ctx, "", "explain", "helmrelease.spec.dependsOn.readyExpr").Err()
		}))
	})
}

func TestFluxWithoutReadyExprGetsNoGate(t *testing.T) {
	editCRD(t, `[{"op":"remove","path":"`+specSchema+`/dependsOn/items/properties/readyExpr"}]`)
	testenv.Eventually(t, func() error {
		if suite.Kubectl(t.Context(), "", "explain", "helmrelease.spec.dependsOn.readyExpr").Err() == nil {
			return fmt.Errorf("the schema still has readyExpr")
		}
		return nil
	})
	in := install(t, testenv.Options{})
	w := newWriter(t)
	w.apply(release{Name: "db"}, release{Name: "web", Needs: needs("db 1.x")})
	w.awaitCache(in)
	w.wantWarning("has no readyExpr")
	w.WantDependsOn("web")
	wantDenial(t, w.try(release{Name: "web", Needs: needs("db 2.x")}), "[version-mismatch]")
}

func TestFieldsOfANewerFluxPassThrough(t *testing.T) {
	editCRD(t, `[{"op":"add","path":"`+specSchema+`/future","value":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},
		{"op":"add","path":"`+specSchema+`/dependsOn/items/properties/kind","value":{"type":"string"}}]`)
	install(t, testenv.Options{})
	w := newWriter(t)
	w.apply(release{Name: "db"})
	testenv.Eventually(t, func() error {
		return w.try(release{Name: "web", Needs: needs("db 1.x"), Patch: fixture.AddData("x"), Spec: []string{
			"future: {big: 9007199254740993, text: <a>}", "dependsOn: [{kind: Kustomization, name: web}]",
		}})
	})
	w.WantDependsOn("web", "web", "db 1.x")
	stored := suite.Kubectl(t.Context(), "", "get", "helmrelease", "web", "-n", w.Name, "-o", "jsonpath={.spec.future.big} {.spec.future.text} {.spec.dependsOn[0].kind}")
	if want := "9007199254740993 <a> Kustomization"; stored.Stdout != want {
		t.Fatalf("stored %q, want %q (%v)", stored.Stdout, want, stored.Err())
	}
}

func TestLimitsAndOddNames(t *testing.T) {
	in := install(t, testenv.Options{Flags: []string{"--log-level=debug"}})
	w := newWriter(t).as("a-person", "helm")
	var many []string
	for i := range 513 {
		many = append(many, fmt.Sprintf("db-%d", i))
	}
	wantDenial(t, w.try(release{Name: "web", Needs: many}), "beyond the limit of 512 dependency entries")
	w.apply(release{Name: "web", Needs: many[:512]})
	w.wantWarning("more warnings")
	testenv.Must(t, w.client.Delete(t.Context(), w.Release("web")))

	// Entries that are no edge count too, or they could push one out of sight.
	padded := "dependsOn: [" + strings.Repeat(`{name: ""}, `, 600) + "{name: web}]"
	wantDenial(t, w.try(release{Name: "web", Spec: []string{padded}}), "beyond the limit of 512 dependency entries")

	w.apply(release{Name: "slow", Spec: []string{`dependsOn: [{name: db, readyExpr: "` + strings.Repeat("1==1&&", 16000) + `true"}]`}})
	w.wantWarning("has a readyExpr for " + w.Name + "/db that was not checked")

	huge := map[string]string{"helmlatch.io/depends-on": strings.Repeat("- {name: db, version: 1.x}\n", 3000)}
	wantDenial(t, w.try(release{Name: "web", Annotations: huge}), "the limit is 65536")

	// A name is never a path of the API.
	w.apply(release{Name: "web", Spec: []string{`dependsOn: [{name: ".."}, {name: "a/b"}, {name: "%2e?x"}, {name: db, namespace: "../x"}]`}})
	w.wantWarning("does not exist")

	const secret = "correct-horse-battery"
	withSecret := release{Name: "api", Patch: fixture.AddData(secret), Spec: []string{"values: {password: " + secret + "}"}}
	w.apply(withSecret)
	withSecret.Patch, withSecret.Needs = "- op: "+secret, needs("api")
	wantDenial(t, w.try(withSecret), "2 faults", "[cycle]", "[invalid-post-renderer]")
	fixture.WantText(t, in.Logs(), `"decision":"denied"`, `"denials":["cycle","invalid-post-renderer"]`, `"level":"DEBUG"`)
	if strings.Contains(in.Logs(), secret) {
		t.Error("the log holds a value")
	}
}
