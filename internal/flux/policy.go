package flux

import (
	"bytes"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/lib/suggest"
	"github.com/helmlatch/helmlatch/policy"
)

// PolicySource is a policy as it was written, valid or not.
type PolicySource struct {
	Spec, Status jsontext.Value
	// Err says why it is not valid.
	Err error
	// InForce is the spec that Object.Policy was compiled from.
	InForce jsontext.Value
}

func decodePolicy(o *Object, doc *document) (err error) {
	o.PolicySource = &PolicySource{Spec: bytes.Clone(doc.spec), Status: bytes.Clone(doc.status)}
	if len(doc.others) > 0 {
		err = &FieldError{Field: field.Join("", doc.others[0].name), Cause: unknownField + "; a policy's settings go under spec"}
	} else {
		o.Policy, err = CompilePolicy(o.Ref.Name, doc.spec)
	}
	if o.PolicySource.Err = err; err == nil {
		o.PolicySource.InForce = o.PolicySource.Spec
	}
	return err
}

// CompilePolicy compiles the JSON of a policy's spec, refusing unknown fields.
func CompilePolicy(name string, spec []byte) (*policy.Policy, error) {
	var source policy.HelmReleasePolicy
	source.Name = name
	err := unmarshal(spec, &source.Spec, json.RejectUnknownMembers(true))
	if err == nil {
		return policy.Compile(&source)
	}
	known := strings.Fields(`match rules custom waivable external exemptions namespaces namespaceSelector selector
		matchLabels matchExpressions key operator values action inBatch allow includeSources max name expression message release reason expires`)
	fault := faultAt("/spec", err)
	if key := path.Base(fault.Field); errors.Is(err, json.ErrUnknownName) && !slices.Contains(known, key) {
		fault.Cause += suggest.Word(key, known).In("; %s")
	}
	return nil, fault
}
