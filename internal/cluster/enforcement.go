package cluster

import (
	"context"
	"fmt"
	"net/url"
	"path"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/helmlatch/helmlatch/internal/flux"
)

// Enforcement is what helmlatch's webhooks do about a cluster's writes.
type Enforcement string

// The answers, as check prints them.
const (
	Enforce Enforcement = "enforce"
	Audit   Enforcement = "audit"
	Absent  Enforcement = "absent"
	// Partial means that one of the two configurations is missing, and Down that no replica runs behind them.
	Partial Enforcement = "partial"
	Down    Enforcement = "down"
	// Forbidden means that the configurations may not be read, and Unknown that their paths do not give the mode.
	Forbidden Enforcement = "forbidden"
	Unknown   Enforcement = "unknown"
)

// maxLeaseAge is far above the time between two renewals, or that of an election, and allows for clocks that differ.
const maxLeaseAge = 2 * time.Minute

// Enforcement reads the two webhook configurations and, if it may, the replicas' lease. No secret path leaves it.
func (c *Client) Enforcement(ctx context.Context) (Enforcement, error) {
	var found []admissionv1.WebhookClientConfig
	for _, resource := range []string{"validatingwebhookconfigurations", "mutatingwebhookconfigurations"} {
		var configuration admissionv1.ValidatingWebhookConfiguration // A mutating one has the same clientConfig.
		err := c.getJSON(ctx, path.Join("/apis/admissionregistration.k8s.io/v1", resource, "helmlatch"), runtime.ContentTypeJSON, &configuration)
		if apierrors.IsForbidden(err) {
			return Forbidden, nil
		} else if err != nil {
			return "", fmt.Errorf("reading %s: %w", resource, err)
		}
		if len(configuration.Webhooks) > 0 {
			found = append(found, configuration.Webhooks[0].ClientConfig)
		}
	}
	switch len(found) {
	case 0:
		return Absent, nil
	case 1:
		return Partial, nil
	}
	var called string
	if service := found[0].Service; service != nil {
		var lease coordinationv1.Lease // It can only add to the answer, so an error does not matter.
		_ = c.getJSON(ctx, path.Join("/apis/coordination.k8s.io/v1/namespaces", service.Namespace, "leases/helmlatch"), runtime.ContentTypeJSON, &lease)
		if renewed := lease.Spec.RenewTime; service.Path == nil || renewed != nil && time.Since(renewed.Time) > maxLeaseAge {
			return Down, nil
		}
		called = *service.Path
	} else if address, err := url.Parse(*found[0].URL); err == nil {
		called = address.Path
	}
	switch path.Dir(called) {
	case "/validate":
		return Enforce, nil
	case "/validate" + flux.AuditElement:
		return Audit, nil
	}
	return Unknown, nil
}
