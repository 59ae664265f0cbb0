//go:build flux

package flux_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmlatch/helmlatch/graph"
	charts "github.com/helmlatch/helmlatch/internal/chart"
	repository "github.com/helmlatch/helmlatch/internal/repo"
	"github.com/helmlatch/helmlatch/internal/testing/charttest"
	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

// showcase shows in its objects all that a template can see.
func showcase(group string) charttest.Chart {
	return charttest.New("showcase", "1.2.3",
		"Chart.yaml", `{apiVersion: v2, name: showcase, version: 1.2.3, appVersion: "9", dependencies: [
  {name: part, version: 1.0.0, alias: left, import-values: [{child: exported, parent: imported}]},
  {name: part, version: 1.0.0, alias: right, condition: right.enabled}]}`,
		"values.yaml", "{a: chart, b: chart, c: chart, d: chart, dropped: chart, nested: {kept: chart}, global: {g: chart}, right: {enabled: true}}",
		"files/motd", "hello\n",
		"crds/kiln.yaml", charttest.CRD(group, "Kiln", "v1"),
		"templates/NOTES.txt", "not: [YAML",
		"templates/_name.tpl", `{{ define "name" }}{{ .Release.Name | trunc 50 | trimSuffix "-" }}{{ end }}`,
		"templates/empty.yaml", "# nothing\n---\n",
		"templates/seen.yaml", `apiVersion: v1
kind: ConfigMap
metadata: {name: {{ include "name" . }}, labels: {own: label}}
data:
  values: {{ toJson .Values | quote }}
  release: {{ toJson .Release | quote }}
  chart: {{ print .Chart.Version " " .Chart.AppVersion | quote }}
  file: {{ .Files.Get "files/motd" | quote }}
  kubernetes: {{ .Capabilities.KubeVersion.Version | quote }}
  apis: "{{ range list "policy/v1" "policy/v1beta1" "apps/v1/Deployment" "helm.toolkit.fluxcd.io/v2" "absent.example.com/v1" "`+group+`/v1/Kiln" }}{{ $.Capabilities.APIVersions.Has . }} {{ end }}"
---
apiVersion: `+group+`/v1
kind: Kiln
metadata: {name: {{ include "name" . }}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: {{ include "name" . }}, namespace: {{ .Release.Namespace }}}
spec:
  schedule: "@daily"
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: "a:1"}, {name: b, image: "b:1"}]}}}}
`,
		"templates/hooks.yaml", `{{ range list "pre-install" "test" }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ include "name" $ }}-{{ . }}, annotations: {helm.sh/hook: {{ . }}}}
data: {hook: {{ . }}}
{{ end }}`,
		"charts/part/Chart.yaml", "{apiVersion: v2, name: part, version: 1.0.0}",
		"charts/part/values.yaml", "{exported: {from: part}}",
		"charts/part/templates/part.yaml", `{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ include "name" . }}-{{ .Chart.Name }}}, data: {values: {{ toJson .Values | quote }}}}`,
	)
}

const showcaseSources = `
{apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, metadata: {name: showcase, namespace: NS}, spec: {interval: 1h, url: "OCI/showcase", ref: {tag: 1.2.3}}}
---
{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: charts, namespace: NS}, spec: {interval: 1h, url: "HTTP"}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: values, namespace: NS}, data: {values.yaml: "{a: map, b: map, c: map, big: 10000000, on: yes}", number: "5", list: "{x,y}"}}
---
{apiVersion: v1, kind: Secret, metadata: {name: values, namespace: NS}, stringData: {other.yaml: "{b: secret, c: secret}"}, data: {password: cGFzcw==}}
`

const showcasePatches = `postRenderers: [
  {kustomize: {images: [{name: a, newName: mirror/a, newTag: "2"}], patches: [
    {target: {kind: ConfigMap}, patch: "- {op: add, path: /data/patched, value: first}"},
    {target: {kind: Kiln}, patch: "- {op: add, path: /metadata/annotations/added, value: here}"},
    {target: {kind: CronJob}, patch: "{apiVersion: batch/v1, kind: CronJob, metadata: {name: any}, spec: {jobTemplate: {spec: {template: {spec: {containers: [{name: b, args: [x]}]}}}}}}"},
    {target: {name: .*-right}, patch: "{$patch: delete, apiVersion: v1, kind: ConfigMap, metadata: {name: any}}"}]}},
  {kustomize: {patches: [{target: {labelSelector: own=label}, patch: "- {op: replace, path: /data/patched, value: second}"}]}}]`

func TestChartsRenderAsHelmControllerStoresThem(t *testing.T) {
	flux.WithoutHelmlatch(t)
	r := newRepo(t)
	c, group := showcase(r.Name+".example.com"), r.Name+".example.com"
	server := charttest.Start()
	defer server.Close()
	files := map[string]string{}
	for name, text := range c.Files {
		files[c.Name+"/"+name] = text
	}
	flux.sources.publish(chart{r.Name, c.Name, c.Version}, publication{files, server.Publish(c)})

	const fromIndex = "chart: {spec: {chart: showcase, version: 1.2.3, sourceRef: {kind: HelmRepository, name: charts}}}"
	const fromRegistry = "chartRef: {kind: OCIRepository, name: showcase}"
	specs := map[string]string{
		"defaults": fromIndex,
		"values": fromRegistry + `, values: {c: inline, dropped: null, nested: {added: 1.5}, global: {g: inline}, right: {enabled: false}, left: {own: value}}, valuesFrom: [
  {kind: ConfigMap, name: values}, {kind: Secret, name: values, valuesKey: other.yaml}, {kind: Secret, name: absent, optional: true},
  {kind: Secret, name: values, valuesKey: password, targetPath: nested.password},
  {kind: ConfigMap, name: values, valuesKey: number, targetPath: d}, {kind: ConfigMap, name: values, valuesKey: list, targetPath: list}]`,
		"named":    fromIndex + ", releaseName: another, commonMetadata: {labels: {own: common, team: a}, annotations: {note: b}}",
		"patched":  fromRegistry + ", " + showcasePatches,
		"separate": fromIndex + ", postRenderStrategy: separate, " + showcasePatches,
		"nohooks":  fromIndex + ", postRenderStrategy: nohooks, commonMetadata: {labels: {team: a}}, " + showcasePatches,

		"a-name-that-is-too-long-with-its-target-namespace": fromIndex + ", targetNamespace: NS",
	}
	text := showcaseSources
	for name, spec := range specs {
		text += fmt.Sprintf("---\n{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: %s, namespace: NS},\n  spec: {interval: 1h, install: {disableWait: true}, %s}}\n", name, spec)
	}
	text = strings.NewReplacer("NS", r.Name, "OCI/", server.OCI+"/", "HTTP", server.URL).Replace(text)
	testenv.Must(t, testenv.Apply(t.Context(), flux.Admin, text))

	version, err := discovery.NewDiscoveryClientForConfigOrDie(flux.ConfigAs("system:admin")).ServerVersion()
	testenv.Must(t, err)
	renderer, err := charts.New(charts.Options{KubeVersion: version.GitVersion})
	testenv.Must(t, err)
	defer renderer.Close()
	clusters, err := repository.Load(t.Context(), []string{"-"}, repository.Options{Stdin: strings.NewReader(text), Charts: renderer})
	testenv.Must(t, err)

	for name := range specs {
		id := graph.ID{Namespace: r.Name, Name: name}
		made := clusters[0].Installations[id]
		if made == nil || len(made.Faults(nil)) > 0 || len(clusters[0].Problems) > 0 {
			t.Fatalf("%s: %+v, with the problems %v", name, made, clusters[0].Problems)
		}
		var manifest, hooks, crds []string
		for _, o := range clusters[0].Inventory.All() {
			switch {
			case o.Owner != graph.Ref{Kind: graph.KindRelease, ID: id}:
			case o.InCRDs:
				crds = append(crds, o.Name)
			case o.Hook != nil:
				hooks = append(hooks, string(o.Whole()))
			default:
				manifest = append(manifest, string(o.Whole()))
			}
		}
		storedManifest, storedHooks := r.storedRelease(r.awaitReady(name, c.Version).Status.History.Latest().Name)
		if diff := cmp.Diff(byName(t, storedManifest), byName(t, manifest)); diff != "" {
			t.Errorf("the manifest of %s (-Flux +helmlatch):\n%s", name, diff)
		}
		if diff := cmp.Diff(byName(t, storedHooks), byName(t, hooks)); diff != "" || len(hooks) != 2 {
			t.Errorf("the %d hooks of %s (-Flux +helmlatch):\n%s", len(hooks), name, diff)
		}
		if !slices.Equal(crds, []string{"kilns." + group}) {
			t.Errorf("%s has the CRDs %v", name, crds)
		}
	}
	installed := &unstructured.Unstructured{}
	installed.SetGroupVersionKind(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"))
	testenv.Must(t, flux.Admin.Get(t.Context(), client.ObjectKey{Name: "kilns." + group}, installed))
}

// storedRelease returns the manifest and the hooks of a Helm release's first revision.
func (r repo) storedRelease(name string) (manifest, hooks []string) {
	r.T.Helper()
	var secret corev1.Secret
	testenv.Must(r.T, flux.Admin.Get(r.T.Context(), r.Key("sh.helm.release.v1."+name+".v1"), &secret))
	unzipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(secret.Data["release"])))
	testenv.Must(r.T, err)
	var stored struct {
		Manifest string
		Hooks    []struct{ Manifest string }
	}
	testenv.Must(r.T, json.NewDecoder(unzipped).Decode(&stored))
	for _, hook := range stored.Hooks {
		hooks = append(hooks, hook.Manifest)
	}
	return []string{stored.Manifest}, hooks
}

func byName(t *testing.T, documents []string) map[string]*unstructured.Unstructured {
	t.Helper()
	objects, err := testenv.Objects("---\n" + strings.Join(documents, "\n---\n"))
	testenv.Must(t, err)
	named := map[string]*unstructured.Unstructured{}
	for _, o := range objects {
		named[o.GetKind()+"/"+o.GetName()] = o
	}
	return named
}
