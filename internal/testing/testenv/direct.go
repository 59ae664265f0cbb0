package testenv

import (
	"context"
	"crypto/tls"
	"errors"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/cert"

	"github.com/helmlatch/helmlatch/internal/server/registration"
)

// ServiceHost is the name that helmlatch's certificate is made out to.
const ServiceHost = "helmlatch-webhook." + Namespace + ".svc"

// Webhook is what the API server knows of the installed webhook, for a test that calls a replica itself.
type Webhook struct {
	TLS *tls.Config
	// Mutate and Validate are the paths, until they are replaced.
	Mutate, Validate string
}

// Webhook reads the webhook configurations.
func (c *Cluster) Webhook(ctx context.Context) (Webhook, error) {
	clientset, err := kubernetes.NewForConfig(c.Config)
	if err != nil {
		return Webhook{}, err
	}
	both, err := registration.Client{API: clientset.AdmissionregistrationV1()}.Read(ctx)
	if err != nil {
		return Webhook{}, err
	}
	if len(both) != 2 {
		return Webhook{}, errors.New("a webhook configuration is missing")
	}
	mutate, validate := both[0].Clients[0], both[1].Clients[0]
	roots, err := cert.NewPoolFromBytes(validate.CABundle)
	return Webhook{
		TLS:    &tls.Config{RootCAs: roots, ServerName: ServiceHost},
		Mutate: registration.PathOf(mutate), Validate: registration.PathOf(validate),
	}, err
}
