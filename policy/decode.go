package policy

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/lib/suggest"
)

// Decode compiles the JSON of a HelmReleasePolicy, and refuses fields that it does not know.
func Decode(manifest []byte) (*Policy, error) {
	var parts struct {
		APIVersion jsontext.Value `json:"apiVersion"`
		Kind       jsontext.Value `json:"kind"`
		Metadata   jsontext.Value `json:"metadata"`
		Spec       jsontext.Value `json:"spec"`
		Status     jsontext.Value `json:"status"`
	}
	if fault := flux.DecodeField("", manifest, &parts, json.RejectUnknownMembers(true)); fault != nil {
		fault.Cause += "; a policy's settings go under spec"
		return nil, fault
	}
	var source HelmReleasePolicy
	source.Name = field.At(parts.Metadata, "/name").String()
	fault := flux.DecodeField("/spec", parts.Spec, &source.Spec, json.RejectUnknownMembers(true))
	if fault == nil {
		return Compile(&source)
	}
	known := strings.Fields(`match rules custom waivable external exemptions namespaces namespaceSelector selector
		matchLabels matchExpressions key operator values action inBatch allow includeSources max name expression message release reason expires`)
	if key := jsontext.Pointer(fault.Field).LastToken(); flux.DecodeField("/spec", parts.Spec, new(Spec)) == nil && !slices.Contains(known, key) {
		fault.Cause += suggest.Word(key, known).In("; %s") // Only an unknown field is at fault.
	}
	return nil, fault
}
