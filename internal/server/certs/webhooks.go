package certs

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/url"
	"slices"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// configuration is a mutating or a validating webhook configuration.
type configuration struct {
	clients []*admissionv1.WebhookClientConfig
	update  func(context.Context) error
}

// configurations returns those that exist. Flux applies them last, and an emergency deletes them.
func (k *keeper) configurations(ctx context.Context) ([]configuration, error) {
	var found []configuration
	options := metav1.UpdateOptions{FieldManager: fieldManager}

	if mutating, err := k.mutating.Get(ctx, configurationName, metav1.GetOptions{}); err == nil {
		c := configuration{update: func(ctx context.Context) error {
			_, err := k.mutating.Update(ctx, mutating, options)
			return err
		}}
		for i := range mutating.Webhooks {
			c.clients = append(c.clients, &mutating.Webhooks[i].ClientConfig)
		}
		found = append(found, c)
	} else if !apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("reading the mutating webhook configuration: %w", err)
	}

	if validating, err := k.validating.Get(ctx, configurationName, metav1.GetOptions{}); err == nil {
		c := configuration{update: func(ctx context.Context) error {
			_, err := k.validating.Update(ctx, validating, options)
			return err
		}}
		for i := range validating.Webhooks {
			c.clients = append(c.clients, &validating.Webhooks[i].ClientConfig)
		}
		found = append(found, c)
	} else if !apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("reading the validating webhook configuration: %w", err)
	}
	return found, nil
}

// hosts returns the names by which the API server calls helmlatch, the shipped Service's first.
func hosts(namespace string, configurations []configuration) ([]string, error) {
	names := []string{serviceName + "." + namespace + ".svc"}
	for _, c := range configurations {
		for _, client := range c.clients {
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
	parsed, err := url.Parse(*client.URL)
	if err != nil {
		return "", err
	}
	if net.ParseIP(parsed.Hostname()) != nil {
		return "", fmt.Errorf("the webhook URL %s has an IP address: use a host name, or --cert-dir", parsed)
	}
	return parsed.Hostname(), nil
}

// inject writes nothing if the bundles are right.
func (c configuration) inject(ctx context.Context, k keys, now time.Time) error {
	changed := false
	for _, client := range c.clients {
		if bundle := k.bundle(client.CABundle, now); !bytes.Equal(bundle, client.CABundle) {
			client.CABundle, changed = bundle, true
		}
	}
	if !changed {
		return nil
	}
	if err := c.update(ctx); err != nil {
		return fmt.Errorf("injecting the CA: %w", err)
	}
	return nil
}
