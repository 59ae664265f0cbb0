package postrender

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"sigs.k8s.io/yaml"
)

const manifest = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {app: web}}
spec:
  replicas: 1
  strategy: null
  template:
    spec:
      containers: [{name: web, image: "example.com/web:1.0"}]
---
apiVersion: v1
kind: Service
metadata: {name: web}
`

func renderers(t *testing.T, kustomizes ...string) (list []helmv2.PostRenderer) {
	t.Helper()
	for _, text := range kustomizes {
		k := &helmv2.Kustomize{}
		if err := yaml.UnmarshalStrict([]byte(text), k); err != nil {
			t.Fatal(err)
		}
		list = append(list, helmv2.PostRenderer{Kustomize: k})
	}
	return list
}

func replicas(target string, n int) string {
	return fmt.Sprintf(`{target: %s, patch: '- {op: replace, path: /spec/replicas, value: %d}'}`, target, n)
}

func TestOutcomes(t *testing.T) {
	const deployment = "apiVersion: apps/v1, kind: Deployment"
	for name, c := range map[string]struct {
		renderers   []string
		want, shows string
	}{
		"operations":          {[]string{"patches: [" + replicas("{kind: Deployment}", 3) + "]"}, "changed", "replicas: 3"},
		"a misspelt target":   {[]string{"patches: [" + replicas("{name: wbe}", 3) + "]"}, "unmatched", "replicas: 1"},
		"the same value":      {[]string{"patches: [" + replicas("{labelSelector: app=web}", 1) + "]"}, "unchanged", "replicas: 1"},
		"a merge of the same": {[]string{"patches: [{patch: '{" + deployment + ", metadata: {name: web}, spec: {replicas: 1}}'}]"}, "unchanged", "replicas: 1"},
		"an empty map":        {[]string{"patches: [{target: {kind: Service}, patch: '- {op: add, path: /spec, value: {}}'}]"}, "changed", "spec: {}"},
		"a merge for nothing": {[]string{"patches: [{patch: '{" + deployment + ", metadata: {name: wbe}, spec: {replicas: 2}}'}]"}, "failed", ""},
		"a deletion":          {[]string{"patches: [{patch: '{$patch: delete, " + deployment + ", metadata: {name: web}}'}, " + replicas("{kind: Deployment}", 3) + "]"}, "changed unmatched", "kind: Service"},
		"an absent path":      {[]string{"patches: [{target: {kind: Service}, patch: '- {op: remove, path: /spec/x}'}]\nimages: [{name: x}]"}, "failed", ""},
		"an image":            {[]string{`images: [{name: example.com/web, newTag: "2.0"}]`}, "changed", "example.com/web:2.0"},
		"the same tag":        {[]string{`images: [{name: example.com/web, newTag: "1.0"}]`}, "unchanged", "example.com/web:1.0"},
		"another image":       {[]string{`images: [{name: web, newTag: "2.0"}]`}, "unmatched", "example.com/web:1.0"},
		"no image name":       {[]string{`images: [{name: "web(", newTag: "2.0"}]`}, "failed", ""},
		"one after another": {[]string{`images: [{name: example.com/web, newName: mirror/web}]`, `images: [{name: example.com/web, newTag: "2"}, {name: mirror/web, newTag: "3"}]`},
			"changed unmatched changed", "mirror/web:3"},
	} {
		t.Run(name, func(t *testing.T) {
			out, applied, err := Apply([]byte(manifest), renderers(t, c.renderers...))
			var outcomes []string
			for _, outcome := range applied {
				outcomes = append(outcomes, map[Outcome]string{Unmatched: "unmatched", Unchanged: "unchanged", Changed: "changed", Failed: "failed"}[outcome])
			}
			if got := strings.Join(outcomes, " "); got != c.want || (err != nil) != slices.Contains(applied, Failed) || !strings.Contains(string(out), c.shows) {
				t.Errorf("got %q, want %q and %q; error %v\n%s", got, c.want, c.shows, err, out)
			}
		})
	}
}
