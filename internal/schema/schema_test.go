package schema

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/lib/field"
)

const (
	release    = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: web}\n"
	sound      = "interval: 1h, chartRef: {kind: OCIRepository, name: web}"
	repository = "apiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\nmetadata: {name: web}\n"
)

func withSpec(more string) string { return release + "spec: {" + sound + ", " + more + "}" }

func withMetadata(more string) string {
	return strings.Replace(withSpec(""), "{name: web}", "{"+more+"}", 1)
}

// applied returns an object as a Kustomization applies it.
func applied(t *testing.T, text string) *inventory.Object {
	t.Helper()
	raw, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return &inventory.Object{
		APIVersion: field.At(raw, "/apiVersion").Str, Kind: field.At(raw, "/kind").Str, Name: field.At(raw, "/metadata/name").Str,
		JSON: raw, Owner: graph.Ref{Kind: graph.KindKustomization, ID: graph.ID{Name: "apps"}},
	}
}

// report adds an object to a cluster, and describes its faults, one to a line.
func report(c *inventory.Cluster, o *inventory.Object) string {
	c.Add(o)
	var lines []string
	for _, f := range Faults(c)[len(c.All())-1] {
		lines = append(lines, map[bool]string{true: "warning: "}[f.Advisory]+field.Path(f.Field)+" "+f.Cause+"; "+f.Fix)
	}
	return strings.Join(lines, "\n")
}

// expect wants one fault that starts with some text, or none.
func expect(t *testing.T, input, got, want string) {
	t.Helper()
	if !strings.HasPrefix(got, want) || strings.Contains(got, "\n") || want == "" && got != "" {
		t.Errorf("%s\n got %q\nwant %q", input, got, want)
	}
}

func TestOneSlipIsOneFault(t *testing.T) {
	within := func(kustomize string) string { return withSpec("postRenderers: [{kustomize: {" + kustomize + "}}]") }
	chart := func(text string) string { return release + "spec: {interval: 1h, chart: {" + text + "}}" }
	const source = "chart: a, sourceRef: {kind: HelmRepository, name: a}"
	for _, c := range [][2]string{
		{withSpec("values: {any: [thing, null]}, install: {crds: Skip}"), ""},
		{withSpec("values: null") + "\nstatus: {newer: 1}\nsops: {version: 3.9.0}", ""},
		{withSpec("upgarde: {force: true}"), "spec.upgarde is not a known field; did you mean upgrade?"}, //nolint:misspell // That is the input.
		{strings.Replace(withSpec(""), "interval", "intervall", 1), "spec.intervall is not a known field; did you mean interval?"},
		{strings.Replace(withSpec(""), "chartRef", "chartref", 1), "spec.chartref is not a known field; did you mean chartRef?"},
		{strings.Replace(withSpec(""), "interval: 1h, ", "", 1), "spec.interval is required; add it, such as 10m"},
		{strings.Replace(withSpec(""), "1h", "1d", 1), "spec.interval is not a duration"},
		{withSpec("") + "\ndependsOn: []", "dependsOn is under the wrong key; put it directly under spec"},
		{withSpec("install: {dependsOn: []}"), "spec.install.dependsOn is under the wrong key; put it directly under spec"},
		{withSpec("dependsOn: [{nam: a}]"), "spec.dependsOn[0].nam is not a known field; did you mean name?"},
		{withSpec("dependsOn: null"), "spec.dependsOn is empty, not a list"},
		{withSpec("dependsOn: {name: a}"), "spec.dependsOn is a map, not a list"},
		{withSpec("suspend: 'true'"), "spec.suspend is a string, not a boolean; write it as a boolean, with no quotes"},
		{withSpec("releaseName: 1"), "spec.releaseName is a number, not a string; put it in quotes"},
		{withSpec("releaseName: " + strings.Repeat("é", 53)), ""},
		{withSpec("releaseName: " + strings.Repeat("a", 54)), "spec.releaseName should be at most 53 chars long"},
		{withSpec("releaseName: ''"), "spec.releaseName should be at least 1 chars long"},
		{withSpec("install: {crds: skip}"), "spec.install.crds is not one of Skip, Create, CreateReplace; did you mean Skip?"},
		{withSpec("commonMetadata: {labels: {a.b/c: 1}}"), "spec.commonMetadata.labels[a.b/c] is a number, not a string"},
		{withSpec("chart: {spec: {version: 2.0.0}}"), "spec breaks a rule of its CRD: either chart or chartRef must be set"},
		{withSpec("dependsOn: [{name: a, version: ^1}], dependsOnVersioned: [{name: a, version: ^1}]"), ""},
		{within("patch: []"), "spec.postRenderers[0].kustomize.patch is not a known field; did you mean patches?"},
		{within("patches: [{patch: a, kind: Service}]"), "spec.postRenderers[0].kustomize.patches[0].kind is under the wrong key; put it directly under spec.postRenderers[].kustomize.patches[].target"},
		{within("patches: [{target: {patch: a}}]"), "spec.postRenderers[0].kustomize.patches[0].target.patch is under the wrong key; put it directly under an entry of"},
		{within("patchesJson6902: []"), "spec.postRenderers[0].kustomize.patchesJson6902 is not a known field; remove it: spec.postRenderers[].kustomize takes only images, patches"},
		{strings.Replace(within("patchesJson6902: []"), "/v2", "/v2beta2", 1), ""},
		{chart("spec: {chart: a, sourceRef: {kind: OCIRepository, name: a}}"), "spec.chart.spec.sourceRef.kind is not one of HelmRepository, GitRepository, Bucket; write one of those, or use spec.chart.kind or spec.chartRef.kind"},
		{chart("spec: {" + source + ", timeout: 1m}"), "spec.chart.spec.timeout is under the wrong key; put it directly under spec"},
		{chart("kind: HelmChart, spec: {" + source + ", verify: {matchOIDCIdentity: []}}"), ""},
		{chart("kind: OCIRepository, spec: {url: 'oci://a/b', ref: {tag: v1}}"), ""},
		{chart("kind: OCIRepository, spec: {ref: {tag: v1}}"), "spec.chart.spec.url is required"},
		{"{apiVersion: source.extensions.fluxcd.io/v1beta1, kind: ArtifactGenerator, metadata: {name: a}, spec: {serviceAccountName: a, managedNamespaces: {prune: true}, " +
			"sources: [{alias: a, kind: Bucket, name: a}], artifacts: [{name: a, namespace: a, copy: [{from: '@a/b', to: '@artifact/', optional: true}]}]}}", ""},
		{withMetadata("name: Web"), "metadata.name is not a valid name"},
		{withMetadata("name: web, label: {}"), "metadata.label is not a known field; did you mean labels?"},
		{withMetadata("name: web, a.io/b: c"), "metadata[a.io/b] is under the wrong key; put it under metadata.labels or"},
		{withMetadata("name: web, labels: {a: b c}"), "metadata.labels.a has a value that is not valid"},
		{withMetadata("name: web, labels: {a: 1}"), "warning: metadata.labels.a is a number"},
		{withMetadata("name: web, creationTimestamp: null, labels: null, annotations: {A.io/b: 1}"), ""},
		{withMetadata("name: web, annotations: {a/b/c: d}"), "metadata.annotations[a/b/c] has a key that is not valid"},
		{strings.Replace(withSpec(""), "/v2", "/v1", 1), "apiVersion is not a version that Flux has had of HelmRelease; write apiVersion: helm.toolkit.fluxcd.io/v2"},
		{strings.Replace(repository, "source.", "kustomize.", 1), "apiVersion is not in the API group of GitRepository"},
		{strings.Replace(repository, "GitRepository", "GitRepositry", 1), "kind is not one that source.toolkit.fluxcd.io has; did you mean GitRepository?"},
		{"{apiVersion: notification.toolkit.fluxcd.io/v1beta3, kind: Alert, metadata: {name: a}, spec: {any: 1}}", ""},
	} {
		expect(t, c[0], report(&inventory.Cluster{}, applied(t, c[0])), c[1])
	}
}

func TestWhatIsNotKnownIsNotJudged(t *testing.T) {
	variables := withSpec(`timeout: "${T}", suspend: "${S}", "${KEY}": 1, test: "${TEST}", install: {strategy: {name: "${N}", retryInterval: 1m}}`)
	expect(t, variables, report(&inventory.Cluster{}, applied(t, variables)), "")
	beside := withSpec(`timeout: "${T}", chart: {spec: {chart: a, sourceRef: {kind: Bucket, name: a}}}`)
	expect(t, beside, report(&inventory.Cluster{}, applied(t, beside)), "spec breaks a rule")
	encrypted := withSpec("suspend: null") + "\nsops: {}"
	expect(t, encrypted, report(&inventory.Cluster{}, applied(t, encrypted)), "")

	final := applied(t, withSpec(`timeout: "${T}"`))
	final.Final = true
	expect(t, "never substituted", report(&inventory.Cluster{}, final), "spec.timeout is not a duration")

	for text, want := range map[string]string{
		strings.Replace(release, "web", "'*'", 1) + "spec: {timeout: null, $patch: merge, chart: {spec: {version: 1.0.0}}}": "",
		release + "spec: {chart: {}, chartRef: {}}":   "spec breaks a rule",
		release + "spec: {chart: null, chartRef: {}}": "",
		release + "spec: {value: {}}":                 "spec.value is not a known field",
	} {
		patch := applied(t, text)
		patch.Owner = graph.Ref{}
		expect(t, text, report(&inventory.Cluster{}, patch), want)
	}
}

func TestTheClustersFluxDecides(t *testing.T) {
	inline := release + "spec: {interval: 1h, chart: {kind: HelmChart, spec: {chart: a, sourceRef: {kind: Bucket, name: a}}}}"
	for _, c := range [][3]string{
		{"2.9.0", inline, "spec.chart.kind is under the wrong key"},
		{"2.10.0", inline, ""},
		{"2.10.0", withSpec("newer: 1"), "spec.newer is not"},
		{"2.11.0", withSpec("newer: 1"), "warning: spec.newer is not"},
		{"2.11.0", withSpec("timeout: 1d"), "spec.timeout is not"},
	} {
		expect(t, c[0]+" "+c[1], report(&inventory.Cluster{Flux: inventory.Flux{{Version: c[0]}}}, applied(t, c[1])), c[2])
	}
}

func TestTheManifestsCRDComesFirstAndTheGivenOneNext(t *testing.T) {
	crd := func(fields string) *inventory.Object {
		version := func(name, more, fields string) string {
			return fmt.Sprintf("{name: %s, served: true, %s schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {%s}}}}}}", name, more, fields)
		}
		return applied(t, "{kind: CustomResourceDefinition, metadata: {name: gitrepositories.source.toolkit.fluxcd.io}, spec: {names: {kind: GitRepository}, versions: ["+
			version("v1", "storage: true,", fields)+", "+version("v1beta2", "", "old: {type: string}, mode: {type: string, enum: [a]}")+"]}}")
	}
	beta := strings.Replace(repository, "/v1", "/v1beta2", 1)
	for _, c := range []struct {
		applies    bool
		text, want string
	}{
		{true, repository + "spec: {own: a}", ""},
		{true, repository + "spec: {given: a}", "spec.given is not a known field"},
		{true, beta + "spec: {old: a}", "spec.old is dropped when the object is stored as v1"},
		{true, beta + "spec: {mode: a}", "warning: spec.mode is dropped"},
		{true, strings.Replace(repository, "/v1", "/v1beta1", 1) + "spec: {any: a}", ""},
		{true, strings.Replace(repository, "/v1", "/v2", 1), "apiVersion is not a version that Flux has had"},
		{false, repository + "spec: {given: a}", ""},
		{false, strings.Replace(repository, "/v1", "/v1beta1", 1), "apiVersion is not served by the CRD under crds"},
	} {
		cluster := &inventory.Cluster{CRDs: []*inventory.Object{crd("given: {type: string}")}}
		if c.applies {
			cluster.Add(crd("own: {type: string}"))
		}
		expect(t, c.text, report(cluster, applied(t, c.text)), c.want)
	}
}

func TestEveryBuiltInVersionCompiles(t *testing.T) {
	names, _ := fs.Glob(generated, "crds/*.yaml")
	for _, name := range names {
		text, _ := generated.ReadFile(name)
		crd := applied(t, string(text)).JSON
		kind, d := parseDefinition(crd)
		for version := range d.versions {
			if builtinValidator(schemaKey{field.At(crd, "/spec/group").Str, version, kind, eitherFlux}) == nil {
				t.Errorf("%s %s has no schema", kind, version)
			}
			if schema := d.schema(version); schema != "" && compile(schema) == nil {
				t.Errorf("%s %s is beyond the limits of a CRD among the manifests", kind, version)
			}
		}
	}
}

func TestAnAPIServerWouldAcceptTheExamples(t *testing.T) {
	blocks, separator, judged := regexp.MustCompile("(?ms)^```yaml\n(.*?)^```"), regexp.MustCompile(`(?m)^---.*\n`), 0
	isFlux, actions := regexp.MustCompile(`(?m)^apiVersion: \S+\.toolkit\.fluxcd\.io/`), regexp.MustCompile(`(?m)^\{\{.*\n`)
	for _, top := range []string{"README.md", "docs", "examples"} {
		err := filepath.WalkDir(filepath.Join("..", "..", top), func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			data, err := os.ReadFile(name)
			files := blocks.FindAllStringSubmatch(string(data), -1)
			if filepath.Ext(name) == ".yaml" {
				files = [][]string{{"", string(data)}}
			}
			for _, file := range files {
				for _, text := range separator.Split(actions.ReplaceAllString(file[1], ""), -1) {
					if isFlux.MatchString(text) {
						judged++
						expect(t, name+"\n"+text, report(&inventory.Cluster{}, applied(t, text)), "")
					}
				}
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if judged == 0 {
		t.Error("found no example")
	}
}
