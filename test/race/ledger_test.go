package race

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

// plant writes a claim of web -> db as another replica would, of this version or an earlier one.
func plant(n fixture.Namespace, uid types.UID, resourceVersion string, age time.Duration) {
	n.T.Helper()
	plantOn(n, "release", uid, resourceVersion, age)
}

func plantOn(n fixture.Namespace, key string, uid types.UID, resourceVersion string, age time.Duration) {
	n.T.Helper()
	claim := fmt.Sprintf(`{%q:"%[2]s/web","edges":["%[2]s/db"],"uid":%q,"resourceVersion":%q,"time":%q}`,
		key, n.Name, uid, resourceVersion, time.Now().Add(-age).Format(time.RFC3339))
	setInLedger(n, &claim)
	n.T.Cleanup(func() { setInLedger(n, nil) })
}

func setInLedger(n fixture.Namespace, text *string) {
	n.T.Helper()
	patch, err := json.Marshal(map[string]map[string]*string{"data": {n.Name: text}})
	testenv.Must(n.T, err)
	testenv.Must(n.T, suite.Kubectl(context.Background(), "", "patch", "configmap", ledgerKey.Name, "-n", ledgerKey.Namespace, "--type=merge", "-p", string(patch)).Err())
}

// withLedger returns a namespace that holds db, in a cluster that has a ledger.
func withLedger(t *testing.T) fixture.Namespace {
	n := newNamespace(t)
	testenv.Must(t, create(n, "db", "storage"))
	awaitSweep(n)
	return n
}

func TestWhichClaimsCount(t *testing.T) {
	for name, c := range map[string]struct {
		arrange func(fixture.Namespace)
		counts  bool
	}{
		"a creation in flight":        {func(n fixture.Namespace) { plant(n, "new", "", 0) }, true},
		"a creation that has expired": {func(n fixture.Namespace) { plant(n, "new", "", 61*time.Second) }, false},
		"a creation that is stored": {func(n fixture.Namespace) {
			testenv.Must(n.T, create(n, "web"))
			plant(n, n.Release("web").UID, "", 0)
		}, false},
		"a creation whose name another object has for now": {func(n fixture.Namespace) {
			testenv.Must(n.T, create(n, "web"))
			plant(n, "new", "", 0)
		}, true},
		"a creation that has been deleted again": {func(n fixture.Namespace) {
			testenv.Must(n.T, create(n, "web"))
			web := n.Release("web")
			plant(n, web.UID, "", 0)
			testenv.Must(n.T, suite.Admin.Delete(n.T.Context(), web))
		}, false},
		"an update in flight": {func(n fixture.Namespace) {
			testenv.Must(n.T, create(n, "web"))
			plant(n, n.Release("web").UID, n.Release("web").ResourceVersion, 0)
		}, true},
		"an update that was overtaken": {func(n fixture.Namespace) {
			testenv.Must(n.T, create(n, "web"))
			web := n.Release("web")
			testenv.Must(n.T, addEdge(n, "web", "queue"))
			plant(n, web.UID, web.ResourceVersion, 0)
		}, false},
		"an update of what is gone": {func(n fixture.Namespace) { plant(n, "old", "1", 0) }, false},
		"text that is no claim":     {func(n fixture.Namespace) { setInLedger(n, new("{")) }, false},
	} {
		t.Run(name, func(t *testing.T) {
			n := withLedger(t)
			c.arrange(n)
			for _, options := range [][]client.PatchOption{{client.DryRunAll}, nil} {
				err := addEdge(n, "db", "web", options...)
				if !c.counts {
					testenv.Must(t, err)
					continue
				}
				fixture.WantText(t, fmt.Sprint(err), "[cycle]", "a write that is claimed and may not be stored yet", "retry in ", flux.TransientMark)
				if claims := claimsIn(n); len(claims) != 1 {
					t.Fatalf("the refused write's claim was not withdrawn: %q", claims)
				}
			}
		})
	}
}

func TestAClaimFromTheFutureExpiresLikeOneMadeNow(t *testing.T) {
	n := withLedger(t)
	plant(n, "new", "", -time.Hour)
	testenv.Eventually(t, func() error {
		err := addEdge(n, "db", "web", client.DryRunAll)
		if !regexp.MustCompile(`retry in [1-5]?\ds,`).MatchString(fmt.Sprint(err)) {
			return fmt.Errorf("want a wait that has fallen below a minute, got %w", err)
		}
		return nil
	})
}

// A creation that is admitted, and then fails because its name is taken, leaves its claim.
func TestNoNamespacesCanFillTheLedgerForAnother(t *testing.T) {
	other := withLedger(t)
	var greedy []fixture.Namespace
	for range 6 {
		greedy = append(greedy, withLedger(t))
	}
	t.Cleanup(func() {
		testenv.Must(t, suite.Kubectl(context.Background(), "", "delete", "configmap", ledgerKey.Name, "-n", ledgerKey.Namespace).Err())
	})
	names := func(count, length int) (long []string) {
		for i := range count {
			long = append(long, fmt.Sprintf("%s-%d", strings.Repeat("x", length), i))
		}
		return long
	}
	fixture.WantText(t, fmt.Sprint(createInTime(greedy[0], "db", strings.Repeat("x", 1<<20))), "already exists")
	// Shorter lists follow, to take what room the long ones leave.
	for _, needs := range [][]string{names(50, 240), names(8, 240)} {
		// On a slow machine the first claims may expire before the ledger is full.
		for round, full := 0, false; !full; round++ {
			if round == 10 {
				t.Fatal("no claim was refused for want of room")
			}
			for _, err := range atOnce(16*len(greedy), func(i int) error { return createInTime(greedy[i%len(greedy)], "db", needs...) }) {
				if text := fmt.Sprint(err); !strings.Contains(text, "already exists") {
					fixture.WantText(t, text, "has too many claims", "retry")
					full = true
				}
			}
		}
	}

	// Each step fits the namespace's share at once, however long the replicas take to sweep the last one's claims.
	testenv.Must(t, createInTime(other, "web", names(512, 10)...))
	for step := range 3 {
		awaitSweep(other)
		for _, err := range atOnce(50, func(i int) error { return createInTime(other, fmt.Sprint("app-", step, "-", i), "db") }) {
			testenv.Must(t, err)
		}
	}
	if err := createInTime(other, "storage", "db"); !refusedAsCycle(err) {
		t.Fatalf("a cycle: %v", err)
	}
}

var outOfTime = regexp.MustCompile(`time for this call ran out|failed calling webhook|deadline exceeded|[Tt]imeout`)

// createInTime repeats a creation that ran out of time, as on a busy machine, and so got no verdict.
func createInTime(n fixture.Namespace, name string, needs ...string) (err error) {
	for range 20 {
		if err = create(n, name, needs...); !outOfTime.MatchString(fmt.Sprint(err)) {
			break
		}
	}
	return err
}

func TestWhatWritesNothingToTheLedger(t *testing.T) {
	n := withLedger(t)
	// A deleted ledger stays away until something is claimed, whatever other tests left to sweep.
	ledger := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: ledgerKey.Namespace, Name: ledgerKey.Name}}
	testenv.Must(t, suite.Admin.Delete(t.Context(), ledger))
	exists := func() bool {
		ledger, err := readLedger(t.Context())
		testenv.Must(t, err)
		return ledger.UID != ""
	}

	testenv.Must(t, create(n, "web"))
	testenv.Must(t, addEdge(n, "web", "db", client.DryRunAll))
	testenv.Must(t, testenv.Apply(t.Context(), helm, fixture.Manifests(n.Name, fixture.Release{Name: "db", Version: "2.0.0", Needs: []string{"storage"}})))
	if err := addEdge(n, "web", "web"); !refusedAsCycle(err) {
		t.Fatalf("a self-dependency: %v", err)
	}
	testenv.Must(t, person.Patch(t.Context(), n.Release("db"), setVersion("3.0.0"), client.DryRunAll))
	testenv.Must(t, person.Delete(t.Context(), n.Release("db"), client.DryRunAll))
	testenv.Must(t, person.Patch(t.Context(), n.Release("web"), mergePatch(`{"spec":{"interval":"2h"}}`)))
	if exists() {
		t.Fatal("a write that needs no claim wrote to the ledger")
	}
	if testenv.Must(t, addEdge(n, "web", "db")); !exists() {
		t.Fatal("the ledger was not recreated")
	}
}
