package cluster

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/klog/v2"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
)

// item is an object as a Reflector takes it. It has no values, so the list that a Reflector gathers is small.
type item struct{ *flux.Object }

// GetObjectKind implements runtime.Object.
func (item) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }

// DeepCopyObject implements runtime.Object. An item never changes.
func (i item) DeepCopyObject() runtime.Object { return i }

// GetObjectMeta implements metav1.ObjectMetaAccessor.
func (i item) GetObjectMeta() metav1.Object {
	return &metav1.ObjectMeta{Namespace: i.Ref.Namespace, Name: i.Ref.Name, ResourceVersion: i.ResourceVersion}
}

// Watch opens a watch on a scope that names no single object. options must have a timeout.
// decode gets the JSON of each object, which is valid only during the call.
func (c *Client) Watch(ctx context.Context, scope graph.Ref, options metav1.ListOptions, decode func(raw []byte) (runtime.Object, error)) (watch.Interface, error) {
	// The server ends the watch first, unless the connection is dead.
	ctx, cancel := context.WithTimeout(ctx, time.Duration(*options.TimeoutSeconds)*time.Second+time.Minute)
	options.Watch = true
	body, err := c.open(ctx, scope, options)
	if err != nil {
		cancel()
		return nil, err
	}
	events := &eventDecoder{
		decode: decode, close: func() { cancel(); body.Close() },
		stream: jsontext.NewDecoder(body, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)),
	}
	reporter := apierrors.NewClientErrorReporter(http.StatusInternalServerError, http.MethodGet, "ClientWatchDecoding")
	return watch.NewStreamWatcherWithLogger(klog.FromContext(ctx), events, reporter), nil
}

// eventDecoder is a watch.Decoder that hands each object's JSON to a function.
type eventDecoder struct {
	decode func(raw []byte) (runtime.Object, error)
	close  func()
	stream *jsontext.Decoder
	// event is a field so that its buffer is used again.
	event struct {
		Type   watch.EventType `json:"type"`
		Object jsontext.Value  `json:"object"`
	}
}

// Decode implements watch.Decoder.
func (d *eventDecoder) Decode() (watch.EventType, runtime.Object, error) {
	if err := json.UnmarshalDecode(d.stream, &d.event); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return "", nil, io.EOF // The Reflector resumes from the last event, with no list.
	} else if err != nil {
		return "", nil, err
	}
	var other runtime.Object
	switch d.event.Type {
	case watch.Error:
		other = &metav1.Status{}
	case watch.Bookmark:
		other = &metav1.PartialObjectMetadata{}
	default:
		o, err := d.decode(d.event.Object)
		return d.event.Type, o, err
	}
	return d.event.Type, other, json.Unmarshal(d.event.Object, other)
}

// Close implements watch.Decoder.
func (d *eventDecoder) Close() { d.close() }
