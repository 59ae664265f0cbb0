package certs

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"slices"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/helmlatch/helmlatch/internal/server/registration"
)

// hosts returns the names by which the API server calls helmlatch, the shipped Service's first.
func hosts(namespace string, configurations []registration.Configuration) ([]string, error) {
	names := []string{serviceName + "." + namespace + ".svc"}
	for _, c := range configurations {
		for _, client := range c.Clients {
			name, err := host(client)
			if err != nil {
				return nil, err
			}
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names, nil
}

func host(client *admissionv1.WebhookClientConfig) (string, error) {
	// The API server stores exactly one of the two.
	if client.Service != nil {
		return client.Service.Name + "." + client.Service.Namespace + ".svc", nil
	}
	name := registration.URLOf(client).Hostname()
	if net.ParseIP(name) != nil {
		return "", fmt.Errorf("the webhook URL has an IP address, %s: use a host name, or --cert-dir", name)
	}
	return name, nil
}

// inject writes nothing if the bundles are right.
func (k *keeper) inject(ctx context.Context, c registration.Configuration, stored keys) error {
	changed := false
	for _, client := range c.Clients {
		if bundle := stored.bundle(client.CABundle, time.Now()); !bytes.Equal(bundle, client.CABundle) {
			client.CABundle, changed = bundle, true
		}
	}
	if !changed {
		return nil
	}
	if err := k.webhooks.Update(ctx, c); err != nil {
		return fmt.Errorf("injecting the CA: %w", err)
	}
	return nil
}
