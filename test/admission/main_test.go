// Package admission tests the webhook and the audit behind a real API server,
// in what no one rule's fixture shows.
package admission

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

var suite fixture.Suite

func TestMain(m *testing.M) { os.Exit(suite.Run(m.Run)) }

// release is short for the many tables here.
type release = fixture.Release

func needs(entries ...string) []string { return entries }

// install installs helmlatch for the length of a test.
func install(t *testing.T, options testenv.Options) *testenv.Install {
	t.Helper()
	in, err := suite.Install(t.Context(), options)
	testenv.Must(t, err)
	t.Cleanup(func() { testenv.Must(t, in.Remove(context.Background())) })
	fixture.LogOnFailure(t, "helmlatch", in.Logs)
	return in
}

// writer writes to one namespace as one user.
type writer struct {
	fixture.Namespace
	client   client.Client
	warnings *testenv.Warnings
}

// newWriter is a person with kubectl, in a new namespace.
func newWriter(t *testing.T) writer {
	w := writer{Namespace: fixture.NewNamespace(t, suite.Cluster)}
	testenv.Must(t, testenv.Apply(t.Context(), suite.Admin, fixture.ChartRepository(w.Name)))
	return w.as("a-person", "kubectl")
}

func (w writer) as(user, manager string) writer {
	w.warnings = &testenv.Warnings{}
	config := suite.ConfigAs(user)
	config.WarningHandler = w.warnings
	var err error
	w.client, err = suite.Client(config, manager)
	testenv.Must(w.T, err)
	return w
}

func (w writer) try(releases ...release) error {
	return testenv.Apply(w.T.Context(), w.client, fixture.Manifests(w.Name, releases...))
}

func (w writer) dryRun(releases ...release) error {
	return testenv.Apply(w.T.Context(), w.client, fixture.Manifests(w.Name, releases...), client.DryRunAll)
}

func (w writer) apply(releases ...release) {
	w.T.Helper()
	testenv.Must(w.T, w.try(releases...))
}

func (w writer) wantWarning(parts ...string) {
	w.T.Helper()
	fixture.WantText(w.T, strings.Join(w.warnings.Take(), "\n"), parts...)
}

// denial returns an error unless err is a 403 from the webhook that says all the parts.
func denial(err error, parts ...string) error {
	status, _ := errors.AsType[*apierrors.StatusError](err)
	if status == nil || status.ErrStatus.Code != http.StatusForbidden {
		return fmt.Errorf("want a denial with 403, got: %s", fmt.Sprint(err))
	}
	for _, part := range append(parts, "helmlatch.io\" denied the request") {
		if !strings.Contains(err.Error(), part) {
			return fmt.Errorf("%q is missing from: %w", part, err)
		}
	}
	return nil
}

func wantDenial(t *testing.T, err error, parts ...string) {
	t.Helper()
	testenv.Must(t, denial(err, parts...))
}

func awaitMetric(t *testing.T, in *testenv.Install, want float64, name string, labels ...string) {
	t.Helper()
	testenv.Eventually(t, func() error {
		metrics, err := in.Metrics(t.Context())
		if got := metrics.Sum(name, labels...); err == nil && got != want {
			err = fmt.Errorf("%s%v is %v, want %v", name, labels, got, want)
		}
		return err
	})
}

func (w writer) awaitFindings(in *testenv.Install, count float64, rule string) {
	w.T.Helper()
	awaitMetric(w.T, in, count, "helmlatch_findings", "namespace="+w.Name, "rule="+rule)
}

// awaitCache waits until the cache has seen every write so far, by storing a fault after them.
func (w writer) awaitCache(in *testenv.Install) {
	w.T.Helper()
	marker := newWriter(w.T)
	marker.apply(release{Name: "marker", Needs: needs("absent"), Annotations: map[string]string{"helmlatch.io/allow": "missing-dependency"}})
	marker.awaitFindings(in, 1, "missing-dependency")
}
