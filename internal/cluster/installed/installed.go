// Package installed reads what Helm has done in a cluster: its stored revisions, the objects that it
// has installed, and the errors that helm-controller reports. The server must not use it.
package installed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

const readTimeout = 30 * time.Second

// Unavailable is an error that trying again will not cure. Its text is a clause, and quotes nothing that was read.
type Unavailable string

func (u Unavailable) Error() string { return string(u) }

// IsUnavailable reports whether an error is an Unavailable.
func IsUnavailable(err error) bool {
	_, ok := errors.AsType[Unavailable](err)
	return ok
}

// Reader reads one cluster until its context ends. Its methods are for one goroutine.
type Reader struct {
	ctx       context.Context
	client    kubernetes.Interface
	resources map[schema.GroupVersion][]metav1.APIResource
}

// New returns a Reader. It makes no request.
func New(ctx context.Context, config *rest.Config) (*Reader, error) {
	config = rest.CopyConfig(config)
	config.Timeout, config.WarningHandler = cmp.Or(config.Timeout, readTimeout), rest.NoWarnings{}
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("connecting to the cluster: %w", err)
	}
	return &Reader{ctx: ctx, client: client, resources: map[schema.GroupVersion][]metav1.APIResource{}}, nil
}

// Object returns the JSON of an object, or nil if there is none. A kind that has no namespaces ignores the one given.
func (r *Reader) Object(kind schema.GroupVersionKind, namespace, name string) ([]byte, error) {
	version := kind.GroupVersion()
	// They come from a manifest, and become parts of a URL.
	if name == "" || kind.Version == "" || slices.ContainsFunc([]string{kind.Group, kind.Version, namespace, name}, func(part string) bool {
		return len(rest.IsValidPathSegmentName(part)) > 0
	}) {
		return nil, Unavailable("its name or its apiVersion is not valid")
	}
	root := "/apis/" + version.String()
	if kind.Group == "" {
		root = "/api/" + kind.Version
	}
	api := r.client.Discovery().RESTClient()
	resources, known := r.resources[version]
	if !known {
		var list metav1.APIResourceList
		if err := api.Get().AbsPath(root).Do(r.ctx).Into(&list); err != nil && !apierrors.IsNotFound(err) {
			return nil, unavailableIfRefused(err, version.String())
		}
		resources, r.resources[version] = list.APIResources, list.APIResources
	}
	i := slices.IndexFunc(resources, func(a metav1.APIResource) bool { return a.Kind == kind.Kind && !strings.Contains(a.Name, "/") })
	if i < 0 {
		return nil, Unavailable(fmt.Sprintf("the cluster does not serve %s in %s", kind.Kind, version))
	}
	text, err := api.Get().AbsPath(root).NamespaceIfScoped(namespace, resources[i].Namespaced).Resource(resources[i].Name).Name(name).
		SetHeader("Accept", "application/json").Do(r.ctx).Raw()
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return text, unavailableIfRefused(err, resources[i].Name)
}

func unavailableIfRefused(err error, what string) error {
	if apierrors.IsForbidden(err) {
		return Unavailable("you may not read " + what)
	}
	return err
}

// Failure is an install or an upgrade that failed. The zero value stands for none.
type Failure struct {
	Time time.Time
	// Message is Helm's error, which can quote the release's values.
	Message string
}

// LastFailure returns the newest that the Events of a release tell of. A cluster keeps them for about an hour.
func (r *Reader) LastFailure(release *helmv2.HelmRelease) (last Failure, err error) {
	events, err := r.client.CoreV1().Events(release.Namespace).List(r.ctx, metav1.ListOptions{
		FieldSelector: fields.Set{"involvedObject.uid": string(release.UID), "type": corev1.EventTypeWarning}.String(),
	})
	if err != nil {
		return last, unavailableIfRefused(err, "events")
	}
	for _, e := range events.Items {
		if (e.Reason == helmv2.UpgradeFailedReason || e.Reason == helmv2.InstallFailedReason) && !e.LastTimestamp.Time.Before(last.Time) {
			last.Time = e.LastTimestamp.Time
			last.Message, _, _ = strings.Cut(e.Message, "\n\nLast Helm logs:")
		}
	}
	return last, nil
}
