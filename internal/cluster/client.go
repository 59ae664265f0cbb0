// Package cluster reads Flux objects, policies and namespaces from an API
// server: once, into a cache that follows them, or live on top of that cache.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
)

// ErrNotServed is the error for a kind whose CRD is not installed.
var ErrNotServed = errors.New("the cluster does not serve this kind; is Flux installed?")

// Kinds returns the kinds that a State contains.
func Kinds() []graph.Kind {
	return []graph.Kind{
		graph.KindRelease, graph.KindOCIRepository, graph.KindHelmChart, graph.KindKustomization, flux.KindPolicy, flux.KindNamespace,
	}
}

// optionalKinds are those that a State contains if they can be listed. Admission
// reads only HelmRepositories, and those only for a custom rule.
var optionalKinds = []graph.Kind{flux.KindGitRepository, flux.KindHelmRepository, flux.KindBucket, flux.KindExternalArtifact, graph.KindResourceSet}

func isOptional(kind graph.Kind) bool { return slices.Contains(optionalKinds, kind) }

func allKinds() []graph.Kind { return append(Kinds(), optionalKinds...) }

// Client reads from an API server. It is safe for concurrent use.
type Client struct {
	rest *rest.RESTClient
	// served maps a kind to the version that last answered.
	served sync.Map
	// timeout bounds each read but not a watch, and is 0 for no bound.
	timeout time.Duration
}

// NewClient returns a client. It makes no request.
func NewClient(config *rest.Config) (*Client, error) {
	scheme := runtime.NewScheme()
	metav1.AddToGroupVersion(scheme, schema.GroupVersion{Version: "v1"})
	timeout := config.Timeout
	config = rest.CopyConfig(config)
	config.Timeout = 0
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	config.ContentType, config.AcceptContentTypes = runtime.ContentTypeJSON, runtime.ContentTypeJSON
	config.WarningHandler = rest.NoWarnings{}
	client, err := rest.UnversionedRESTClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("connecting to the cluster: %w", err)
	}
	return &Client{rest: client, timeout: timeout}, nil
}

// Resource returns the resource of a kind, in the version that last answered.
func (c *Client) Resource(kind graph.Kind) schema.GroupVersionResource {
	api := flux.APIOf(kind)
	resource := schema.GroupVersionResource{Group: api.Group, Version: api.Versions[0], Resource: api.Resource}
	if version, ok := c.served.Load(kind); ok {
		resource.Version = version.(string)
	}
	return resource
}

// open sends a GET for a scope, in the first version that the cluster serves.
func (c *Client) open(ctx context.Context, scope graph.Ref, options metav1.ListOptions) (io.ReadCloser, error) {
	likely := c.Resource(scope.Kind)
	others := slices.DeleteFunc(slices.Clone(flux.APIOf(scope.Kind).Versions), func(v string) bool { return v == likely.Version })
	for _, version := range slices.Insert(others, 0, likely.Version) {
		request := c.rest.Get().AbsPath("apis", likely.Group, version)
		if likely.Group == "" {
			request.AbsPath("api", version)
		}
		request.Resource(likely.Resource).NamespaceIfScoped(scope.Namespace, scope.Namespace != "").
			SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion)
		if scope.Name != "" {
			request.Name(scope.Name)
		}
		if options.Watch {
			request.MaxRetries(0) // A retry would wait out the Retry-After of an API server that is stopping.
		}
		body, err := request.Stream(ctx)
		if unserved(err) {
			continue
		}
		if err == nil && version != likely.Version {
			c.served.Store(scope.Kind, version)
		}
		return body, err
	}
	return nil, ErrNotServed
}

// unserved tells a 404 for a resource from one for an object, which is a Status that names it.
func unserved(err error) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || !apierrors.IsNotFound(err) {
		return false
	}
	return apierrors.IsUnexpectedServerError(err) || status.ErrStatus.Details == nil || status.ErrStatus.Details.Name == ""
}

// In stands for every object of a kind in a namespace, or with "" in the cluster.
func In(kind graph.Kind, namespace string) graph.Ref {
	return graph.Ref{Kind: kind, ID: graph.ID{Namespace: namespace}}
}

// Read calls each with the JSON of every object in a scope, which is one object's Ref or the result of
// All or In. The JSON is valid only during the call. For a list, it returns the resourceVersion to watch from.
//
// It asks for no pages, which would make the API server bypass its cache, and keeps one item in memory at a time.
func (c *Client) Read(ctx context.Context, scope graph.Ref, options metav1.ListOptions, each func(raw []byte) error) (string, error) {
	if c.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.timeout)
		defer cancel()
	}
	body, err := c.open(ctx, scope, options)
	if apierrors.IsNotFound(err) { // The kind is served, and has no such object.
		return "", nil
	} else if err != nil {
		return "", err
	}
	defer body.Close()
	if scope.Name == "" {
		return readList(body, each)
	}
	raw, err := io.ReadAll(body)
	if err != nil {
		return "", err
	}
	return "", each(raw)
}

// IDOf returns the ID in a stored object's JSON.
func IDOf(raw []byte) graph.ID {
	return graph.ID{Namespace: gjson.GetBytes(raw, "metadata.namespace").Str, Name: gjson.GetBytes(raw, "metadata.name").Str}
}
