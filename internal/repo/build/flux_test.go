package build

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	fluxkustomize "github.com/fluxcd/pkg/kustomize"
	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/yaml"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/repo/artifact"
	"github.com/helmlatch/helmlatch/policy"
)

// TestFolderAgreesWithFlux holds the shortcuts taken here (rewritten
// kustomizations, no schema) against kustomize-controller's own build.
func TestFolderAgreesWithFlux(t *testing.T) {
	const seeds = 40
	built := 0
	for seed := range uint64(seeds) {
		r := repository{Rand: rand.New(rand.NewPCG(seed, 0)), t: t, root: t.TempDir()} // Seeded on purpose.
		r.write("part/kustomization.yaml", "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\npatches: ["+addDependency("component")+"]")
		r.folder("apps", 2)
		spec := "path: apps\n" + r.some("targetNamespace: target", "namePrefix: flux-", "components: [../part]", "patches: ["+addDependency("spec")+"]")

		got, problems := ours(t, r.root, spec)
		want, err := theirs(t, r.root, spec)
		if (err != nil) != (len(problems) > 0) {
			t.Errorf("seed %d: Flux says %v, Folder says %v", seed, err, problems)
		} else if diff := cmp.Diff(want, got); err == nil && diff != "" {
			t.Errorf("seed %d (-Flux +Folder):\n%s", seed, diff)
		}
		if err == nil {
			built++
		}
	}
	if built < seeds/2 || built == seeds {
		t.Errorf("%d of %d repositories build: want most, and not all", built, seeds)
	}
}

func addDependency(name string) string {
	return fmt.Sprintf(`{target: {group: helm.toolkit.fluxcd.io, version: v2, kind: HelmRelease, name: ".*1"}, `+
		`patch: '[{"op": "add", "path": "/spec/dependsOn/-", "value": {"name": %q}}]'}`, name)
}

// repository writes random folders of releases.
type repository struct {
	*rand.Rand
	t        *testing.T
	root     string
	releases int
}

func (r *repository) write(name, text string) {
	name = filepath.Join(r.root, name)
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		r.t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		r.t.Fatal(err)
	}
}

func (r *repository) some(lines ...string) (text string) {
	for _, line := range lines {
		if r.IntN(5) == 0 {
			text += line + "\n"
		}
	}
	return text
}

func release(number int, dependency string) string {
	return fmt.Sprintf("---\napiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: r%d, namespace: apps}\n"+
		"spec: {dependsOn: [{name: %s}], values: {a: &a [1, b], c: *a}}\n", number, dependency)
}

func (r *repository) folder(dir string, depth int) {
	var entries []string
	patched := r.releases + 1
	for i := range 1 + r.IntN(2) {
		var text strings.Builder
		for range []int{1, 1, 3, 12}[r.IntN(4)] {
			r.releases++
			text.WriteString(release(r.releases, "base"))
		}
		entries = append(entries, fmt.Sprintf("%d.yaml", i))
		r.write(filepath.Join(dir, entries[i]), text.String())
	}
	for i := range r.IntN(depth + 1) {
		entries = append(entries, fmt.Sprint("sub", i))
		r.folder(filepath.Join(dir, fmt.Sprint("sub", i)), depth-1)
	}
	// Seldom below the top: a base without a kustomization fails the build.
	if r.IntN(4*(3-depth)*(3-depth)) == 0 {
		return
	}
	r.write(filepath.Join(dir, "merge.patch"), release(patched, "merged"))
	r.write(filepath.Join(dir, "kustomization.yaml"), "resources: ["+strings.Join(entries, ", ")+"]\n"+r.some(
		"namespace: moved", "nameSuffix: -x", "commonLabels: {a: b}", "patches: ["+addDependency("patch")+"]",
		"patchesStrategicMerge: [merge.patch]", "patchesJson6902: ["+addDependency("late")+"]",
	))
}

func ours(t *testing.T, root, spec string) (map[string]any, []policy.Finding) {
	t.Helper()
	o := Options{Spec: func(string) graph.Position { return graph.Position{} }}
	if err := yaml.Unmarshal([]byte(spec), &o.Overlay); err != nil {
		t.Fatal(err)
	}
	dir, err := artifact.Open(root, filepath.ToSlash, artifact.Filter{}).Lookup("apps")
	if err != nil {
		t.Fatal(err)
	}
	result, objects := Folder(dir, o), map[string]any{}
	for _, r := range result.Resources {
		objects[r.Namespace+"/"+r.Name] = decode(t, r.Whole())
	}
	return objects, result.Problems
}

func theirs(t *testing.T, root, spec string) (map[string]any, error) {
	t.Helper()
	// Flux's build brings the schema back.
	defer openapi.SuppressBuiltInSchemaUse()
	dir := filepath.Join(root, "apps")
	k := unstructured.Unstructured{Object: map[string]any{"spec": decode(t, []byte(spec))}}
	if _, err := fluxkustomize.NewGenerator(root, k).WriteFile(dir); err != nil {
		return nil, err
	}
	built, err := fluxkustomize.SecureBuild(root, dir, false)
	if err != nil {
		return nil, err
	}
	objects := map[string]any{}
	for _, r := range built.Resources() {
		text, err := json.Marshal(r)
		if err != nil {
			return nil, err
		}
		objects[r.GetNamespace()+"/"+r.GetName()] = decode(t, text)
	}
	return objects, nil
}

func decode(t *testing.T, text []byte) (value any) {
	t.Helper()
	if err := yaml.Unmarshal(text, &value); err != nil {
		t.Fatal(err)
	}
	return value
}
