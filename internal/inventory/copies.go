package inventory

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/field"
)

// Rivals returns the copies of an object that their owners keep writing. They are grouped by the
// object that they become, since Helm gives a copy with no namespace that of its release.
func (c *Cluster) Rivals(ref graph.Ref) (groups [][]*Object) {
	byNamespace := map[string][]*Object{}
	for _, o := range c.Copies(ref) {
		if o.Owner == (graph.Ref{}) || o.InCRDs || o.Hook != nil || o.hasApplyPolicy("IfNotPresent") {
			continue
		}
		namespace := o.Namespace
		if namespace == "" && o.Owner.Kind == graph.KindRelease && !openapi.IsCertainlyClusterScoped(yaml.TypeMeta{APIVersion: o.APIVersion, Kind: o.Kind}) {
			namespace = o.Owner.Namespace
			if release := c.Get(o.Owner); release != nil {
				namespace = cmp.Or(field.At(release.JSON, "/spec/targetNamespace").Str, namespace)
			}
		}
		byNamespace[namespace] = append(byNamespace[namespace], o)
	}
	for _, namespace := range slices.Sorted(maps.Keys(byNamespace)) {
		groups = append(groups, byNamespace[namespace])
	}
	return groups
}

func (o *Object) hasApplyPolicy(policy string) bool {
	if o.Owner.Kind != graph.KindKustomization {
		return false
	}
	metadata := field.At(o.Whole(), "/metadata")
	return slices.ContainsFunc([]string{"annotations", "labels"}, func(list string) bool {
		return strings.EqualFold(metadata.Get(list+"."+gjson.Escape("kustomize.toolkit.fluxcd.io/ssa")).Str, policy)
	})
}

// Conflict reports whether two owners' copies undo each other, with the first field in which
// they differ. There is no field if one is a chart's: Helm marks an object as its release's alone.
func (o *Object) Conflict(other *Object) (pointer string, found bool) {
	switch {
	case o.Owner == other.Owner:
		return "", false
	case o.Owner.Kind == graph.KindRelease || other.Owner.Kind == graph.KindRelease:
		return "", !o.hasApplyPolicy("Merge") && !other.hasApplyPolicy("Merge")
	}
	a, b := o.Whole(), other.Whole()
	if bytes.Equal(a, b) {
		return "", false
	}
	unknown := graph.Unresolved
	if o.Final && other.Final {
		unknown = graph.HasEncrypted
	}
	if o.Kind != "Secret" || o.Group() != "" {
		return difference(gjson.ParseBytes(a), gjson.ParseBytes(b), "", unknown)
	}
	pointer, found = difference(storedSecret(a, unknown), storedSecret(b, unknown), "", unknown)
	if key, ok := strings.CutPrefix(pointer, "/data/"); ok && field.At(a, "/stringData/"+key).Exists() {
		pointer = "/stringData/" + key
	}
	return pointer, found
}

// storedSecret returns a Secret as an API server keeps it: with a type, and with stringData put into data.
func storedSecret(object []byte, unknown func(string) bool) gjson.Result {
	var fields map[string]json.RawMessage
	if json.Unmarshal(object, &fields) != nil || fields == nil {
		return gjson.ParseBytes(object)
	}
	data := map[string]string{}
	for key, value := range field.At(object, "/data").ForEach {
		data[key.Str] = value.String()
	}
	for key, value := range field.At(object, "/stringData").ForEach {
		if data[key.Str] = value.String(); !unknown(value.Str) {
			data[key.Str] = base64.StdEncoding.EncodeToString([]byte(value.String()))
		}
	}
	delete(fields, "stringData")
	// Strings, and what was decoded from JSON, always encode.
	fields["data"], _ = json.Marshal(data)
	fields["type"], _ = json.Marshal(cmp.Or(field.At(object, "/type").String(), "Opaque"))
	stored, _ := json.Marshal(fields)
	return gjson.ParseBytes(stored)
}

// difference takes a value that is not known to be the same as any, and an empty one to be absent.
func difference(a, b gjson.Result, pointer string, unknown func(string) bool) (_ string, found bool) {
	switch {
	case a.Raw == b.Raw, unknown(a.Str), unknown(b.Str), pointer == "/apiVersion", pointer == "/sops", pointer == "/status", pointer == "/metadata/namespace":
		return "", false
	case a.IsArray() || b.IsArray():
		one, other := a.Array(), b.Array()
		if len(one) != len(other) {
			return pointer, true
		}
		for i := range one {
			if at, found := difference(one[i], other[i], field.Join(pointer, i), unknown); found {
				return at, true
			}
		}
	case a.IsObject() && (b.IsObject() || b.Type == gjson.Null) || b.IsObject() && a.Type == gjson.Null:
		one, other := a.Map(), b.Map()
		keys := slices.AppendSeq(slices.Collect(maps.Keys(one)), maps.Keys(other))
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			if at, found := difference(one[key], other[key], field.Join(pointer, key), unknown); found {
				return at, true
			}
		}
	case a.Type != b.Type || a.String() != b.String():
		return pointer, true
	}
	return "", false
}
