package cluster

import (
	"context"
	"fmt"
	"net/url"
	"path"
	"time"

	"github.com/go-json-experiment/json"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/lib/field"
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
		raw, err := c.getOwn(ctx, "/apis/admissionregistration.k8s.io/v1", resource)
		if apierrors.IsForbidden(err) {
			return Forbidden, nil
		} else if err != nil && !apierrors.IsNotFound(err) {
			return "", fmt.Errorf("reading %s: %w", resource, err)
		}
		var client admissionv1.WebhookClientConfig
		if json.Unmarshal([]byte(field.At(raw, "/webhooks/0/clientConfig").Raw), &client) == nil {
			found = append(found, client)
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
		lease, _ := c.getOwn(ctx, "/apis/coordination.k8s.io/v1/namespaces", service.Namespace, "leases") // It can only add to the answer.
		if renewed := field.At(lease, "/spec/renewTime"); service.Path == nil || renewed.Exists() && time.Since(renewed.Time()) > maxLeaseAge {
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

// getOwn reads the object named helmlatch in a collection.
func (c *Client) getOwn(ctx context.Context, collection ...string) ([]byte, error) {
	return c.rest.Get().AbsPath(append(collection, "helmlatch")...).Timeout(c.timeout).DoRaw(ctx)
}
