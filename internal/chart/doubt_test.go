package chart

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/chart/apis"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/testing/charttest"
	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

// cluster has the files of one chart, some manifests, and the ConfigMap known. Every other ConfigMap or Secret is unknown.
type cluster struct {
	chart     source
	served    apis.Set
	manifests []*inventory.Object
}

func (c cluster) Get(ref graph.Ref) *inventory.Object {
	if i := slices.IndexFunc(c.manifests, func(o *inventory.Object) bool { return o.Ref() == ref }); i >= 0 {
		return c.manifests[i]
	}
	return nil
}

func (c cluster) Repositories(string) ([]*inventory.Object, bool) { return c.manifests, true }
func (cluster) Installed() inventory.Flux                         { return nil }
func (cluster) IsGiven(flux.SourceRef) bool                       { return false }
func (c cluster) APIs() apis.Set                                  { return c.served }
func (c cluster) Files(flux.SourceRef, string) Files              { return Files{FS: c.chart.Files, Whole: true} }

func (cluster) Value(object graph.Ref, key string) Value {
	switch {
	case object.Name != "known":
		return Value{Unknown: true}
	case key != "values.yaml":
		return Value{}
	}
	return Value{Text: "port: http", From: &inventory.Object{Final: true}}
}

func toJSON(t *testing.T, text string) []byte {
	converted, err := yaml.YAMLToJSON([]byte(text))
	testenv.Must(t, err)
	return converted
}

// install takes the spec of a release in flow style, without its braces.
func install(t *testing.T, r *Renderer, spec string, c cluster) *Installation {
	if !strings.Contains(spec, "chart") {
		spec = "chart: {spec: {chart: web, sourceRef: {kind: GitRepository, name: repo}}}, " + spec
	}
	c.served = r.BareAPIs()
	release := &inventory.Object{APIVersion: "helm.toolkit.fluxcd.io/v2", Kind: "HelmRelease", Namespace: "apps", Name: "web", JSON: toJSON(t, "spec: {"+spec+"}")}
	return r.Prepare(release, c).Run(t.Context())
}

// verdict lists the field of each fault, with ? if it is in doubt, and then "unchecked" for each notice.
func verdict(made, base *Installation) string {
	var words []string
	for _, f := range made.Faults(base) {
		if f.Advisory {
			f.Field += "?"
		}
		words = append(words, strings.TrimPrefix(f.Field, "/spec/"))
	}
	return strings.Join(append(words, slices.Repeat([]string{"unchecked"}, len(made.Notices))...), " ")
}

func TestASchemaErrorIsInDoubtOnlyWhereAnUnknownReaches(t *testing.T) {
	const (
		closed = `{additionalProperties: false, properties: {host: {type: string, pattern: "^[a-z.]+$"}, port: {type: integer}, tags: {items: {enum: [a]}}, db: {required: [user]}, name: {}}}`
		choice = `{properties: {disk: {oneOf: [{properties: {type: {const: a}, size: {type: integer}}}, {properties: {type: {const: b}}}]}}}`
		guard  = `{if: {properties: {mode: {const: open}}}, else: {properties: {port: {type: integer}}}}`
		far    = `{$ref: "https://example.com/far.json#/definitions/a"}`
		secret = "valuesFrom: [{kind: Secret, name: s}], "
		named  = `name: "web.${D}"`
	)
	r := newRenderer(t, Options{})
	for _, c := range []struct{ schema, spec, want string }{
		{closed, `values: {port: x, tags: [a, b], typo: 1, ` + named + `}`, "values/port values/tags/1 values/typo"},
		{closed, `values: {typo: "${N}"}`, "values/typo"},
		{closed, `values: {port: {a: "${N}"}}`, "values/port"},
		{closed, `values: {db: {a: "${N}"}}`, "values/db"},
		{closed, `values: {port: "${N}", host: "ENC[AES256_GCM,data:a]"}`, "unchecked unchecked"},
		{closed, `values: {"${KEY}": 1, db: {"${KEY}": 1}}`, "values/${KEY}? values/db?"},
		{closed, `values: {port: "${N}", typo: 1}`, "values/typo unchecked"},
		{closed, secret + `values: {port: x, db: {a: b}}`, "values/port values/db?"},
		{closed, `valuesFrom: [{kind: ConfigMap, name: known}, {kind: Secret, name: s}]`, "valuesFrom?"},
		{closed, `valuesFrom: [{kind: Secret, name: s}, {kind: ConfigMap, name: known}], values: {name: a}`, "valuesFrom"},
		{closed, `valuesFrom: [{kind: Secret, name: s, targetPath: port}], values: {db: {}}`, "values/db unchecked"},
		{choice, `values: {disk: {type: c, size: "${N}"}}`, "values/disk"},
		{choice, `values: {disk: {type: a, size: "${N}"}}`, "values/disk?"},
		{guard, `values: {mode: "${MODE}", port: x}`, "values/port?"},
		{guard, `values: {mode: shut, port: x}`, "values/port"},

		{`{properties: {port: {type: integer}, extra: ` + far + `}}`, `values: {port: 1}`, ""},
		{`{properties: {port: {type: integer}, extra: ` + far + `}}`, `values: {port: x}`, "values/port"},
		{`{properties: {port: {type: integer}, extra: ` + far + `}}`, `values: {port: x, extra: 1}`, "values/port unchecked"},
		{far, `values: {}`, "unchecked"},
		{`{not: ` + far + `}`, `values: {}`, "unchecked"},
		{`{oneOf: [` + far + `, {$ref: other.json}]}`, `values: {}`, "unchecked"},
		{`{if: ` + far + `, else: {required: [a]}}`, `values: {}`, "unchecked"},
		{`{allOf: [` + far + `], unevaluatedProperties: false}`, `values: {a: 1}`, "unchecked"},
		{`{anyOf: [` + far + `, {type: object}]}`, `values: {}`, ""},
		{`{$schema: "https://example.com/dialect"}`, `values: {}`, "unchecked"},
		{`{$id: "https://example.com/a/top.json", $ref: "own.json", $defs: {own: {$id: "/a/own.json", required: [a]}}}`, `values: {}`, "values"},
		{`{$ref: "urn:example:a"}`, `values: {}`, ""},
	} {
		made := install(t, r, c.spec, cluster{chart: folder("values.schema.json", string(toJSON(t, c.schema)))})
		if got := verdict(made, nil); got != c.want {
			t.Errorf("%s against %s: got %q, want %q: %v", c.spec, c.schema, got, c.want, made.Faults(nil))
		}
	}

	withSubchart := cluster{chart: folder(
		"Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0, dependencies: [{name: db, alias: store, version: 1.0.0, condition: store.enabled}]}",
		"charts/db/Chart.yaml", "{apiVersion: v2, name: db, version: 1.0.0}", "charts/db/values.schema.json", `{"properties": {"port": {"type": "integer"}}}`)}
	for enabled, want := range map[string]string{"true": "values/store/port", `"${ON}"`: "values/store/port?"} {
		if got := verdict(install(t, r, fmt.Sprintf("values: {%s, store: {port: x, enabled: %s}}", named, enabled), withSubchart), nil); got != want {
			t.Errorf("with a subchart whose condition is %s: got %q, want %q", enabled, got, want)
		}
	}
}

func TestAFailureThatIsNewBesideTheSameUnknownsIsCertain(t *testing.T) {
	const (
		variable, secret = `values: {host: "web.${D}"}`, "valuesFrom: [{kind: Secret, name: s}]"
		fails, lookup    = `{{ fail "no" }}`, `{{ $_ := lookup "v1" "Secret" "a" "b" }}`
		asks             = `{{ $_ := .Capabilities.APIVersions.Has "a.example.com/v1" }}`
		needs            = `{{ if not (.Capabilities.APIVersions.Has "a.example.com/v1") }}` + fails + `{{ end }}`
	)
	r := newRenderer(t, Options{})
	at := func(spec, text string) *Installation {
		if strings.HasPrefix(text, `{"`) {
			return install(t, r, spec, cluster{chart: folder("values.schema.json", text)})
		}
		return install(t, r, spec, cluster{chart: folder("templates/a.yaml", text)})
	}
	for name, c := range map[string]struct{ baseSpec, baseText, spec, text, want string }{
		"a variable":               {variable, "", variable, fails, "values unchecked"},
		"a variable that moved":    {variable, "", `values: {a: {b: "x.${D}"}}`, fails, "values unchecked"},
		"a Secret":                 {secret, "", secret, fails, "valuesFrom unchecked"},
		"a new required key":       {secret, "", secret, `{"required": ["a"]}`, "valuesFrom"},
		"a key required before":    {secret, `{"required": ["a"]}`, secret, `{"required": ["a"]}`, "valuesFrom?"},
		"a lookup":                 {"", lookup, "", lookup + fails, "valuesFrom unchecked"},
		"a new lookup":             {"", "", "", lookup + fails, "valuesFrom? unchecked"},
		"a new variable":           {variable, "", `values: {host: "web.${E}"}`, fails, "values? unchecked"},
		"a new Secret":             {variable, "", variable + ", " + secret, fails, "values? unchecked"},
		"a base that failed":       {variable, fails, variable, fails, "values? unchecked"},
		"a new type of a variable": {variable, "", variable, `{"properties": {"host": {"pattern": "^[a-z.]+$"}}}`, "unchecked"},
		"an API that it needs":     {variable, "", variable, needs, "values? unchecked"},
		"an API in passing":        {"", fails, "", asks + fails, "valuesFrom"},
		"a variable elsewhere":     {"", fails, `commonMetadata: {labels: {a: "${A}"}}`, fails, "valuesFrom"},
		"a key that is not there":  {"", fails, variable + ", valuesFrom: [{kind: ConfigMap, name: known, valuesKey: typo}]", "", "valuesFrom"},
	} {
		if got := verdict(at(c.spec, c.text), at(c.baseSpec, c.baseText)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestEveryObjectIsOwnedByItsRelease(t *testing.T) {
	made := install(t, newRenderer(t, Options{}), "targetNamespace: shop", cluster{chart: folder(
		"crds/a.yaml", charttest.CRD("a.example.com", "Kiln", "v1"), "templates/a.yaml", configMap("kept"),
		"templates/b.yaml", "{apiVersion: batch/v1, kind: Job, metadata: {name: once, annotations: {helm.sh/hook: 'pre-install, pre-upgrade'}}}")})
	var got []string
	for _, o := range made.Objects {
		got = append(got, fmt.Sprint(o.Kind, " ", o.Namespace, " ", o.Hook, o.InCRDs, " ", o.Owner, " ", strings.Contains(string(o.Whole()), o.Name)))
	}
	want := []string{
		"CustomResourceDefinition  [] true HelmRelease apps/web true", "ConfigMap shop [] false HelmRelease apps/web true",
		"Job shop [pre-install pre-upgrade] false HelmRelease apps/web true",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
