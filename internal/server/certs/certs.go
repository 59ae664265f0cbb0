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

	"sigs.k8s.io/controller-runtime/pkg/certwatcher"
)

// Source holds the current certificate. Every replica runs one, whether elected or not.
type Source struct {
	current atomic.Pointer[tls.Certificate]
	run     func(context.Context) error
}

// InDir returns the Source of a tls.crt and a tls.key that something else renews.
func InDir(dir string) (*Source, error) {
	watcher, err := certwatcher.New(filepath.Join(dir, "tls.crt"), filepath.Join(dir, "tls.key"))
	if err != nil {
		return nil, fmt.Errorf("reading the certificate in %s: %w", dir, err)
	}
	s := &Source{run: watcher.Start}
	watcher.RegisterCallback(func(certificate tls.Certificate) { s.current.Store(&certificate) })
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
