package policy_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/testing/graphtest"
	"github.com/helmlatch/helmlatch/policy"
)

const patchedChart = `apiVersion: v1
kind: ConfigMap
metadata: {name: web}
data: {a: b}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, annotations: {example.com/role: a}}
spec:
  replicas: 1
  template:
    metadata: {labels: {app: web}}
    spec:
      nodeSelector: {}
      containers: [{name: app, args: [a], resources: {limits: {cpu: 1}}, future: {a: {}}}]
`

// kustomizeAccepts applies a patch as helm-controller does.
func kustomizeAccepts(t *testing.T, p graph.Patch) bool {
	patch := types.Patch{Patch: p.Text}
	if to := p.Target; to != nil {
		patch.Target = &types.Selector{
			ResId:         resid.ResId{Gvk: resid.Gvk{Group: to.Group, Version: to.Version, Kind: to.Kind}, Name: to.Name, Namespace: to.Namespace},
			LabelSelector: to.LabelSelector, AnnotationSelector: to.AnnotationSelector,
		}
	}
	kustomization, err := json.Marshal(types.Kustomization{Resources: []string{"chart.yaml"}, Patches: []types.Patch{patch}})
	fs := filesys.MakeFsInMemory()
	if err != nil || fs.WriteFile("kustomization.yaml", kustomization) != nil ||
		fs.WriteFile("chart.yaml", []byte(patchedChart)) != nil {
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
		"[{op: add, path: /data/c, value: d}]",
		"\n[{op: add, path: /data/c, value: d}]",
		"# a comment\n[{op: add, path: /data/c, value: d}]",
		`[{"op": "add", "path": "\/data\/c", "value": "\ud83d\ude00"}]`,
		`[{"op": "add", "path": "/data/c", "value": "d"},]`,
		`{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "web"}}`,
		"  - op: add\n    path: /data/c\n    value: d\n",
		"- op: add\r\n  path: /data/c\r\n  value: d\r\n---\r\n",
		"\ufeff- {op: add, path: /data/c, value: d}",
		"- {op: copy, path: /data/c}",
		"- {op: copy, from: /data/a, path: /data/c}",
		"- {op: add, path: 1}",
		"- words",
		"- \n",
		"[]", "{}", "# nothing", "---", " \n",
		partial + "---\n" + partial,
		partial + "---\n# nothing\n",
		partial + "---\n- {op: remove, path: /data/a}\n",
		partial + "--- words\n" + partial,
		partial + "list:\n- a\n-\n",
		partial + "data: &d {c: d}\nmore: {<<: *d}\n",
		"{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: ConfigMap, metadata: {name: web}}]}",
		"kind: ConfigMap\nmetadata: [name]\n",
		"",
	} {
		for _, target := range []*graph.PatchTarget{{Kind: "ConfigMap"}, nil} {
			patch := graph.Patch{Text: text, Target: target}
			findings := policy.Check(policy.Input{Graph: graph.New(&graph.Release{Patches: []graph.Patch{patch}})})
			if accepted := kustomizeAccepts(t, patch); accepted != (len(findings) == 0) {
				t.Errorf("%+v: kustomize accepts it: %t; the findings are %+v", patch, accepted, findings)
			}
		}
	}
}

// judgePatch returns the findings of check, and the outcome of admission.
func judgePatch(p graph.Patch) ([]policy.Finding, string) {
	p.Field, p.Target = "/spec/postRenderers/0/kustomize/patches/0/patch", cmp.Or(p.Target, &graph.PatchTarget{})
	web := &graph.Release{Node: graph.Node{ID: graphtest.ID("web")}, Patches: []graph.Patch{p}}
	return policy.Check(policy.Input{Graph: graph.New(web)}), outcome(policy.Admit(policy.Input{Graph: graph.New()}, policy.Change{New: web}))
}

func TestTargetsAreJudgedAsKustomizeWould(t *testing.T) {
	for _, text := range []string{"*", "*-web", "web-*", ".*", "web|api", "(web", "a)(b", "[a-", "w{2,1}", "(?!web)", `web\`, "app: web", "app=web", "a in (b", "!a,b!=c", "a=b c"} {
		for _, target := range []graph.PatchTarget{
			{Group: text}, {Version: text}, {Kind: text}, {Namespace: text}, {Name: text}, {LabelSelector: text}, {AnnotationSelector: text},
		} {
			patch := graph.Patch{Text: "- {op: add, path: /x, value: y}", Target: &target}
			findings, admitted := judgePatch(patch)
			if accepted := kustomizeAccepts(t, patch); accepted != (len(findings) == 0) || accepted == (admitted == "deny:invalid-post-renderer") {
				t.Errorf("%+v: kustomize accepts it: %t; admission gives %q, and check %+v", target, accepted, admitted, findings)
			}
		}
	}
}

func TestAPathThatCannotExistFailsCheckAndWarnsAtAdmission(t *testing.T) {
	const pod = "/spec/template/spec"
	for operations, want := range map[string]string{
		"add /metadata/annotations/example.com/role":           "/metadata/annotations/example.com~1role",
		"remove /metadata/annotations/example.com/role":        "is a string",
		"add /spec/template/metadata/labels/example.com/a":     "is a string",
		"add " + pod + "/nodeSelector/kubernetes.io/os":        "kubernetes.io~1os",
		"add " + pod + "/containers/0/resources/limits/a.io/b": "a.io~1b",
		"add " + pod + "/containers/app/image":                 `no item "app"`,
		"add " + pod + "/containers/-/image":                   `no item "-"`,
		"remove " + pod + "/containers/0/args/-":               `no item "-"`,
		"add " + pod + "/containers[0]/image":                  "containers/0",
		"add /spec/replicas/0":                                 "single value",
		"add spec/template/spec/priority":                      "does not start with /",
		"add spec.replicas":                                    "does not start with /",
		"add /metadata/annotations/example.com~1role":          "",
		"add " + pod + "/containers/0/args/-":                  "",
		"remove " + pod + "/containers/-1/args/0":              "",
		"add " + pod + "/containers/0/future/a/b":              "",
		"add ./spec/replicas":                                  "",
	} {
		op, path, _ := strings.Cut(operations, " ")
		patch := graph.Patch{Text: fmt.Sprintf("- {op: %s, path: %q, value: x}", op, path), Target: &graph.PatchTarget{Kind: "Deployment"}}
		findings, admitted := judgePatch(patch)
		switch accepted := kustomizeAccepts(t, patch); {
		case accepted != (want == ""):
			t.Errorf("%s: kustomize accepts it: %t", operations, accepted)
		case accepted && len(findings) == 0 && admitted == "":
		case accepted || len(findings) != 1 || findings[0].Severity != policy.Error || admitted != "warn:invalid-post-renderer" ||
			!strings.Contains(findings[0].Message+findings[0].Fix, want):
			t.Errorf("%s: admission gives %q, and check %+v; want %q", operations, admitted, findings, want)
		}
	}
}

func TestIgnoredDocumentsOnlyWarn(t *testing.T) {
	for _, rest := range []string{"- {op: remove, path: /absent}", "@ not YAML"} {
		patch := graph.Patch{Text: "- {op: add, path: /x, value: y}\n---\n" + rest, Target: &graph.PatchTarget{Kind: "ConfigMap"}}
		findings, admitted := judgePatch(patch)
		if !kustomizeAccepts(t, patch) || len(findings) != 1 || findings[0].Severity != policy.Warning || admitted != "warn:invalid-post-renderer" {
			t.Errorf("%s: admission gives %q, and check %+v", rest, admitted, findings)
		}
	}
}

func TestAVariableHidesOnlyItsOwnField(t *testing.T) {
	findings, _ := judgePatch(graph.Patch{Text: "- {op: ${OP}}", Target: &graph.PatchTarget{Name: "*", LabelSelector: "app=${APP}"}})
	if len(findings) != 1 || !strings.HasSuffix(findings[0].Field, "/patches/0/target/name") {
		t.Errorf("got %+v", findings)
	}
}
