package cluster

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
)

// meansNone reports whether an error only says that a kind has no objects. To take an unserved
// release for an absent one could hide a cycle.
func meansNone(kind graph.Kind, err error) bool {
	return errors.Is(err, ErrNotServed) && kind != graph.KindRelease
}

// Addressable reports whether an object could have ref, which may be any text of a user's.
func Addressable(ref graph.Ref) bool {
	namespaced := ref.Kind != flux.KindPolicy && ref.Kind != flux.KindNamespace && ref.Kind != graph.KindCRD
	return len(content.IsDNS1123Subdomain(ref.Name)) == 0 && (!namespaced || len(content.IsDNS1123Label(ref.Namespace)) == 0)
}

// decode keeps an object with a fault in it: the rules and the policies' status report those.
func decode(kind graph.Kind, raw []byte) (*flux.Object, error) {
	o, err := flux.DecodeKind(kind, raw, "")
	if o == nil {
		return nil, fmt.Errorf("decoding a %s: %w", kind, err)
	}
	o.Shrink()
	return o, nil
}

// List calls each with every object in a scope, and returns the resourceVersion to watch from.
// With no resourceVersion, it gets them as they are stored now.
func (c *Client) List(ctx context.Context, scope graph.Ref, resourceVersion string, each func(*flux.Object)) (string, error) {
	resourceVersion, err := c.Read(ctx, scope, metav1.ListOptions{ResourceVersion: resourceVersion}, func(raw []byte) error {
		o, err := decode(scope.Kind, raw)
		if err == nil {
			each(o)
		}
		return err
	})
	if err != nil {
		return "", fmt.Errorf("listing %s: %w", flux.APIOf(scope.Kind).Resource, err)
	}
	return resourceVersion, nil
}
