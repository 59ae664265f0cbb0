// Package certs provides the webhook's serving certificate.
//
// cert-controller makes and judges the certificates, but its reconciler is not used: that waits
// for a kubelet to mount the Secret, lists every Secret of the namespace and every webhook
// configuration, and drops the old CA while replicas still serve it.
package certs

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/certwatcher"

	"github.com/helmlatch/helmlatch/internal/server/registration"
)

// Options say where the certificate comes from.
type Options struct {
	// Dir holds a tls.crt and tls.key that something else renews. If it is empty, the
	// certificate is kept in a Secret and its CA is injected into the webhook configurations.
	Dir string
	// Namespace is helmlatch's own.
	Namespace string
	Log       logr.Logger
}

// Source holds the current certificate. Every replica runs one, whether elected or not.
type Source struct {
	current atomic.Pointer[tls.Certificate]
	run     func(context.Context) error
}

// New returns a Source, which has to be started.
func New(config *rest.Config, o Options) (*Source, error) {
	s := &Source{}
	if o.Dir != "" {
		watcher, err := certwatcher.New(filepath.Join(o.Dir, "tls.crt"), filepath.Join(o.Dir, "tls.key"))
		if err != nil {
			return nil, fmt.Errorf("reading the certificate in %s: %w", o.Dir, err)
		}
		watcher.RegisterCallback(func(certificate tls.Certificate) { s.current.Store(&certificate) })
		s.run = watcher.Start
		return s, nil
	}
	clientset, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	k := &keeper{
		namespace: o.Namespace,
		secrets:   clientset.CoreV1().Secrets(o.Namespace),
		webhooks:  registration.Client{API: clientset.AdmissionregistrationV1()},
		serving:   &s.current,
		log:       o.Log,
	}
	s.run = k.run
	return s, nil
}

// Start keeps the certificate current until ctx ends.
func (s *Source) Start(ctx context.Context) error { return s.run(ctx) }

// GetCertificate is for tls.Config.
func (s *Source) GetCertificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	if certificate := s.current.Load(); certificate != nil {
		return certificate, nil
	}
	return nil, errors.New("no serving certificate yet")
}

// Ready is a readiness check: it fails while there is no certificate that is still valid.
func (s *Source) Ready() error {
	certificate, err := s.GetCertificate(nil)
	if err != nil {
		return err
	}
	if expiry := certificate.Leaf.NotAfter; time.Now().After(expiry) {
		return fmt.Errorf("the serving certificate expired at %s", expiry.Format(time.RFC3339))
	}
	return nil
}

// Expiry returns the end of the certificate in use as Unix seconds, or 0 if there is none.
func (s *Source) Expiry() float64 {
	if certificate := s.current.Load(); certificate != nil {
		return float64(certificate.Leaf.NotAfter.Unix())
	}
	return 0
}
