package webhook

import (
	"fmt"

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

// cutObjects returns a review with null in place of its two objects, and those. controller-runtime
// would scan them four times only to hand them over as bytes, which is a third of a version bump's work.
func cutObjects(review []byte) (rest, object, old []byte) {
	text, end := string(review), 0
	cut := func(path string) []byte {
		found := gjson.Get(text, path)
		if !found.IsObject() || found.Index <= end {
			return nil // The library decodes it.
		}
		rest = append(append(rest, review[end:found.Index]...), "null"...)
		end = found.Index + len(found.Raw)
		return review[found.Index:end]
	}
	object, old = cut("request.object"), cut("request.oldObject")
	return append(rest, review[end:]...), object, old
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
