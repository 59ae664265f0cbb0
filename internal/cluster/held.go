package cluster

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/plan"
)

const (
	// With no other type to fall back on, the API server never sends a spec.
	onlyMetadata = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"

	ownerNameAnnotation      = "meta.helm.sh/release-name"
	ownerNamespaceAnnotation = "meta.helm.sh/release-namespace"
)

func isHeld(kind graph.Kind) bool { return kind == graph.KindVolumeClaim || kind == graph.KindCRD }

// held reads the metadata of a PersistentVolumeClaim or a CRD.
func (c *Client) held(ctx context.Context, ref graph.Ref) (h graph.Held, err error) {
	at := path.Join("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", ref.Name)
	if ref.Kind == graph.KindVolumeClaim {
		at = path.Join("/api/v1/namespaces", ref.Namespace, "persistentvolumeclaims", ref.Name)
	}
	var o metav1.PartialObjectMetadata
	if err := c.getJSON(ctx, at, onlyMetadata, &o); err != nil || o.Name == "" || o.DeletionTimestamp != nil {
		return graph.Held{Gone: true}, err
	}
	h.Owner = graph.ID{Namespace: o.Annotations[ownerNamespaceAnnotation], Name: o.Annotations[ownerNameAnnotation]}
	_, h.Keep = o.Annotations[plan.KeepAnnotation] // An uninstall spares it whatever the value.
	h.KeepByHand = h.Keep && helmWrote(o.ManagedFields, ownerNameAnnotation) && !helmWrote(o.ManagedFields, plan.KeepAnnotation)
	if ref.Kind == graph.KindCRD && h.Owner.Name != "" && (!h.Keep || h.KeepByHand) {
		h.Defines, err = c.kindOf(ctx, ref.Name)
	}
	return h, err
}

func helmWrote(entries []metav1.ManagedFieldsEntry, annotation string) bool {
	return slices.ContainsFunc(entries, func(e metav1.ManagedFieldsEntry) bool {
		return (e.Manager == "helm-controller" || e.Manager == "helm") && e.FieldsV1 != nil &&
			field.At(e.FieldsV1.GetRawBytes(), field.Join("/f:metadata/f:annotations", "f:"+annotation)).Exists()
	})
}

// kindOf asks discovery for the kind that a CRD defines, which its metadata do not say. It returns "" if that is not served.
func (c *Client) kindOf(ctx context.Context, crd string) (string, error) {
	plural, name, _ := strings.Cut(crd, ".")
	var group metav1.APIGroup
	if err := c.getJSON(ctx, path.Join("/apis", name), "application/json", &group); err != nil {
		return "", err
	}
	for _, version := range group.Versions {
		var served metav1.APIResourceList
		if err := c.getJSON(ctx, path.Join("/apis", version.GroupVersion), "application/json", &served); err != nil {
			return "", err
		}
		for _, resource := range served.APIResources {
			if resource.Name == plural {
				return resource.Kind, nil
			}
		}
	}
	return "", nil
}

// getJSON leaves into as it is if there is nothing at that path.
func (c *Client) getJSON(ctx context.Context, at, accept string, into any) error {
	raw, err := c.rest.Get().AbsPath(at).SetHeader("Accept", accept).Timeout(c.timeout).Do(ctx).Raw()
	if apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return err
	}
	return json.Unmarshal(raw, into)
}
