package flux_test

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/helmlatch/helmlatch/internal/flux"
)

func TestSlipsOfPostRenderers(t *testing.T) {
	within := func(kustomize string) string { return "spec: {postRenderers: [{kustomize: {" + kustomize + "}}]}" }
	for _, c := range []struct{ version, text, want string }{
		{"v2", "spec: {postRenderer: []}", "/spec/postRenderer is not a known field; did you mean postRenderers?"},
		{"v2", "postRenderers: []", "/postRenderers is under the wrong key"},
		{"v2", "spec: {chart: {spec: {postRenderers: []}}}", "/spec/chart/spec/postRenderers is under the wrong key"},
		{"v2", "spec: {values: {postRenderers: [{kustomize: {}}]}}", "unless it is a value of the chart"},
		{"v2", "spec: {postRenderers: [{kustomise: {}}]}", "did you mean kustomize?"},
		{"v2", "spec: {postRenderers: [{kustomize: null, patches: []}]}", "/0/patches is under the wrong key; put it directly under kustomize"},
		{"v2", within("patch: []"), "did you mean patches?"},
		{"v2", within("patches: [{target: {patch: a}}]"), "/target/patch is under the wrong key; put it directly under an entry of patches"},
		{"v2", within("patches: [{kind: Service}]"), "put it directly under target"},
		{"v2", within("patches: [{target: {labelSelectors: a}}]"), "did you mean labelSelector?"},
		{"v2", within("patches: [{path: a.yaml}]"), "takes only patch, target"},
		{"v2", within("images: [{name: a, newtag: b}]"), "did you mean newTag?"},
		{"v2", within("commonLabels: {}"), "is not a field that Flux passes to kustomize"},
		{"v2", within("patchesJson6902: []"), "is not a field of helm.toolkit.fluxcd.io/v2"},
		{"v2beta2", within("patchesJson6902: [], patchesStrategicMerge: []"), ""},
		{"v2", within("ofANewerFlux: []"), ""},
		{"v2", "spec: {postRenderStrategy: nohooks, values: {postRenderers: [], app: {postRenderers: [{kustomize: {}}]}}}", ""},
	} {
		raw, err := yaml.YAMLToJSON(fmt.Appendf(nil, "apiVersion: helm.toolkit.fluxcd.io/%s\nkind: HelmRelease\nmetadata: {name: web}\n%s", c.version, c.text))
		if err != nil {
			t.Fatal(err)
		}
		o, err := flux.Decode(raw, "apps")
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, d := range o.Release().Defects {
			got = append(got, d.Field+" "+d.Cause+"; "+d.Fix)
		}
		if len(got) != min(len(c.want), 1) || !strings.Contains(strings.Join(got, ""), c.want) {
			t.Errorf("%s: got %q, want %q", c.text, got, c.want)
		}
	}
}
