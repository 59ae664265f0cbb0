// Package race writes releases and Kustomizations concurrently, through two replicas.
package race

import (
	"context"
	"flag"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

var (
	suite   fixture.Suite
	install *testenv.Install
	// helm writes as a batch, so that only a cycle is refused.
	helm client.Client
	// person makes direct writes.
	person client.Client

	binary = flag.String("binary", "", "another helmlatch to run")
)

func TestMain(m *testing.M) {
	flag.Parse()
	os.Exit(suite.Run(func() int {
		var err error
		if install, err = suite.Install(context.Background(), testenv.Options{Replicas: 2, Binary: *binary}); err == nil {
			helm, err = suite.As("a-person", "helm")
		}
		if err == nil {
			person, err = suite.As("a-person", "kubectl")
		}
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			return 1
		}
		return m.Run()
	}))
}

func newNamespace(t *testing.T) fixture.Namespace {
	fixture.LogOnFailure(t, "replica 0", install.Replicas[0].Logs)
	fixture.LogOnFailure(t, "replica 1", install.Replicas[1].Logs)
	return fixture.NewNamespace(t, suite.Cluster)
}

func create(n fixture.Namespace, name string, needs ...string) error {
	objects, err := testenv.Objects(fixture.Manifests(n.Name, fixture.Release{Name: name, Needs: needs}))
	if err != nil {
		return err
	}
	return helm.Create(n.T.Context(), objects[0])
}

func dependOn(name string) client.Patch {
	return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{"dependsOn":[{"name":%q}]}}`, name))
}

func addEdge(n fixture.Namespace, from, to string, options ...client.PatchOption) error {
	return helm.Patch(n.T.Context(), &helmv2.HelmRelease{ObjectMeta: metav1.ObjectMeta{Namespace: n.Name, Name: from}}, dependOn(to), options...)
}

// atOnce calls write for 0 to count-1, all let go at the same moment.
func atOnce(count int, write func(int) error) []error {
	errs := make([]error, count)
	var group sync.WaitGroup
	start := make(chan struct{})
	for i := range count {
		group.Go(func() {
			<-start
			errs[i] = write(i)
		})
	}
	close(start)
	group.Wait()
	return errs
}

// kind writes the objects of one kind.
type kind struct {
	// rule refuses a cycle among them.
	rule    string
	create  func(n fixture.Namespace, name string, needs ...string) error
	addEdge func(n fixture.Namespace, from, to string, options ...client.PatchOption) error
	// withEdges tells, by name, which stored objects have a dependency.
	withEdges func(fixture.Namespace) map[string]bool
}

var releases = kind{"cycle", create, addEdge, func(n fixture.Namespace) map[string]bool {
	hasEdge := map[string]bool{}
	for _, release := range n.Releases() {
		hasEdge[release.Name] = len(release.Spec.DependsOn) > 0
	}
	return hasEdge
}}

func (k kind) refused(err error) bool {
	return apierrors.IsForbidden(err) && strings.Contains(err.Error(), "["+k.rule+"]")
}

func refusedAsCycle(err error) bool { return releases.refused(err) }

var ledgerKey = client.ObjectKey{Namespace: testenv.Namespace, Name: "helmlatch-claims"}

func readLedger(ctx context.Context) (*corev1.ConfigMap, error) {
	ledger := &corev1.ConfigMap{}
	return ledger, client.IgnoreNotFound(suite.Admin.Get(ctx, ledgerKey, ledger))
}

// claimsIn returns the claims on the objects of a namespace.
func claimsIn(n fixture.Namespace) (claims []string) {
	ledger, err := readLedger(n.T.Context())
	testenv.Must(n.T, err)
	for _, claim := range ledger.Data {
		if strings.Contains(claim, n.Name+"/") {
			claims = append(claims, claim)
		}
	}
	return claims
}

func awaitSweep(n fixture.Namespace) {
	n.T.Helper()
	testenv.Eventually(n.T, func() error {
		if claims := claimsIn(n); len(claims) > 0 {
			return fmt.Errorf("the ledger still has %q", claims)
		}
		return nil
	})
}
