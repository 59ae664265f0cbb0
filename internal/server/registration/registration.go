// Package registration reads and writes helmlatch's two webhook configurations,
// and keeps the secret paths in them.
package registration

import (
	"context"
	"fmt"
	"sync"

	"github.com/go-logr/logr"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	admissionclient "k8s.io/client-go/kubernetes/typed/admissionregistration/v1"
)

const (
	// Mutate and Validate begin the paths of the two kinds of webhook.
	Mutate, Validate = "/mutate", "/validate"

	name         = "helmlatch"
	fieldManager = "helmlatch"
)

// Configuration is a mutating or a validating webhook configuration.
type Configuration struct {
	// Clients say how the API server calls each webhook. Update stores changes to them.
	Clients []*admissionv1.WebhookClientConfig

	prefix string
	object runtime.Object
}

func configurationOf(object runtime.Object) Configuration {
	c := Configuration{object: object}
	switch object := object.(type) {
	case *admissionv1.MutatingWebhookConfiguration:
		c.prefix = Mutate
		for i := range object.Webhooks {
			c.Clients = append(c.Clients, &object.Webhooks[i].ClientConfig)
		}
	case *admissionv1.ValidatingWebhookConfiguration:
		c.prefix = Validate
		for i := range object.Webhooks {
			c.Clients = append(c.Clients, &object.Webhooks[i].ClientConfig)
		}
	}
	return c
}

// Client reaches the two configurations.
type Client struct {
	API admissionclient.AdmissionregistrationV1Interface
}

// Read returns those that exist. Flux applies them last, and an emergency deletes them.
func (c Client) Read(ctx context.Context) ([]Configuration, error) {
	var found []Configuration
	if mutating, err := c.API.MutatingWebhookConfigurations().Get(ctx, name, metav1.GetOptions{}); err == nil {
		found = append(found, configurationOf(mutating))
	} else if !apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("reading the mutating webhook configuration: %w", err)
	}
	if validating, err := c.API.ValidatingWebhookConfigurations().Get(ctx, name, metav1.GetOptions{}); err == nil {
		found = append(found, configurationOf(validating))
	} else if !apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("reading the validating webhook configuration: %w", err)
	}
	return found, nil
}

// Update fails with a conflict if the configuration has changed since it was read.
func (c Client) Update(ctx context.Context, configuration Configuration) (err error) {
	options := metav1.UpdateOptions{FieldManager: fieldManager}
	switch object := configuration.object.(type) {
	case *admissionv1.MutatingWebhookConfiguration:
		_, err = c.API.MutatingWebhookConfigurations().Update(ctx, object, options)
	case *admissionv1.ValidatingWebhookConfiguration:
		_, err = c.API.ValidatingWebhookConfigurations().Update(ctx, object, options)
	}
	return err
}

// Watch calls changed as WatchOne does, for both configurations at once, until ctx ends.
func (c Client) Watch(ctx context.Context, changed func(runtime.Object)) {
	var watches sync.WaitGroup
	watches.Go(func() { WatchOne(ctx, name, c.API.MutatingWebhookConfigurations().Watch, changed) })
	watches.Go(func() { WatchOne(ctx, name, c.API.ValidatingWebhookConfigurations().Watch, changed) })
	watches.Wait()
}

// WatchOne calls changed with each version of one object, and with nil where it may have
// missed one, until ctx ends. Watching by name needs no right to list the others.
func WatchOne(ctx context.Context, name string, open func(context.Context, metav1.ListOptions) (watch.Interface, error), changed func(runtime.Object)) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		w, err := open(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + name})
		if err != nil {
			logr.FromContextOrDiscard(ctx).V(1).Info("cannot watch", "name", name, "error", err)
			return
		}
		defer w.Stop()
		changed(nil)
		for event := range w.ResultChan() {
			changed(event.Object)
		}
	}, retryInterval)
}
