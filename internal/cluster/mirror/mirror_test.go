//go:build !unit

package mirror

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

// observeWith is observe for a user who has only these verbs, on the releases of one namespace.
func observeWith(n fixture.Namespace, verbs string) *observed {
	flag := n.User("{apiGroups: [helm.toolkit.fluxcd.io], resources: [helmreleases], verbs: [" + verbs + "]}")
	config, err := clientcmd.BuildConfigFromFlags("", strings.TrimPrefix(flag, "--kubeconfig="))
	testenv.Must(n.T, err)
	config.QPS = -1
	return observe(n.T, config)
}

func TestANamespaceIsReadOnceUntilItExpires(t *testing.T) {
	n, o := namespaceWith(t, "web 1.0.0", "db 1.0.0"), observe(t, suite.Config)
	o.wantGet(n, "db", "db 1.0.0")
	store(n, "db 2.0.0")
	o.wantGet(n, "absent", "")
	o.wantGet(n, "no/name", "")
	testenv.Must(t, o.lists(n, "db 1.0.0", "web 1.0.0"))
	o.wantReads(1)

	o.Expire()
	testenv.Must(t, o.lists(n, "db 2.0.0", "web 1.0.0"))
	o.wantReads(1)
}

func TestManyNamespacesAreReadAtOnce(t *testing.T) {
	var namespaces []fixture.Namespace
	for i := range manyNamespaces + 3 {
		namespaces = append(namespaces, namespaceWith(t, fmt.Sprintf("db %d.0.0", i)))
	}
	o := observe(t, suite.Config)
	for i, n := range namespaces {
		testenv.Must(t, o.lists(n, fmt.Sprintf("db %d.0.0", i)))
	}
	o.wantReads(manyNamespaces + 1)
}

func TestAUserOfOneNamespaceReadsItAfterManyRefusals(t *testing.T) {
	n := namespaceWith(t, "db 1.0.0")
	o := observeWith(n, "list")
	for i := range manyNamespaces + 1 {
		if _, err := o.List(graph.KindRelease, fmt.Sprint("other-", i)); !errors.Is(err, ErrUnreadable) {
			t.Fatalf("another namespace: %v", err)
		}
	}
	testenv.Must(t, o.lists(n, "db 1.0.0"))
}

func TestAnOddObjectHarmsOnlyThoseWhoAskForIt(t *testing.T) {
	n, other, o := namespaceWith(t, "db 1.0.0", "odd 1.0.0"), namespaceWith(t, "web 1.0.0"), observe(t, suite.Config)
	_, all := o.List(graph.KindRelease, "")
	_, one := o.Get(releaseIn(n, "odd"))
	for _, err := range []error{all, one, o.lists(n)} {
		if !errors.Is(err, errOdd) {
			t.Errorf("got %v", err)
		}
	}
	o.wantGet(n, "db", "db 1.0.0")
	testenv.Must(t, o.lists(other, "web 1.0.0"))
	o.wantReads(1)
}

func TestAKindThatIsNotThereIsUnreadable(t *testing.T) {
	o := observe(t, suite.Config)
	for _, kind := range []graph.Kind{"Kiln", graph.KindResourceSet} {
		if _, err := o.List(kind, "default"); !errors.Is(err, ErrUnreadable) {
			t.Errorf("%s: %v", kind, err)
		}
	}
}

func TestAWatchDeliversEveryChangeWhileItIsRead(t *testing.T) {
	n, o := namespaceWith(t, "db 1.0.0", "old 1.0.0"), observe(t, suite.Config)
	o.Follow()
	before, err := o.List(graph.KindRelease, n.Name)
	testenv.Must(t, err)
	old, written := n.Release("old"), make(chan error)
	go func() {
		err := suite.Admin.Delete(t.Context(), old)
		for i := range 20 {
			version := fmt.Sprint("2.0.", i)
			releases := fixture.Manifests(n.Name, fixture.Release{Name: "db", Version: version}, fixture.Release{Name: "api", Version: version})
			err = errors.Join(err, testenv.Apply(t.Context(), suite.Admin, releases))
		}
		written <- err
	}()
	o.await(func() error { return o.lists(n, "api 2.0.19", "db 2.0.19") })
	testenv.Must(t, <-written)
	o.wantReads(1)
	if got := strings.Join(before, ", "); got != "db 1.0.0, old 1.0.0" {
		t.Errorf("an earlier list has become %s", got)
	}
}

func TestAUserWhoMayNotWatchIsToldOfChanges(t *testing.T) {
	for _, verbs := range []string{"list", "get"} {
		t.Run(verbs, func(t *testing.T) {
			t.Parallel()
			n := namespaceWith(t)
			o := observeWith(n, verbs)
			o.Follow()
			o.wantGet(n, "db", "")
			store(n, "db 1.0.0")
			o.await(func() error {
				if got, err := o.Get(releaseIn(n, "db")); got != "db 1.0.0" {
					return errors.Join(fmt.Errorf("db is %q", got), err)
				}
				return nil
			})
		})
	}
}

func TestABrokenWatchIsNotHidden(t *testing.T) {
	n, o := namespaceWith(t, "db 1.0.0"), observe(t, suite.Config)
	o.Follow()
	testenv.Must(t, o.lists(n, "db 1.0.0"))
	store(n, "db 2.0.0")
	o.await(func() error { return o.lists(n, "db 2.0.0") })

	o.status.Store(http.StatusServiceUnavailable)
	o.breakWatches()
	store(n, "db 3.0.0")
	o.await(func() error {
		if _, err := o.List(graph.KindRelease, n.Name); err == nil {
			return errors.New("it answers with no API server")
		}
		return nil
	})

	o.status.Store(0)
	testenv.Must(t, o.lists(n, "db 3.0.0"))
	o.wantReads(2)
	store(n, "db 4.0.0")
	o.await(func() error { return o.lists(n, "db 4.0.0") })
	o.wantReads(0)
}

func TestTheRefusalsOfAStartingAPIServerAreNotKept(t *testing.T) {
	n, other, o := namespaceWith(t, "db 1.0.0"), namespaceWith(t, "web 1.0.0"), observe(t, suite.Config)
	for _, status := range []int64{http.StatusForbidden, http.StatusNotFound} {
		testenv.Must(t, o.lists(n, "db 1.0.0"))
		o.Expire()
		o.status.Store(status)
		for _, err := range []error{o.lists(n), o.lists(other)} {
			if err == nil || errors.Is(err, ErrUnreadable) {
				t.Errorf("with the status %d: %v", status, err)
			}
		}
		o.status.Store(0)
	}
	testenv.Must(t, o.lists(other, "web 1.0.0"))
}
