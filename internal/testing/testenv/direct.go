package testenv

import (
	"context"
	"crypto/tls"
	"net/url"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// WebhookTLS returns the settings with which the API server trusts the installed
// webhook, for a test that calls a replica itself.
func (c *Cluster) WebhookTLS(ctx context.Context) (*tls.Config, error) {
	var configuration registrationv1.ValidatingWebhookConfiguration
	if err := c.Admin.Get(ctx, client.ObjectKey{Name: "helmlatch"}, &configuration); err != nil {
		return nil, err
	}
	called := configuration.Webhooks[0].ClientConfig
	target, err := url.Parse(*called.URL)
	if err != nil {
		return nil, err
	}
	roots, err := cert.NewPoolFromBytes(called.CABundle)
	return &tls.Config{RootCAs: roots, ServerName: target.Hostname()}, err
}
