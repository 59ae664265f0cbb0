package webhook

import (
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
)

// request is a write that the API server asks about.
type request struct{ admission.Request }

// requestInHead reads what it takes to refuse a review from its first bytes.
func requestInHead(head []byte) *request {
	get := func(path string) string { return gjson.GetBytes(head, "request."+path).Str }
	req := &request{}
	req.UID, req.Namespace, req.Operation = types.UID(get("uid")), get("namespace"), admissionv1.Operation(get("operation"))
	req.Kind.Group, req.Kind.Kind = get("kind.group"), get("kind.kind")
	return req
}

// cutObjects returns the review of an update with null in place of its two objects, and those.
// controller-runtime would scan them four times only to hand them over as bytes. Any other review stays whole.
func cutObjects(review []byte) (rest, object, old []byte) {
	var found struct {
		Request struct {
			Object span `json:"object"`
			Old    span `json:"oldObject"`
		} `json:"request"`
	}
	err := json.Unmarshal(review, &found, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	a, b := found.Request.Object, found.Request.Old
	if err != nil || a.end == 0 || b.start < a.end {
		return review, nil, nil
	}
	null := []byte("null")
	return slices.Concat(review[:a.start], null, review[a.end:b.start], null, review[b.end:]), review[a.start:a.end], review[b.start:b.end]
}

// span is the place of a JSON object in its document. It stays zero for any other value.
type span struct{ start, end int }

func (s *span) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	value, err := decoder.ReadValue()
	if end := int(decoder.InputOffset()); value.Kind() == '{' {
		*s = span{end - len(value), end}
	}
	return err
}

func (r *request) dryRun() bool { return r.DryRun != nil && *r.DryRun }

// fieldManager is empty for a deletion.
func (r *request) fieldManager() string { return gjson.GetBytes(r.Options.Raw, "fieldManager").Str }

// kind returns the kind written, or "" for what helmlatch does not judge.
func (r *request) kind() graph.Kind {
	kind := graph.Kind(r.Kind.Kind)
	if api := flux.APIOf(kind); !api.Decoded || api.Group != r.Kind.Group || r.SubResource != "" || kind == flux.KindNamespace {
		return ""
	}
	return kind
}

// objects decodes the written object and the one that it replaces. Either may
// be nil. What is wrong within an object is for the rules to find.
func (r *request) objects() (written, old *flux.Object, err error) {
	if r.Operation != admissionv1.Delete {
		if written, err = r.decode("object", r.Object.Raw); err != nil {
			return nil, nil, err
		}
	}
	if r.Operation != admissionv1.Create {
		old, err = r.decode("oldObject", r.OldObject.Raw)
	}
	return written, old, err
}

func (r *request) decode(name string, raw []byte) (*flux.Object, error) {
	if raw == nil {
		return nil, fmt.Errorf("the review is not valid: a %.16s has no request.%s", r.Operation, name)
	}
	o, err := flux.DecodeKind(r.kind(), raw, r.Namespace)
	if o == nil {
		return nil, fmt.Errorf("the review is not valid: request.%s: %w", name, err)
	}
	return o, nil
}
