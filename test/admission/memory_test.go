package admission

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

func removeKustomizations(t *testing.T, writers ...writer) {
	t.Cleanup(func() {
		for _, w := range writers {
			path := "/apis/kustomize.toolkit.fluxcd.io/v1/namespaces/" + w.Name + "/kustomizations"
			testenv.Must(t, suite.Kubectl(context.Background(), "", "delete", "--raw", path).Err())
		}
	})
}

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

func TestStoredFloodsLeaveAReplicaSmallAndOtherTenantsJudged(t *testing.T) {
	for _, c := range []struct {
		name, field, entry           string
		objects, entries, namespaces int
		rule                         string
		// whole is true if the cache has room for all, so that every finding is counted.
		whole bool
	}{
		{"health checks", "healthChecks", `{"apiVersion":"helm.toolkit.fluxcd.io/v2","kind":"HelmRelease","namespace":"absent","name":"n%d-%d"}`,
			300, 2048, 1, "missing-reference", false},
		{"dependencies", "dependsOn", `{"name":"n%d-%d"}`, 1000, 512, 1, "missing-dependency", true},
		{"long names in many namespaces", "dependsOn", `{"name":"` + strings.Repeat("n", 240) + `%d-%d"}`, 600, 512, 30, "missing-dependency", false},
	} {
		t.Run(c.name, func(t *testing.T) {
			writers := make([]writer, c.namespaces)
			for i := range writers {
				writers[i] = newWriter(t)
			}
			removeKustomizations(t, writers...)
			inParallel(t, c.objects, 4, func(i int) error {
				entries := make([]string, c.entries)
				for j := range entries {
					entries[j] = fmt.Sprintf(c.entry, i, j)
				}
				object := &unstructured.Unstructured{}
				spec := fmt.Sprintf("%q: [%s]", c.field, strings.Join(entries, ","))
				if err := object.UnmarshalJSON([]byte(kustomizationOf(writers[i%len(writers)].Name, fmt.Sprint("flood-", i), spec))); err != nil {
					return err
				}
				return suite.Admin.Create(t.Context(), object)
			})
			// It loads them all at once, as after a restart.
			in := install(t, testenv.Options{Flags: []string{"--audit-interval=100ms"}})
			wantAnotherTenantJudged(t, in)
			metrics, err := in.Metrics(t.Context())
			testenv.Must(t, err)
			var counted, unjudged float64
			for _, w := range writers {
				counted += metrics.Sum("helmlatch_findings", "namespace="+w.Name, "rule="+c.rule)
				unjudged += metrics.Sum("helmlatch_findings", "namespace="+w.Name, "rule=incomplete-input")
			}
			if counted+unjudged*float64(c.entries) < float64(c.objects*c.entries) || c.whole != (unjudged == 0) {
				t.Errorf("%.0f findings are counted, and %.0f objects were not judged in full", counted, unjudged)
			}
			peak := peakMiB(t, in.Replicas[0])
			if t.Logf("the replica took %d MiB", peak); peak >= 400 {
				t.Fail()
			}
		})
	}
}
