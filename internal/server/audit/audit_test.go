//go:build !unit

package audit

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/go-logr/logr/testr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmlatch/helmlatch/internal/cluster"
	"github.com/helmlatch/helmlatch/internal/testing/rollouttest"
	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/policy"
	"github.com/helmlatch/helmlatch/test/fixture"
)

// site runs the steps of one audit at a time, with no cache and no lease.
type site struct {
	fixture.Namespace
	*Auditor
	events *recorder
}

func newSite(t *testing.T, c *testenv.Cluster) *site {
	config := rest.CopyConfig(c.Config)
	config.QPS = -1
	reader, err := cluster.NewClient(config)
	testenv.Must(t, err)
	clientset, err := kubernetes.NewForConfig(config)
	testenv.Must(t, err)
	s := &site{Namespace: fixture.NewNamespace(t, c), Auditor: &Auditor{Client: reader, Clientset: clientset, Log: testr.New(t)}}
	t.Cleanup(func() {
		testenv.Must(t, c.Admin.DeleteAllOf(context.Background(), &helmv2.HelmRelease{}, client.InNamespace(s.Name)))
	})
	testenv.Must(t, testenv.Apply(t.Context(), c.Admin, fixture.ChartRepository(s.Name)))
	s.elect()
	return s
}

// elect forgets what was reported, as a newly elected replica has.
func (s *site) elect() { s.events = &recorder{events: s.Clientset.CoreV1(), client: s.Client} }

func (s *site) apply(releases ...fixture.Release) {
	testenv.Must(s.T, testenv.Apply(s.T.Context(), s.Cluster.Admin, fixture.Manifests(s.Name, releases...)))
}

func (s *site) once() error {
	state, err := cluster.Load(s.T.Context(), s.Client, "")
	testenv.Must(s.T, err)
	found := findingsIn(state, time.Now())
	testenv.Must(s.T, s.writeStatuses(s.T.Context(), state, found))
	return s.events.record(s.T.Context(), state, found)
}

func (s *site) wantEvents(want map[string]int) {
	s.T.Helper()
	var list corev1.EventList
	testenv.Must(s.T, s.Cluster.Admin.List(s.T.Context(), &list, client.InNamespace(s.Name)))
	got := map[string]int{}
	for _, event := range list.Items {
		got[event.Reason]++
	}
	if !maps.Equal(got, want) {
		s.T.Fatalf("the Events are %v, want %v", got, want)
	}
}

func TestAudit(t *testing.T) {
	c := testenv.New(t)

	t.Run("an Event for each change, whichever replica is elected", func(t *testing.T) {
		s := newSite(t, c)
		broken := fixture.Release{Name: "web", Needs: []string{"db"}}
		s.apply(broken)
		testenv.Must(t, errors.Join(s.once(), s.once()))
		s.elect()
		testenv.Must(t, s.once())
		s.wantEvents(map[string]int{"MissingDependency": 1})
		s.apply(fixture.Release{Name: "web"})
		testenv.Must(t, s.once())
		s.apply(broken)
		testenv.Must(t, s.once())
		s.wantEvents(map[string]int{"MissingDependency": 2, "Resolved": 1})
	})

	t.Run("a lockstep upgrade gets no Event unless it fails", func(t *testing.T) {
		s := newSite(t, c)
		s.apply(fixture.Release{Name: "db", Version: "2.0.0"}, fixture.Release{Name: "web", Needs: []string{"db ^2"}})
		report := func(r rollouttest.Release) {
			db := s.Release("db")
			db.Status = r.Status
			testenv.Must(t, errors.Join(c.Admin.Status().Update(t.Context(), db), s.once()))
		}
		gates := map[string]int{"StaleGates": 1} // No webhook runs here.
		db := rollouttest.Installed("db", "1.0.0").Ask("2.0.0").Start()
		report(db)
		s.wantEvents(gates)
		report(db.FailToRender("nil pointer"))
		gates["VersionMismatch"] = 1
		s.wantEvents(gates)
	})

	t.Run("one namespace's flood delays no Event of another", func(t *testing.T) {
		noisy, quiet := newSite(t, c), newSite(t, c)
		if quiet.Name < noisy.Name {
			noisy, quiet = quiet, noisy
		}
		var absent []string
		for i := range 30 {
			absent = append(absent, fmt.Sprint("db-", i))
		}
		for i := range 4 {
			noisy.apply(fixture.Release{Name: fmt.Sprint("web-", i), Needs: absent})
		}
		quiet.apply(fixture.Release{Name: "web", Needs: absent[:1]})
		if err := noisy.once(); !errors.Is(err, errBacklog) {
			t.Fatalf("the first audit gave %v", err)
		}
		quiet.wantEvents(map[string]int{"MissingDependency": 1})
		testenv.Must(t, noisy.once())
		noisy.wantEvents(map[string]int{"MissingDependency": 4 * len(absent)})
	})

	t.Run("a policy's status, read through the public scheme", func(t *testing.T) {
		s := newSite(t, c)
		root, err := testenv.Root()
		testenv.Must(t, errors.Join(err, policy.AddToScheme(c.Admin.Scheme())))
		testenv.Must(t, c.Kubectl(t.Context(), "", "apply", "-k", filepath.Join(root, "config", "crd")).Err())
		p := &policy.HelmReleasePolicy{ObjectMeta: metav1.ObjectMeta{Name: "strict"}, Spec: policy.Spec{
			Rules: map[string]policy.RuleConfig{"require-constraint": {Action: policy.Deny}},
		}}
		testenv.Eventually(t, func() error { return c.Admin.Create(t.Context(), p) })
		s.apply(fixture.Release{Name: "db"}, fixture.Release{Name: "web", Needs: []string{"db"}})
		testenv.Must(t, s.once())

		var list policy.HelmReleasePolicyList
		testenv.Must(t, c.Admin.List(t.Context(), &list))
		misspelt := list.Items[0].DeepCopy()
		misspelt.Spec.Rules["cycel"] = policy.RuleConfig{Action: policy.Deny}
		testenv.Must(t, errors.Join(c.Admin.Update(t.Context(), misspelt), s.once(), c.Admin.Get(t.Context(), client.ObjectKeyFromObject(p), p)))
		ready := meta.FindStatusCondition(p.Status.Conditions, "Ready")
		if p.Status.Releases != 2 || p.Status.Errors != 1 || !strings.Contains(ready.Message, "last valid version stays") || len(list.Items[0].Spec.Rules) != 1 {
			t.Errorf("the status is %+v", p.Status)
		}
	})
}
