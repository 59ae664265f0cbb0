package certs

import (
	"context"
	"crypto/tls"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	admissionclient "k8s.io/client-go/kubernetes/typed/admissionregistration/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
)

const (
	secretName        = "helmlatch-webhook-tls"
	serviceName       = "helmlatch-webhook"
	configurationName = "helmlatch"
	fieldManager      = "helmlatch"

	checkInterval = 10 * time.Minute
	retryInterval = 2 * time.Second
	checkTimeout  = time.Minute
	// settle is the time that API servers get to load a new caBundle before it is needed.
	settle = 10 * time.Second
)

// keeper keeps the Secret, the caBundles and the certificate in use in step. No replica
// leads: each write carries the resourceVersion that was read, and the loser reads again.
type keeper struct {
	namespace  string
	secrets    coreclient.SecretInterface
	mutating   admissionclient.MutatingWebhookConfigurationInterface
	validating admissionclient.ValidatingWebhookConfigurationInterface
	serving    *atomic.Pointer[tls.Certificate]
	log        logr.Logger

	// next waits until switchAt to be served.
	next     *tls.Certificate
	switchAt time.Time
}

func (k *keeper) run(ctx context.Context) error {
	changed := make(chan struct{}, 1)
	var watches sync.WaitGroup
	defer watches.Wait()
	watches.Go(func() { k.notify(ctx, changed, secretName, k.secrets.Watch) })
	watches.Go(func() { k.notify(ctx, changed, configurationName, k.mutating.Watch) })
	watches.Go(func() { k.notify(ctx, changed, configurationName, k.validating.Watch) })
	for {
		pause := checkInterval
		err := k.check(ctx)
		if err != nil || k.next != nil {
			pause = retryInterval
		}
		if err != nil && !apierrors.IsConflict(err) && ctx.Err() == nil {
			k.log.Error(err, "cannot bring the serving certificate up to date")
		}
		select {
		case <-ctx.Done():
			return nil
		case <-changed:
		case <-time.After(pause):
		}
	}
}

// notify signals every change to one object. Watching by name needs no right to list the others.
func (k *keeper) notify(ctx context.Context, changed chan<- struct{}, name string, open func(context.Context, metav1.ListOptions) (watch.Interface, error)) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		w, err := open(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + name})
		if err != nil {
			k.log.V(1).Info("cannot watch", "name", name, "error", err)
			return
		}
		defer w.Stop()
		// The first signal covers a deletion between two watches.
		for more := true; more; _, more = <-w.ResultChan() {
			select {
			case changed <- struct{}{}:
			default:
			}
		}
	}, retryInterval)
}

func (k *keeper) check(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	// Read before the Secret: a CA that is older than these then cannot overwrite a newer one in them.
	configurations, err := k.configurations(ctx)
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
		if err := c.inject(ctx, stored, time.Now()); err != nil {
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
func (k *keeper) adopt(stored keys, configurations []configuration) error {
	certificate, err := tls.X509KeyPair(stored.cert, stored.key)
	if err != nil {
		return err
	}
	current := k.serving.Load()
	if current != nil && current.Leaf.Equal(certificate.Leaf) {
		k.next = nil
		return nil
	}
	if k.next == nil || !k.next.Leaf.Equal(certificate.Leaf) {
		k.next, k.switchAt = &certificate, time.Now().Add(settle)
	}
	if current != nil && !trusts(stored.caCert, current.Leaf) && allTrust(configurations, current) && time.Now().Before(k.switchAt) {
		return nil
	}
	k.serving.Store(k.next)
	k.next = nil
	k.log.Info("serving a new certificate", "expires", certificate.Leaf.NotAfter)
	return nil
}

func allTrust(configurations []configuration, certificate *tls.Certificate) bool {
	for _, c := range configurations {
		for _, client := range c.clients {
			if !trusts(client.CABundle, certificate.Leaf) {
				return false
			}
		}
	}
	return true
}
