package certs

import (
	"context"
	"crypto/tls"
	"fmt"
	"sync"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/kubernetes"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/helmlatch/helmlatch/internal/server/registration"
)

const (
	secretName   = "helmlatch-webhook-tls"
	serviceName  = "helmlatch-webhook"
	fieldManager = "helmlatch"

	checkTimeout = time.Minute
	// settle is the time that API servers get to load a new caBundle before it is needed.
	settle = 10 * time.Second
)

// keeper keeps the Secret, the caBundles and the certificate in use in step. No replica
// leads: each write carries the resourceVersion that was read, and the loser reads again.
type keeper struct {
	Source
	loop      registration.Loop
	namespace string
	secrets   coreclient.SecretInterface
	webhooks  registration.Client
	log       logr.Logger

	// next waits until switchAt to be served.
	next     *tls.Certificate
	switchAt time.Time
}

// Managed returns a Source that keeps its certificate in a Secret of helmlatch's
// namespace, and injects the CA into the webhook configurations.
func Managed(clientset kubernetes.Interface, namespace string, log logr.Logger) *Source {
	k := &keeper{
		loop: make(registration.Loop, 1), namespace: namespace, log: log,
		secrets: clientset.CoreV1().Secrets(namespace), webhooks: registration.Client{API: clientset.AdmissionregistrationV1()},
	}
	k.run = k.keep
	return &k.Source
}

func (k *keeper) keep(ctx context.Context) error {
	var watches sync.WaitGroup
	defer watches.Wait()
	ctx = logr.NewContext(ctx, k.log)
	changed := func(runtime.Object) { k.loop.Wake() }
	watches.Go(func() { registration.WatchOne(ctx, secretName, k.secrets.Watch, changed) })
	watches.Go(func() { k.webhooks.Watch(ctx, changed) })
	k.loop.Run(ctx, "cannot bring the serving certificate up to date", k.check)
	return nil
}

func (k *keeper) check(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	// Read before the Secret: a CA that is older than these then cannot overwrite a newer one in them.
	configurations, err := k.webhooks.Read(ctx)
	if err != nil {
		return err
	}
	names, err := hosts(k.namespace, configurations)
	if err != nil {
		return err
	}
	stored, err := k.renewSecret(ctx, names)
	if err != nil {
		return fmt.Errorf("secret %s/%s: %w", k.namespace, secretName, err)
	}
	for _, c := range configurations {
		if err := k.inject(ctx, c, stored); err != nil {
			return err
		}
	}
	return k.adopt(stored, configurations)
}

func (k *keeper) renewSecret(ctx context.Context, names []string) (keys, error) {
	secret, err := k.secrets.Get(ctx, secretName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		secret, err = k.secrets.Apply(ctx, applycorev1.Secret(secretName, k.namespace), metav1.ApplyOptions{FieldManager: fieldManager})
	}
	if err != nil {
		return keys{}, err
	}
	renewed, changed, err := keysOf(secret.Data).renew(names, time.Now())
	if err != nil || !changed {
		return renewed, err
	}
	secret.Data = renewed.data()
	if _, err := k.secrets.Update(ctx, secret, metav1.UpdateOptions{FieldManager: fieldManager}); err != nil {
		return keys{}, err
	}
	k.log.Info("issued a serving certificate", "hosts", names)
	return renewed, nil
}

// adopt serves the stored certificate. If that has a new CA, the one in use goes on for a moment.
func (k *keeper) adopt(stored keys, configurations []registration.Configuration) error {
	certificate, err := tls.X509KeyPair(stored.cert, stored.key)
	if err != nil {
		return err
	}
	current := k.current.Load()
	if current != nil && current.Leaf.Equal(certificate.Leaf) {
		k.next = nil
		return nil
	}
	if k.next == nil || !k.next.Leaf.Equal(certificate.Leaf) {
		k.next, k.switchAt = &certificate, time.Now().Add(settle)
		time.AfterFunc(settle, k.loop.Wake)
	}
	if current != nil && !trusts(stored.caCert, current.Leaf) && allTrust(configurations, current) && time.Now().Before(k.switchAt) {
		return nil
	}
	k.current.Store(k.next)
	k.next = nil
	k.log.Info("serving a new certificate", "expires", certificate.Leaf.NotAfter)
	return nil
}

func allTrust(configurations []registration.Configuration, certificate *tls.Certificate) bool {
	for _, c := range configurations {
		for _, client := range c.Clients {
			if !trusts(client.CABundle, certificate.Leaf) {
				return false
			}
		}
	}
	return true
}
