package flux_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/lib/field"
)

func decode(t *testing.T, kind graph.Kind, text string) *flux.Object {
	t.Helper()
	raw, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	o, err := flux.DecodeKind(kind, raw, "apps")
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func withSpec(t *testing.T, spec string) *graph.Release {
	return decode(t, graph.KindRelease, "metadata: {name: web}\nspec: {"+spec+"}").Release()
}

func withAnnotation(t *testing.T, text string) *graph.Release {
	t.Helper()
	quoted, _ := json.Marshal(text)
	o, err := flux.DecodeKind(graph.KindRelease, fmt.Appendf(nil, `{"metadata":{"name":"web","annotations":{%q:%s}}}`, flux.DependsOnAnnotation, quoted), "apps")
	if err != nil {
		t.Fatal(err)
	}
	return o.Release()
}

// summary lists a release's dependencies, then its defects.
func summary(r *graph.Release) string {
	var parts []string
	for _, d := range r.Dependencies {
		if parts = append(parts, d.ID.String()); d.Range != nil {
			parts[len(parts)-1] += " " + d.Range.String()
		}
	}
	for _, d := range r.Defects {
		parts = append(parts, "! "+strings.TrimPrefix(field.Path(d.Field), "metadata.annotations[helmlatch.io/depends-on]")+" "+d.Cause)
	}
	return strings.Join(parts, "; ")
}

func TestDeclaredVersions(t *testing.T) {
	describe := func(d graph.Declared) string {
		if d.Exact() != nil {
			return "exactly " + d.Exact().String()
		}
		if d.Known() {
			return "within " + d.String()
		}
		return "unknown"
	}
	chart := map[string]string{
		"version: 1.2.3, sourceRef: {kind: HelmRepository}":  "exactly 1.2.3",
		"version: v1.2.3, sourceRef: {kind: HelmRepository}": "exactly 1.2.3",
		"version: '1.2', sourceRef: {kind: HelmRepository}":  "within 1.2",
		"version: '>=1', sourceRef: {kind: HelmRepository}":  "within >=1",
		"sourceRef: {kind: HelmRepository}":                  "within *",
		"version: '${V}', sourceRef: {kind: HelmRepository}": "unknown",
		"version: 1.2.3, sourceRef: {kind: GitRepository}":   "unknown",
		"version: 1.2.3, sourceRef: {kind: Bucket}":          "unknown",
	}
	oci := map[string]string{
		"ref: {tag: 1.2.3_b.7}":                               "exactly 1.2.3+b.7",
		"ref: {tag: latest}":                                  "unknown",
		"ref: {}":                                             "unknown",
		"ref: {semver: ^1, tag: 2.0.0}":                       "within ^1",
		"ref: {digest: 'sha256:0'}":                           "unknown",
		"ref: {digest: 'sha256:0', semver: ^1}":               "unknown",
		"ref: {digest: 'sha256:0', semver: ^1, tag: '2.0.0'}": "exactly 2.0.0",
	}
	for kind, cases := range map[graph.Kind]map[string]string{graph.KindHelmChart: chart, graph.KindOCIRepository: oci} {
		for spec, want := range cases {
			source := decode(t, kind, "metadata: {name: chart}\nspec: {"+spec+"}").Node
			byRef, inline := withSpec(t, fmt.Sprintf("chartRef: {kind: %s, name: chart}", kind)), withSpec(t, "chart: {spec: {"+spec+"}}")
			if kind == graph.KindOCIRepository {
				inline = withSpec(t, "chart: {kind: OCIRepository, spec: {"+spec+"}}")
			}
			for _, r := range []*graph.Release{byRef, inline} {
				if got := describe(graph.New(source).Version(r)); got != want {
					t.Errorf("%s {%s} is %s, want %s", kind, spec, got, want)
				}
			}
		}
	}
	if r := withSpec(t, "chartRef: {kind: ExternalArtifact, name: chart}"); graph.New().Version(r).Known() {
		t.Error("an ExternalArtifact declares a version")
	}
}

func TestOnlyADeployedNewestRevisionIsTheDeployedVersion(t *testing.T) {
	for history, want := range map[string]string{
		"": "", "{status: deployed, chartVersion: 1.0.0+abc}": "1.0.0+abc",
		"{status: failed, chartVersion: 2.0.0}, {status: deployed, chartVersion: 1.0.0}": "",
	} {
		if got := decode(t, graph.KindRelease, "metadata: {name: web}\nstatus: {history: ["+history+"]}").Release().Deployed; got != want {
			t.Errorf("[%s] gives %q, want %q", history, got, want)
		}
	}
}

func TestDependenciesInTheSpec(t *testing.T) {
	for spec, want := range map[string]string{
		"dependsOn: [{name: db}, {name: dns, namespace: core}]":                      "apps/db; core/dns",
		"dependsOn: [{name: db, version: '>=2'}]":                                    "apps/db >=2",
		"dependsOnVersioned: [{name: db, namespace: data, version: '>=2'}]":          "data/db >=2",
		`dependsOn: [{name: db, readyExpr: "// helmlatch: needs apps/db 1\nfoo"}]`:   "",
		"dependsOn: [{kind: Kustomization, name: db}, {kind: HelmRelease, name: a}]": "apps/a",
		"dependsOn: [db]":                        "! spec.dependsOn[0] is a string, but each entry must be a map with a name",
		"dependsOn: {name: db}":                  "! spec.dependsOn is a map, not a list",
		"dependsOn: [{name: db, version: 1.10}]": "apps/db; ! spec.dependsOn[0].version is a number, not a string",
	} {
		if got := summary(withSpec(t, spec)); got != want {
			t.Errorf("{%s}:\n got %q\nwant %q", spec, got, want)
		}
	}
}

func TestSlipsOutsideTheSpecOfARelease(t *testing.T) {
	const annotation = "helmlatch.io/depends-on: '[]'"
	for text, want := range map[string]string{
		"metadata: {name: web, " + annotation + "}":                        "! metadata[helmlatch.io/depends-on] is under the wrong key",
		"metadata: {name: web, labels: {" + annotation + "}}":              "! metadata.labels[helmlatch.io/depends-on] is under the wrong key",
		"metadata: {name: web}\nannotations: {" + annotation + "}":         "! annotations[helmlatch.io/depends-on] is under the wrong key",
		"metadata: {name: web}\nspec: {annotations: {" + annotation + "}}": "! spec.annotations[helmlatch.io/depends-on] is under the wrong key",
	} {
		if got := summary(decode(t, graph.KindRelease, text).Release()); !strings.HasPrefix(got, want) {
			t.Errorf("%q:\n got %q\nwant %q", text, got, want)
		}
	}
}

func TestSlipsUnderValues(t *testing.T) {
	for spec, want := range map[string]string{
		"values: {dependsOn: [{name: db}]}":                                    "! spec.values.dependsOn is under the wrong key, so it orders nothing",
		"values: {postRenderers: [{kustomize: {}}]}":                           "! spec.values.postRenderers is under the wrong key, so it patches nothing",
		"values: {valuesFrom: [{kind: Secret, name: a}]}":                      "! spec.values.valuesFrom is under the wrong key, so it loads nothing",
		"values: {valuesFrom: [{secretKeyRef: {name: a}}]}":                    "",
		"values: {valuesFrom: [{kind: Secret, name: a}]}, valuesFrom: []":      "",
		"values: {postRenderers: [], app: {postRenderers: [{kustomize: {}}]}}": "",
	} {
		if got := summary(withSpec(t, spec)); got != want {
			t.Errorf("{%s}:\n got %q\nwant %q", spec, got, want)
		}
	}
}

func TestAResourceSetsFieldInAnotherCaseIsRefused(t *testing.T) {
	for spec, want := range map[string]string{
		`"Steps":[{}]`:                  "spec.Steps: is not a known field; did you mean steps?",
		`"steps":[{},{"Resources":[]}]`: "spec.steps[1].Resources: is not a known field; did you mean resources?",
		`"steps":[{"newer":1}]`:         "<nil>",
	} {
		if _, err := flux.DecodeKind(flux.KindResourceSet, []byte(`{"metadata":{"name":"a"},"spec":{`+spec+`}}`), "apps"); fmt.Sprint(err) != want {
			t.Errorf("{%s}: got %v, want %s", spec, err, want)
		}
	}
}

var annotations = map[string]string{
	"":                              "",
	"# nothing yet\n":               "",
	"- name: db\n  version: 1.10\n": "apps/db 1.10",
	"- name: db\r\n  namespace: data\r\n  version: '>=1  <2'\r\n": "data/db >=1 <2",
	`[{"name": "db", "version": "^1"}]`:                           "apps/db ^1",
	"- {name: db, version: &v 1.x}\n- {name: api, version: *v}":   "apps/db 1.x; apps/api 1.x",
	"- name: db\n  version: >=1.0.0\n":                            "!  is not valid YAML",
	"- name: db\n  version: != 1.2.3\n":                           "! [0].version is not a plain string",
	"- name: db\n":                                                "apps/db; ! [0].version is missing or empty",
	"- {name: db, version: '!=2.2-0'}":                            `apps/db; ! [0].version is "!=2.2-0", which is not a version range`,
	"- {name: db, version: '${V}'}":                               `apps/db; ! [0].version is "${V}", which holds an unresolved variable`,
	"- {name: data/db, version: 1.x}":                             `! [0].name is "data/db", but a name cannot hold a namespace`,
	"- {name: \"db'] || true\", version: 1.x}":                    `! [0].name is "db'] || true", which no object can be named`,
	"- name: db\n  version: 1.x\n  name: api\n":                   "! [0].name is given twice",
	"name: db\nversion: 1.x\n":                                    "!  is not a list",
	"- {name: db, version: 1.x}\n---\n- {name: api}":              "!  is not valid YAML: something follows the list",
	"- &a [*a]": "! [0] is not a map",
}

func TestTheAnnotation(t *testing.T) {
	for text, want := range annotations {
		if got := summary(withAnnotation(t, text)); got != want && (!strings.Contains(want, "!") || !strings.HasPrefix(got, want)) {
			t.Errorf("%q:\n got %q\nwant %q", text, got, want)
		}
	}
}

// FuzzAnnotation checks that no entry is dropped in silence.
func FuzzAnnotation(f *testing.F) {
	for text := range annotations {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		r := withAnnotation(t, text)
		for _, d := range r.Dependencies {
			if d.Range == nil && len(r.Defects) == 0 || strings.ContainsAny(d.ID.String(), "'\"\\\n ") {
				t.Fatalf("%q gives %s", text, summary(r))
			}
		}
	})
}

func TestNothingKeptHoldsValues(t *testing.T) {
	o := decode(t, graph.KindRelease, `
metadata:
  name: web
  annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"values":"hunter2"}', team: a}
spec: {values: {password: hunter2}, suspend: true}
status: {conditions: [{type: Ready, message: hunter2}]}`)
	if kept := fmt.Sprintf("%+v %+v %s", o, o.Node, o.Release().Manifest); strings.Contains(kept, "hunter2") || !strings.Contains(kept, `"team":"a"`) {
		t.Errorf("kept %s", kept)
	}
}

func TestOtherKinds(t *testing.T) {
	for head, read := range map[string]bool{
		`"apiVersion":"helm.toolkit.fluxcd.io/v2beta1","kind":"HelmRelease"`:    true,
		`"apiVersion":"v1","kind":"Namespace"`:                                  true,
		`"apiVersion":"helm.cattle.io/v1","kind":"HelmChart"`:                   false,
		`"apiVersion":"kustomize.config.k8s.io/v1beta1","kind":"Kustomization"`: false,
	} {
		if _, err := flux.Decode([]byte(`{`+head+`,"metadata":{"name":"a"}}`), "apps"); errors.Is(err, flux.ErrOtherKind) == read {
			t.Errorf("{%s}: %v", head, err)
		}
	}
}
