package admission

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

// peakMiB returns the most memory that a replica's process has had.
func peakMiB(t *testing.T, replica *testenv.Replica) int {
	t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", replica.PID()))
	testenv.Must(t, err)
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	var kib int
	_, err = fmt.Sscan(line, &kib)
	testenv.Must(t, err)
	return kib >> 10
}

// joined returns the items of a JSON list, each with its index in place of #.
func joined(count int, item string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = strings.ReplaceAll(item, "#", strconv.Itoa(i))
	}
	return strings.Join(items, ",")
}

// It has a cluster of its own, since deleting these objects takes longer than storing them.
func TestStoredFloodsLeaveAReplicaSmallAndOtherTenantsJudged(t *testing.T) {
	c := testenv.New(t)
	store := func(count, namespaces int, prefix string, object func(namespace, name string) string) {
		for i := range namespaces {
			testenv.Must(t, c.EnsureNamespaces(t.Context(), fmt.Sprint(prefix, i)))
		}
		inParallel(t, count, 4, func(i int) error {
			u := &unstructured.Unstructured{}
			return errors.Join(u.UnmarshalJSON([]byte(object(fmt.Sprint(prefix, i%namespaces), fmt.Sprint("n", i)))), c.Admin.Create(t.Context(), u))
		})
	}
	store(1000, 1, "absent", func(namespace, name string) string {
		return kustomizationOf(namespace, name, `"dependsOn": [`+joined(512, `{"name":"`+name+`-#"}`)+"]")
	})
	store(300, 1, "checks", func(namespace, name string) string {
		return kustomizationOf(namespace, name, `"healthChecks": [`+
			joined(2048, `{"apiVersion":"helm.toolkit.fluxcd.io/v2","kind":"HelmRelease","namespace":"a","name":"`+name+`-#"}`)+"]")
	})
	store(100, 20, "long", func(namespace, name string) string {
		return fmt.Sprintf(`{"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease", "metadata": {"name": %q, "namespace": %q},
			"spec": {"interval": "1h", "chartRef": {"kind": "OCIRepository", "name": "chart"}, "dependsOn": [%s]}}`,
			name, namespace, joined(512, `{"name":"`+strings.Repeat("n", 240)+name+`-#"}`))
	})
	quiet := fixture.NewNamespace(t, c)
	testenv.Must(t, testenv.Apply(t.Context(), c.Admin, fixture.Manifests(quiet.Name, release{Name: "web", Needs: needs("db")})))

	// It loads them all at once, as after a restart.
	in, err := c.Install(t.Context(), testenv.Options{Flags: []string{"--audit-interval=100ms"}})
	testenv.Must(t, err)
	t.Cleanup(in.Kill)
	awaitMetric(t, in, 1, "helmlatch_findings", "namespace="+quiet.Name, "rule=missing-dependency")
	person, err := c.As("a-person", "kubectl")
	testenv.Must(t, err)
	wantDenial(t, testenv.Apply(t.Context(), person, fixture.Manifests(quiet.Name, release{Name: "db", Needs: needs("web")})), "[cycle]")

	// Each fault is counted, or its object is reported as not judged in full.
	metrics, err := in.Metrics(t.Context())
	testenv.Must(t, err)
	for _, flood := range []struct {
		namespace, rule  string
		objects, entries float64
	}{{"absent0", "missing-dependency", 1000, 512}, {"checks0", "missing-reference", 300, 2048}, {"long0", "missing-dependency", 5, 512}} {
		count := func(rule string) float64 {
			return metrics.Sum("helmlatch_findings", "namespace="+flood.namespace, "rule="+rule)
		}
		if count(flood.rule) < (flood.objects-count("incomplete-input"))*flood.entries {
			t.Errorf("%s has %.0f findings, and %.0f objects that were not judged", flood.namespace, count(flood.rule), count("incomplete-input"))
		}
	}
	peak := peakMiB(t, in.Replicas[0])
	if t.Logf("the replica took %d MiB", peak); peak >= 400 {
		t.Fail()
	}
}
