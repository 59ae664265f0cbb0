// Package webhook is helmlatch's server: the mutating and the validating
// admission webhook, with the audit behind them.
package webhook

import (
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/go-logr/logr"
)

// Options configure Run.
type Options struct {
	// WebhookAddr serves the webhooks over TLS, at the paths that their configurations name.
	WebhookAddr string
	// HealthAddr serves /healthz and /readyz, and MetricsAddr /metrics, over TLS and to
	// those whom RBAC allows. Either is off if it is empty or "0".
	HealthAddr, MetricsAddr string
	// Namespace is helmlatch's own, which holds its ledger, lease and certificate.
	Namespace string
	// CertDir holds a tls.crt and a tls.key to serve. If it is empty, helmlatch manages its own.
	CertDir string
	// ClientCAFile, if set, holds the CAs that sign callers' certificates. A caller without one gets no answer.
	ClientCAFile string
	// ClientNames, if set, are the common names that such a certificate may have.
	ClientNames []string

	// AuditOnly turns denials into warnings, and mutates nothing.
	AuditOnly bool
	// A write is judged as a part of a batch if its field manager is among
	// BatchManagers or its user among BatchUsers. See DefaultBatchManagers.
	BatchManagers, BatchUsers []string

	// AuditInterval is the longest time between two audits.
	AuditInterval time.Duration
	// ShutdownDelay is how long to go on answering after the context ends.
	ShutdownDelay time.Duration

	Log logr.Logger
}

func (o *Options) check() error {
	switch {
	case o.Namespace == "":
		return errors.New("the namespace is empty")
	case len(o.ClientNames) > 0 && o.ClientCAFile == "":
		return errors.New("client names are given without a client CA file, so no caller's name could be verified")
	case o.AuditInterval <= 0:
		return fmt.Errorf("the audit interval is %s, and must be positive", o.AuditInterval)
	}
	if addr, err := net.ResolveTCPAddr("tcp", o.WebhookAddr); err != nil || addr.Port == 0 {
		return fmt.Errorf("the webhook address %q is not a host and a port, such as :9443", o.WebhookAddr)
	}
	return nil
}
