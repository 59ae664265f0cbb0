// Package flux decodes the JSON of Flux objects, policies and namespaces. Files
// and clusters both come through here, which is half of why they get one verdict.
//
// Of a spec it reads only the fields that helmlatch needs, not Flux's Go types, so
// that a newer Flux's fields do no harm and values are never kept.
package flux

import (
	"bytes"
	"cmp"
	"errors"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/field"
)

// FieldError is what is wrong with one field of an object. An error of Decode
// may join several: field.Errors lists them.
type FieldError = field.Error

// ErrOtherKind is the error for an object that Decode does not read.
var ErrOtherKind = errors.New("not a kind that helmlatch reads")

// Object is a decoded object. It shares no memory with its JSON.
type Object struct {
	Ref             graph.Ref
	UID             string
	ResourceVersion string
	Generation      int64
	Terminating     bool
	Labels          map[string]string
	// Created is in Unix time, and 0 for an object that is not stored.
	Created int64
	// Remote is true for a release or Kustomization that applies to another cluster.
	Remote bool

	// Node is set for the kinds that a graph contains.
	Node graph.Object
	// Gates, PostRendering and Status are set for a release, and Status for a Kustomization too.
	// Gates has the first line of each generated entry of spec.dependsOn.
	Gates         []string
	PostRendering PostRendering
	Status        Status
	// Stripped is true when Strip has dropped most of its lists, dependencies included.
	Stripped bool
	// Policy is the whole JSON of a policy, for policy.Decode.
	Policy []byte
}

// Release returns Node if it is a release, and nil otherwise.
func (o *Object) Release() *graph.Release {
	if o == nil {
		return nil
	}
	r, _ := o.Node.(*graph.Release)
	return r
}

// Decode decodes one object, which is in namespace unless it names its own.
//
// What is wrong within a release's spec becomes one of its Defects. With any
// other error about a field, the object is returned as far as it could be read.
func Decode(raw []byte, namespace string) (*Object, error) {
	return DecodeKind("", raw, namespace)
}

// DecodeKind is Decode for JSON whose kind is known but may not be stated, as in a list.
func DecodeKind(kind graph.Kind, raw []byte, namespace string) (*Object, error) {
	doc, err := split(raw)
	if err != nil {
		return nil, err
	}
	if kind == "" {
		if kind = graph.Kind(doc.kind); !Reads(doc.apiVersion, doc.kind) {
			return nil, ErrOtherKind
		}
	}
	return doc.decode(kind, namespace)
}

// DecodeRelease decodes a stored release, and also returns it as Flux's own type, with all of its status.
func DecodeRelease(raw []byte) (*Object, *helmv2.HelmRelease, error) {
	doc, err := split(raw)
	if err != nil {
		return nil, nil, err
	}
	o, err := doc.decode(graph.KindRelease, "")
	whole := &helmv2.HelmRelease{Status: doc.releaseStatus}
	return o, whole, cmp.Or(err, doc.statusErr, unmarshal(doc.rawMetadata, &whole.ObjectMeta), unmarshal(doc.spec, &whole.Spec))
}

func (doc *document) decode(kind graph.Kind, namespace string) (o *Object, err error) {
	if fault := DecodeField("/metadata", doc.rawMetadata, &doc.metadata); fault != nil {
		return nil, fault
	}
	meta := &doc.metadata
	o = &Object{
		Ref: graph.Ref{Kind: kind, ID: graph.ID{Name: meta.Name}},
		UID: meta.UID, ResourceVersion: meta.ResourceVersion, Generation: meta.Generation,
		Terminating: meta.DeletionTimestamp != "", Labels: meta.Labels.strings(), Created: unixTime(scalar(meta.Created)),
	}
	if kind != KindPolicy && kind != KindNamespace {
		o.Ref.Namespace = cmp.Or(meta.Namespace, namespace)
	}

	switch kind {
	case graph.KindRelease:
		err = decodeRelease(o, doc)
	case graph.KindOCIRepository, graph.KindHelmChart, KindHelmRepository:
		err = decodeSource(o, doc)
	case graph.KindKustomization:
		err = decodeKustomization(o, doc)
	case KindResourceSet:
		err = decodeResourceSet(o, doc)
	case KindPolicy:
		o.Policy = bytes.Clone(doc.raw)
	}
	if meta.Name == "" {
		err = errors.Join(&FieldError{Field: "/metadata/name", Cause: "is required"}, err)
	}
	return o, err
}

// document is an object taken apart at its top level. Its raw parts are slices of the input.
type document struct {
	apiVersion, kind               string
	raw, rawMetadata, spec, status jsontext.Value
	metadata                       metadata
	// others lists the top-level members that no kind has.
	others scalars
	// releaseStatus is what decoding a release made of status. It has messages, so no Object keeps it.
	releaseStatus helmv2.HelmReleaseStatus
	statusErr     error
}

type metadata struct {
	Name              string  `json:"name"`
	Namespace         string  `json:"namespace"`
	UID               string  `json:"uid"`
	ResourceVersion   string  `json:"resourceVersion"`
	Generation        int64   `json:"generation"`
	DeletionTimestamp string  `json:"deletionTimestamp"`
	Labels            scalars `json:"labels"`
	Annotations       scalars `json:"annotations"`
	// Created may be of any type in a file.
	Created jsontext.Value `json:"creationTimestamp"`
	// Annotation is here only by a slip of indentation.
	Annotation jsontext.Value `json:"helmlatch.io/depends-on"`
}

func split(raw []byte) (*document, error) {
	all, err := readMembers(raw)
	if err != nil {
		return nil, &FieldError{Cause: "is not a JSON object: " + err.Error()}
	}
	doc := &document{raw: raw}
	for _, m := range all {
		switch m.name {
		case "apiVersion":
			doc.apiVersion = scalar(m.value)
		case "kind":
			doc.kind = scalar(m.value)
		case "metadata":
			doc.rawMetadata = m.value
		case "spec":
			doc.spec = m.value
		case "status":
			doc.status = m.value
		default:
			doc.others = append(doc.others, m)
		}
	}
	return doc, nil
}
