package webhook

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/go-logr/logr"

	"github.com/helmlatch/helmlatch/internal/cluster"
	"github.com/helmlatch/helmlatch/internal/lib/fair"
	"github.com/helmlatch/helmlatch/policy"
)

func TestFillingItsOwnQueueGetsATenantNothingAdmitted(t *testing.T) {
	view := cluster.NewCache(nil, logr.Discard()).View()
	unconfirmed := policy.Verdict{Denials: []policy.Decision{{Finding: policy.Finding{Rule: "breaks-dependents", Message: "web needs db 1.x"}}}}
	for _, c := range []struct {
		verdict policy.Verdict
		err     error
		want    string
	}{
		{unconfirmed, errors.New("connection refused"), "allowed: helmlatch admitted this, since it could not confirm a fault"},
		{unconfirmed, fmt.Errorf("reading: %w", errOutOfTime), "denied: helmlatch could not confirm a fault in time, so retry [transient]: web needs db 1.x"},
		{unconfirmed, cluster.ErrTooLarge, "denied: web needs db 1.x"},
		{policy.Verdict{}, cluster.ErrTooLarge, "allowed: helmlatch admitted this, although it could not rule out a fault"},
		{policy.Verdict{}, tooBusy(errOutOfTime), "denied: this namespace has more writes waiting"},
	} {
		judge := func(context.Context, *request) (answer, error) { return answerOrDoubt(view, c.verdict, c.err) }
		if got := said(send(t, judge, http.MethodPost, creation("apps"))); !strings.HasPrefix(got, c.want) {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestANamespaceThatIsComputingDelaysOnlyItself(t *testing.T) {
	m := &server{cpu: fair.New(parallelJudgements, parallelPerNamespace)}
	release, err := m.cpu.Acquire(fair.WithTenant(t.Context(), "noisy"), 1)
	if err != nil {
		t.Fatal(err)
	}
	defer release()
	for namespace, want := range map[string]string{"noisy": "denied: this namespace has more writes waiting", "quiet": "allowed"} {
		body := strings.Replace(creation(namespace), `"object":{`, `"object":{"apiVersion":"helm.toolkit.fluxcd.io/v2","kind":"HelmRelease",`, 1)
		if got := said(send(t, m.mutate, http.MethodPost, body)); !strings.HasPrefix(got, want) {
			t.Errorf("%s got %q, want %q", namespace, got, want)
		}
	}
}
