package race

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

var pairCount = flag.Int("pairs", 8, "rounds of each pair of direct writes")

// write is one direct write.
type write func(fixture.Namespace) error

func applyText(format string) write {
	return func(n fixture.Namespace) error {
		return testenv.Apply(n.T.Context(), person, strings.ReplaceAll(format, "NAMESPACE", n.Name))
	}
}

func apply(r fixture.Release) write { return applyText(fixture.Manifests("NAMESPACE", r)) }

func web(needs ...string) write { return apply(fixture.Release{Name: "web", Needs: needs}) }

func db(version string) write { return apply(fixture.Release{Name: "db", Version: version}) }

func dbFrom(kind string) write {
	return applyText(fmt.Sprintf(`{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {namespace: NAMESPACE, name: db},
  spec: {interval: 1h, chartRef: {kind: %s, name: chart}}}`, kind))
}

func source(kind, spec string) write {
	return applyText(fmt.Sprintf(`{apiVersion: source.toolkit.fluxcd.io/v1, kind: %s, metadata: {namespace: NAMESPACE, name: chart},
  spec: {interval: 1h, %s}}`, kind, spec))
}

func tag(version string) write {
	return source("OCIRepository", fmt.Sprintf(`url: "oci://registry.example/db", ref: {tag: %q}`, version))
}

func helmChart(version string) write {
	return source("HelmChart", fmt.Sprintf(`chart: db, version: %q, sourceRef: {kind: HelmRepository, name: charts}`, version))
}

func release(n fixture.Namespace, name string) *helmv2.HelmRelease {
	return &helmv2.HelmRelease{ObjectMeta: metav1.ObjectMeta{Namespace: n.Name, Name: name}}
}

func remove(name string) write {
	return func(n fixture.Namespace) error { return person.Delete(n.T.Context(), release(n, name)) }
}

func mergePatch(text string) client.Patch { return client.RawPatch(types.MergePatchType, []byte(text)) }

func setVersion(version string) client.Patch {
	return mergePatch(fmt.Sprintf(`{"spec":{"chart":{"spec":{"version":%q}}}}`, version))
}

var addFinalizer = mergePatch(`{"metadata":{"finalizers":["finalizers.fluxcd.io"]}}`)

func holdDB(n fixture.Namespace) error {
	return person.Patch(n.T.Context(), release(n, "db"), addFinalizer)
}

func TestConcurrentDirectWritesBreakNoRange(t *testing.T) {
	const oci = "OCIRepository"
	ranges, existence := []string{"[version-mismatch]", "[breaks-dependents]"}, []string{"[missing-dependency]", "[has-dependents]"}
	for name, c := range map[string]struct {
		before, together []write
		// One of these rules must refuse one write. With none, all must pass.
		rules []string
	}{
		"a bump and a new dependent":       {[]write{db("1.0.0")}, []write{db("2.0.0"), web("db ^1")}, ranges},
		"a bump and a narrower range":      {[]write{db("1.0.0"), web("db >=1")}, []write{db("2.0.0"), web("db ^1")}, ranges},
		"a tag and a first range":          {[]write{tag("1.0.0"), dbFrom(oci), web("db")}, []write{tag("2"), web("db <2 || >=2.1")}, ranges},
		"a HelmChart and a new dependent":  {[]write{helmChart("1.x"), dbFrom("HelmChart")}, []write{helmChart("2.x"), web("db ^1")}, ranges},
		"a new source and a new dependent": {[]write{dbFrom(oci)}, []write{tag("2.0.0"), web("db ^1")}, ranges},
		"a chartRef and a new dependent":   {[]write{db("1.0.0"), tag("2.0.0")}, []write{dbFrom(oci), web("db ^1")}, ranges},
		"a chartRef and its tag":           {[]write{db("1.0.0"), tag("1.0.0"), web("db ^1")}, []write{dbFrom(oci), tag("2.0.0")}, ranges},
		"a deletion and a new dependent":   {[]write{db("1.0.0")}, []write{remove("db"), web("db")}, existence},
		"the same with a finalizer":        {[]write{db("1.0.0"), holdDB}, []write{remove("db"), web("db")}, existence},
		"a bump within a new range":        {[]write{db("1.0.0")}, []write{db("1.1.0"), web("db ^1")}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			var rounds errgroup.Group
			rounds.SetLimit(4)
			for round := range *pairCount {
				n := newNamespace(t)
				rounds.Go(func() error {
					for _, w := range c.before {
						if err := w(n); err != nil {
							return err
						}
					}
					errs := atOnce(len(c.together), func(i int) error {
						if i == 0 { // The second takes longer to judge, so the first would always be stored in time.
							time.Sleep(time.Duration(round%8) * 5 * time.Millisecond)
						}
						return c.together[i](n)
					})
					refused := slices.DeleteFunc(errs, func(err error) bool { return err == nil })
					if c.rules == nil {
						return errors.Join(refused...)
					}
					if len(refused) != 1 || !slices.ContainsFunc(c.rules, func(rule string) bool { return strings.Contains(refused[0].Error(), rule) }) {
						return fmt.Errorf("want one write refused by one of %s, got %v", c.rules, refused)
					}
					return nil
				})
			}
			testenv.Must(t, rounds.Wait())
		})
	}
}

// A creation whose name is taken is admitted and then fails, so its claim stays.
func TestEachOfRivalClaimsCounts(t *testing.T) {
	n := newNamespace(t)
	testenv.Must(t, db("2.0.0")(n))
	for _, version := range []string{"1.0.0", "3.0.0"} {
		objects, err := testenv.Objects(fixture.Manifests(n.Name, fixture.Release{Name: "db", Version: version}))
		testenv.Must(t, err)
		fixture.WantText(t, fmt.Sprint(person.Create(t.Context(), objects[0])), "already exists")
	}
	for _, need := range []string{"db >=2", "db <3"} {
		fixture.WantText(t, fmt.Sprint(web(need)(n)), "[version-mismatch]", "a write that is claimed", "retry in ")
	}
	testenv.Must(t, web("db >=1")(n))
	testenv.Must(t, create(n, "api", "db ^2")) // A batch write is not held to them.
}

func TestTheClaimsOfDirectWritesAreSwept(t *testing.T) {
	n := newNamespace(t)
	start := time.Now()
	for _, w := range []write{tag("1.0.0"), dbFrom("OCIRepository"), web("db ^1"), tag("1.1.0"), remove("web")} {
		testenv.Must(t, w(n))
	}
	if awaitSweep(n); time.Since(start) > time.Minute {
		t.Fatal("they were left to expire")
	}
}

func TestWhatIsBeingDeletedClosesNoCycle(t *testing.T) {
	for name, c := range map[string]struct {
		kind
		object func(fixture.Namespace) client.Object
		edits  []client.Patch
	}{
		"a release": {releases, func(n fixture.Namespace) client.Object { return release(n, "db") }, []client.Patch{
			dependOn("web"), mergePatch(`{"metadata":{"annotations":{"helmlatch.io/depends-on":"[{name: web, version: '>=1'}]"}}}`),
		}},
		"a Kustomization": {kustomizations, func(n fixture.Namespace) client.Object { return kustomization(n, "db") }, []client.Patch{dependOn("web")}},
	} {
		t.Run(name, func(t *testing.T) {
			n := newNamespace(t)
			edit := func(patch client.Patch) error { return helm.Patch(t.Context(), c.object(n), patch) }
			testenv.Must(t, errors.Join(c.create(n, "db"), edit(addFinalizer), helm.Delete(t.Context(), c.object(n)), c.create(n, "web", "db")))
			for _, patch := range c.edits {
				if err := edit(patch); !c.refused(err) {
					t.Fatalf("closing a cycle: %v", err)
				}
			}
			testenv.Must(t, edit(dependOn("queue")))
			testenv.Must(t, edit(mergePatch(`{"metadata":{"finalizers":null},"spec":{"dependsOn":[{"name":"web"}]}}`)))
		})
	}
}
