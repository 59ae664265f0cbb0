package policy_test

import (
	"encoding/json"
	"testing"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/policy"
)

// kustomizeAccepts applies a patch as helm-controller does.
func kustomizeAccepts(t *testing.T, p graph.Patch) bool {
	patch := types.Patch{Patch: p.Text}
	if p.HasTarget {
		patch.Target = &types.Selector{ResId: resid.ResId{Gvk: resid.Gvk{Kind: "ConfigMap"}}}
	}
	kustomization, err := json.Marshal(types.Kustomization{Resources: []string{"chart.yaml"}, Patches: []types.Patch{patch}})
	fs := filesys.MakeFsInMemory()
	if err != nil || fs.WriteFile("kustomization.yaml", kustomization) != nil ||
		fs.WriteFile("chart.yaml", []byte("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\ndata: {a: b}\n")) != nil {
		t.Fatal("the kustomization could not be written")
	}
	_, err = krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(fs, ".")
	return err == nil
}

func TestPatchesAreJudgedAsKustomizeWould(t *testing.T) {
	const partial = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: web\n"
	for _, text := range []string{
		"- op: add\n  path: /data/c\n  value: d\n",
		"\n- op: remove\n  path: /data/a\n",
		"# a comment\n- {op: replace, path: /data/a, value: c}",
		"[\n\t{\"op\": \"add\", \"path\": \"/data/c\", \"value\": \"d\"}\n]",
		"- &op {op: add, path: /data/c, value: d}\n- *op",
		partial + "data: {c: d}\n",
		"---\n" + partial + "data: {c: d}\n",
		partial + "$patch: delete\n",
		"- op: append\n  path: /data/c\n",
		"- path: /data/c\n",
		"- op: remove\n",
		"op: add\npath: /data/c\nvalue: d\n",
		"data: {c: d}\n",
		"apiVersion: v1\nkind: ConfigMap\ndata: {c: d}\n",
		"- op: add\n path: /data/c\n",
		"just words",
		"",
	} {
		for _, hasTarget := range []bool{true, false} {
			patch := graph.Patch{Text: text, HasTarget: hasTarget}
			findings := policy.Check(policy.Input{Graph: graph.New(&graph.Release{Patches: []graph.Patch{patch}})})
			if accepted := kustomizeAccepts(t, patch); accepted != (len(findings) == 0) {
				t.Errorf("%+v: kustomize accepts it: %t; the findings are %+v", patch, accepted, findings)
			}
		}
	}
}
