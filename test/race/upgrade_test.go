package race

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

var released = flag.String("released", "", "the released helmlatch, which is otherwise built from its commit")

// The manifests are this version's, as they are during a rolling upgrade.
func TestBesideAReplicaOfTheReleasedVersion(t *testing.T) {
	if *released == "" {
		built, err := testenv.BuildReleased(t.Context())
		testenv.Must(t, err)
		*released = built.Binary
	}
	// Both start anew, or the API server would keep to its connections with the one that stayed.
	runAsSecond := func(binary string) {
		install.Kill()
		install.Replicas[1].Binary = binary
		testenv.Must(t, install.Start(context.Background()))
	}
	runAsSecond(*released)
	defer runAsSecond("")

	t.Run("release rings store no cycle", func(t *testing.T) { releases.raceRings(newNamespace(t), *ringCount/4) })

	t.Run("no sound write is refused", func(t *testing.T) {
		const pairs = 40
		n := withLedger(t)
		// A claim that is taken for one of the other kind would close a cycle.
		plantOn(n, "kustomization", "new", "", 0)
		testenv.Must(t, errors.Join(atOnce(pairs, func(int) error { return addEdge(n, "db", "web", client.DryRunAll) })...))
		testenv.Must(t, errors.Join(atOnce(2*pairs, func(i int) error {
			a, b := fmt.Sprint("a-", i/2), fmt.Sprint("b-", i/2)
			if i%2 == 0 {
				return releases.create(n, a, b)
			}
			return kustomizations.create(n, b, a)
		})...))

		ledger, err := readLedger(t.Context())
		if testenv.Must(t, err); ledger.Data[n.Name] == "" {
			t.Error("the claim of a Kustomization was swept while its write may be in flight")
		}
		metrics, err := install.Replicas[1].Metrics(t.Context())
		if testenv.Must(t, err); metrics.Sum("helmlatch_admission_requests_total", "kind=other", "decision=allowed") == 0 {
			t.Error("the released replica was asked about no Kustomization")
		}
	})
}
