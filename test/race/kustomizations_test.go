package race

import (
	"fmt"
	"strings"
	"testing"
	"time"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

var kustomizations = kind{
	rule: "deadlock",
	create: func(n fixture.Namespace, name string, needs ...string) error {
		k := kustomization(n, name)
		k.Spec = kustomizev1.KustomizationSpec{
			Interval: metav1.Duration{Duration: time.Hour}, SourceRef: kustomizev1.CrossNamespaceSourceReference{Kind: "GitRepository", Name: "fleet"},
		}
		for _, need := range needs {
			k.Spec.DependsOn = append(k.Spec.DependsOn, kustomizev1.DependencyReference{Name: need})
		}
		return helm.Create(n.T.Context(), k)
	},
	addEdge: func(n fixture.Namespace, from, to string, options ...client.PatchOption) error {
		return helm.Patch(n.T.Context(), kustomization(n, from), dependOn(to), options...)
	},
	withEdges: func(n fixture.Namespace) map[string]bool {
		var list kustomizev1.KustomizationList
		testenv.Must(n.T, suite.Admin.List(n.T.Context(), &list, client.InNamespace(n.Name)))
		hasEdge := map[string]bool{}
		for _, k := range list.Items {
			hasEdge[k.Name] = len(k.Spec.DependsOn) > 0
		}
		return hasEdge
	},
}

func kustomization(n fixture.Namespace, name string) *kustomizev1.Kustomization {
	return &kustomizev1.Kustomization{ObjectMeta: metav1.ObjectMeta{Namespace: n.Name, Name: name}}
}

func TestConcurrentKustomizationRingsStoreNoCycle(t *testing.T) {
	kustomizations.raceRings(newNamespace(t), *ringCount/4)
}

func TestAClaimCountsOnlyForItsOwnKind(t *testing.T) {
	n := withLedger(t)
	testenv.Must(t, kustomizations.create(n, "db"))
	plant(n, "new", "", 0)
	testenv.Must(t, kustomizations.addEdge(n, "db", "web", client.DryRunAll))

	n = withLedger(t) // A key of the ledger is never used twice.
	testenv.Must(t, kustomizations.create(n, "db"))
	plantOn(n, "kustomization", "new", "", 0)
	testenv.Must(t, addEdge(n, "db", "web"))
	fixture.WantText(t, fmt.Sprint(kustomizations.addEdge(n, "db", "web")), "[deadlock]", "a write that is claimed and may not be stored yet")
}

// Admission is not asked about the deletion, so the replicas have to notice it.
func TestTheClaimOfADeletedKustomizationIsDead(t *testing.T) {
	n := withLedger(t)
	testenv.Must(t, kustomizations.create(n, "web"))
	web := kustomization(n, "web")
	testenv.Must(t, suite.Admin.Get(t.Context(), n.Key("web"), web))
	testenv.Must(t, suite.Admin.Delete(t.Context(), web))
	plantOn(n, "kustomization", web.UID, "", 0)
	expiry := time.Now().Add(59 * time.Second)
	testenv.Eventually(t, func() error { return kustomizations.create(n, "db", "web") })
	if time.Now().After(expiry) {
		t.Fatal("the claim counted until it expired")
	}
}

func TestOnlyTheNewEdgeOfAReleaseNeedsTheLedger(t *testing.T) {
	n := withLedger(t)
	testenv.Must(t, kustomizations.create(n, "web", "db"))
	kubectl := func(args string) {
		testenv.Must(t, suite.Kubectl(t.Context(), "", append(strings.Fields(args), "-n", ledgerKey.Namespace, "configmap/"+ledgerKey.Name)...).Err())
	}
	kubectl(`patch --type=merge -p {"immutable":true}`)
	defer kubectl("delete")

	fixture.WantText(t, fmt.Sprint(create(n, "web", "db")), "retry")
	testenv.Must(t, kustomizations.create(n, "api", "db"))
	testenv.Must(t, apply(fixture.Release{Name: "cache"})(n))
	testenv.Must(t, remove("cache")(n))
	if err := kustomizations.create(n, "db", "web"); !kustomizations.refused(err) {
		t.Fatalf("a cycle that needs no ledger to be seen: %v", err)
	}
}
