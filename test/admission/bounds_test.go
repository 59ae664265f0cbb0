package admission

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

// bulkWriter is a person whose releases are removed after the test, lest every later replica load them.
func bulkWriter(t *testing.T) writer {
	w := newWriter(t)
	t.Cleanup(func() {
		testenv.Must(t, suite.Admin.DeleteAllOf(context.Background(), &helmv2.HelmRelease{}, client.InNamespace(w.Name)))
	})
	return w
}

// inParallel makes n writes, at most limit at once.
func inParallel(t *testing.T, n, limit int, write func(i int) error) {
	t.Helper()
	var group errgroup.Group
	group.SetLimit(limit)
	for i := range n {
		group.Go(func() error { return write(i) })
	}
	testenv.Must(t, group.Wait())
}

// wantAnotherTenantJudged also shows that the cache still follows the cluster, for its denials rest on new releases.
func wantAnotherTenantJudged(t *testing.T, in *testenv.Install) {
	t.Helper()
	w := newWriter(t)
	w.apply(release{Name: "db"}, release{Name: "web", Needs: needs("db 1.x")})
	w.awaitCache(in)
	wantDenial(t, w.try(release{Name: "db", Version: "2.0.0"}), "[breaks-dependents]")
	wantDenial(t, w.client.Delete(t.Context(), w.Release("db")), "[has-dependents]")
	w.apply(release{Name: "db", Version: "1.1.0"})
}

func checkCluster(t *testing.T) string {
	t.Helper()
	result := suite.CLI(t.Context(), "check", "--cluster", "-o", "json")
	if result.Code > 1 {
		t.Fatal(result.Err())
	}
	return result.Stdout
}

func TestAnExpressionThatWouldTakeTooLongIsNotCompiled(t *testing.T) {
	in := install(t, testenv.Options{})
	doubling := "[1]" + strings.Repeat(".map(x,{x:x})", 26) + ".size()>0"
	nested := strings.Repeat("[", 240) + strings.Repeat("]", 240) + ".size()>"
	entries := []string{fmt.Sprintf("{name: bounds-db, readyExpr: %q}", doubling)}
	for i := range 16 {
		entries = append(entries, fmt.Sprintf(`{name: bounds-db, readyExpr: "%s%d"}`, nested, i))
	}
	db, slow := release{Name: "bounds-db"}, release{Name: "bounds-web", Spec: []string{"dependsOn: [" + strings.Join(entries, ", ") + "]"}}

	w := bulkWriter(t)
	w.apply(db)
	testenv.Must(t, w.dryRun(slow))
	w.wantWarning("was not judged: it is too complex to compile")
	const slowRule = "custom: [{name: slow, action: deny, expression: %q}]"
	wantDenial(t, w.tryPolicy(fmt.Sprintf(slowRule, nested+"0")), "spec.custom[0].expression: is too complex to compile")
	// No type doubles in a custom rule, so this one is compiled within the webhook's timeout.
	testenv.Must(t, w.tryPolicy(fmt.Sprintf(slowRule, doubling)))

	system := w
	system.Name = "kube-system"
	t.Cleanup(func() {
		suite.Kubectl(context.Background(), "", "delete", "helmrelease", "-n", system.Name, slow.Name, db.Name)
	})
	system.apply(db, slow)
	system.awaitFindings(in, 17, "invalid-ready-expr")
	fixture.WantText(t, checkCluster(t), "kube-system/bounds-web has a readyExpr for kube-system/bounds-db that was not judged")
	wantAnotherTenantJudged(t, in)
}

func TestACostlyRuleHasOneLimitForAWriteWithManyDependents(t *testing.T) {
	w := bulkWriter(t)
	w.apply(release{Name: "db"})
	inParallel(t, 1000, 8, func(i int) error { return w.try(release{Name: fmt.Sprint("web-", i), Needs: needs("db")}) })
	in := install(t, testenv.Options{})

	// The search costs about 800,000.
	search := fmt.Sprintf("[object.metadata.name + '%s'].all(s, [s+s+s+s+s+s+s+s+s].all(t, t.contains(t)))", strings.Repeat("a", 1000))
	w.setPolicy(fmt.Sprintf(`custom: [{name: costly, action: deny, message: no releaseName, expression: "%s && dependencies.size() < 2 && !has(object.spec.releaseName)"}]`, search))
	testenv.Eventually(t, func() error {
		err := denial(w.dryRun(release{Name: "db", Spec: []string{"releaseName: other"}}), "[costly")
		if warnings := w.warnings.Take(); err != nil {
			t.Logf("%.300v; the warnings: %.600q", err, warnings)
		}
		return err
	})
	w.apply(release{Name: "db", Version: "1.1.0"})
	w.wantWarning("the effect of this write on 998 other releases was not judged")
	fixture.WantText(t, checkCluster(t), w.Name+"/web-999 was not judged by policy", "used up its share")
	wantAnotherTenantJudged(t, in)
}

func TestLargePatchesAreNeitherParsedNorKept(t *testing.T) {
	large := func(i int) release {
		return release{Name: fmt.Sprint("web-", i), Patch: fixture.AddData("[" + strings.Repeat("1,", 500_000) + "1]")}
	}
	const stored = 40
	w := bulkWriter(t)
	inParallel(t, stored, 2, func(i int) error { return w.try(large(i)) })
	in := install(t, testenv.Options{})
	w.awaitFindings(in, stored, "invalid-post-renderer")
	// With the text of each patch, and its copy for custom rules, it would hold 80 MB.
	metrics, err := in.Metrics(t.Context())
	testenv.Must(t, err)
	if goal := metrics.Sum("go_memstats_next_gc_bytes"); goal == 0 || goal > 80e6 {
		t.Errorf("the replica's heap may grow to %.0f MB", goal/1e6)
	}

	inParallel(t, 10, 10, func(i int) error { return w.dryRun(large(stored + i)) })
	w.wantWarning("patches[0].patch was not judged")
	edited := large(0)
	edited.Version = "1.1.0"
	w.apply(edited)
	wantAnotherTenantJudged(t, in)
}

func TestGatesThatEtcdHasNoRoomForGetOneVerdict(t *testing.T) {
	in := install(t, testenv.Options{})
	w := bulkWriter(t).as("a-person", "helm") // In a batch, its dependencies need not exist.
	wide := func(ranges int) release {
		r := release{Name: "web"}
		for i := range ranges {
			var alternatives []string
			for j := range 32 {
				alternatives = append(alternatives, fmt.Sprintf("%d.1.1-a", j+1))
			}
			r.Needs = append(r.Needs, fmt.Sprintf("db-%d %s", i, strings.Join(alternatives, "||")))
		}
		return r
	}
	const cause = "is the first range whose gate would take the release past"
	check := func(r release) string {
		path := filepath.Join(t.TempDir(), "release.yaml")
		testenv.Must(t, os.WriteFile(path, []byte(fixture.Manifests(w.Name, r)), 0o600))
		return suite.CLI(t.Context(), "check", path, "-o", "json").Stdout
	}
	refusal := w.dryRun(wide(140))
	wantDenial(t, refusal, cause, "[invalid-constraint]")
	wantDenial(t, w.try(wide(140)), cause)
	fixture.WantText(t, check(wide(140)), cause)

	// The most ranges that are admitted are stored too, each with its gate.
	var most int
	_, index, _ := strings.Cut(refusal.Error(), "depends-on][")
	if _, err := fmt.Sscanf(index, "%d", &most); err != nil {
		t.Fatal(refusal)
	}
	w.apply(wide(most))
	if gates := len(w.Release("web").Spec.DependsOn); gates != most || strings.Contains(check(wide(most)), cause) {
		t.Errorf("%d ranges have %d gates, or check refuses them", most, gates)
	}
	wantAnotherTenantJudged(t, in)
}
