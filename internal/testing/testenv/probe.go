package testenv

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const probeRelease = `
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: testenv-probe, namespace: default}
spec:
  interval: 1h
  chart:
    spec: {chart: probe, version: 1.0.0, sourceRef: {kind: HelmRepository, name: probe}}
`

// webhookCalls counts the API server's calls to helmlatch.
type webhookCalls struct{ all, answered float64 }

// awaitCalls repeats a dry run until the calls that it causes satisfy done. The API server
// takes a moment to act on a webhook configuration, and where a webhook fails open only its
// own counters show whether it has.
func (in *Install) awaitCalls(ctx context.Context, what string, done func(webhookCalls) bool) error {
	c := in.cluster
	httpClient, err := rest.HTTPClientFor(c.Config)
	if err != nil {
		return err
	}
	return Poll(ctx, func() error {
		before, err := c.webhookCalls(ctx, httpClient)
		if err != nil {
			return err
		}
		writeErr := Apply(ctx, c.Admin, probeRelease, client.DryRunAll)
		after, err := c.webhookCalls(ctx, httpClient)
		if err != nil {
			return err
		}
		if !done(webhookCalls{all: after.all - before.all, answered: after.answered - before.answered}) {
			return errors.Join(fmt.Errorf("waiting until %s", what), writeErr)
		}
		return nil
	})
}

func (c *Cluster) webhookCalls(ctx context.Context, httpClient *http.Client) (webhookCalls, error) {
	text, err := get(ctx, httpClient, strings.TrimSuffix(c.Config.Host, "/")+"/metrics")
	if err != nil {
		return webhookCalls{}, err
	}
	const counter = "apiserver_admission_webhook_request_total"
	var calls webhookCalls
	for _, name := range []string{"name=releases.mutate.helmlatch.io", "name=releases.validate.helmlatch.io"} {
		metrics := Metrics(text)
		calls.all += metrics.Sum(counter, name)
		calls.answered += metrics.Sum(counter, name, "code=200") + metrics.Sum(counter, name, "code=403")
	}
	return calls, nil
}
