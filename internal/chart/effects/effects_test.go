package effects_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/yaml"

	"github.com/helmlatch/helmlatch/internal/chart/effects"
	"github.com/helmlatch/helmlatch/internal/chart/postrender"
	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

const chart = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {app: web}}
spec:
  replicas: 1
  template:
    spec:
      tolerations: [{key: a}]
      containers:
        - {name: app, image: "web:1", args: [a, b], env: [{name: A, value: "1"}], resources: {limits: {cpu: 1}}}
        - {name: proxy, image: "proxy:1"}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{port: 80}]}
---
apiVersion: v1
kind: Secret
metadata: {name: web}
stringData: {password: hunter2}
`

const pod = "/spec/template/spec"

func operations(kind string, ops ...string) string {
	return fmt.Sprintf("{target: {kind: %s}, patch: %q}", kind, "- {"+strings.Join(ops, "}\n- {")+"}")
}

func deployment(ops ...string) string { return operations("Deployment", ops...) }

func partial(spec string) string {
	return fmt.Sprintf("{patch: %q}", "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: "+spec+"}")
}

func containers(list string) string {
	return partial("{template: {spec: {containers: [" + list + "]}}}")
}

func patches(list ...string) string {
	return "postRenderers: [{kustomize: {patches: [" + strings.Join(list, ", ") + "]}}]"
}

func images(list string) string { return "postRenderers: [{kustomize: {images: [" + list + "]}}]" }

func specOf(t *testing.T, text string) *helmv2.HelmReleaseSpec {
	t.Helper()
	spec := &helmv2.HelmReleaseSpec{}
	testenv.Must(t, yaml.UnmarshalStrict([]byte(text), spec))
	return spec
}

func rendered(t *testing.T, manifest, spec string) string {
	t.Helper()
	out, _, err := postrender.Apply([]byte(manifest), specOf(t, spec).PostRenderers)
	testenv.Must(t, err)
	return string(out)
}

func check(t *testing.T, spec, manifest, hooks string) *effects.Result {
	t.Helper()
	result, err := effects.Check(specOf(t, spec), manifest, hooks)
	testenv.Must(t, err)
	return result
}

// want takes "" for no finding, or else the verdict that all must have and a part of their text.
func want(t *testing.T, when string, findings []effects.Finding, verdict effects.Verdict, text string) {
	t.Helper()
	got := fmt.Sprint(findings)
	if (text == "") != (len(findings) == 0) || !strings.Contains(got, text) || strings.Contains(got, "hunter") ||
		slices.ContainsFunc(findings, func(f effects.Finding) bool { return f.Verdict != verdict }) {
		t.Errorf("%s: got %s, want verdict %d with %q", when, got, verdict, text)
	}
}

// cluster serves the objects of a manifest, each of one kind after a JSON patch.
func cluster(t *testing.T, manifest, kind, edit string) func(resid.ResId) ([]byte, error) {
	return func(id resid.ResId) ([]byte, error) {
		for document := range strings.SplitSeq(manifest, "---\n") {
			if !strings.Contains(document, "\nkind: "+id.Kind+"\n") {
				continue
			}
			text, err := yaml.YAMLToJSON([]byte(document))
			if testenv.Must(t, err); id.Kind != kind {
				return text, nil
			}
			ops, err := yaml.YAMLToJSON([]byte("[" + edit + "]"))
			testenv.Must(t, err)
			patch, err := jsonpatch.DecodePatch(ops)
			testenv.Must(t, err)
			text, err = patch.Apply(text)
			testenv.Must(t, err)
			return text, nil
		}
		return nil, nil
	}
}

// Each is held to what kustomize makes of it, which must pass, and to the chart's own output, which must not.
func TestAppliedAndNotApplied(t *testing.T) {
	for name, c := range map[string]struct{ spec, lacking, undecided string }{
		"replace":         {spec: patches(deployment("op: replace, path: /spec/replicas, value: 3")), lacking: "patches[0]: spec.replicas of Deployment web should be 3, and the manifest has 1"},
		"new annotation":  {spec: patches(deployment("op: add, path: /metadata/annotations/a.io~1b, value: c")), lacking: `metadata.annotations[a.io/b] of Deployment web should be "c", and the manifest has none`},
		"empty map":       {spec: patches(deployment("op: add, path: " + pod + "/securityContext, value: {}")), lacking: "should be {}"},
		"append":          {spec: patches(deployment("op: add, path: " + pod + "/containers/0/args/-, value: c")), lacking: `containers[name=app].args[2] of Deployment web should be "c"`},
		"insert":          {spec: patches(deployment("op: add, path: " + pod + "/containers/0, value: {name: first, image: a}")), lacking: "containers[name=first]"},
		"append a twin":   {spec: patches(deployment("op: add, path: " + pod + `/containers/0/env/-, value: {name: A, value: "2"}`)), lacking: `env[name=A].value of Deployment web should be "2"`},
		"last item":       {spec: patches(deployment("op: replace, path: " + pod + "/containers/-1/image, value: b")), lacking: "containers[name=proxy].image"},
		"replace a list":  {spec: patches(deployment("op: replace, path: " + pod + "/containers/0/args, value: [b, a]")), lacking: "args[0]"},
		"replace an item": {spec: patches(deployment("op: replace, path: " + pod + "/containers/0/env/0, value: {name: B}")), lacking: "env[name=B]"},
		"remove":          {spec: patches(deployment("op: remove, path: /spec/replicas")), lacking: "should be absent, and the manifest has 1"},
		"remove a label":  {spec: patches(deployment("op: remove, path: /metadata/labels/app")), lacking: "metadata.labels.app"},
		"move":            {spec: patches(deployment("op: move, from: /spec/replicas, path: /spec/minReadySeconds")), lacking: "spec.minReadySeconds"},
		"copy":            {spec: patches(deployment("op: copy, from: /spec/replicas, path: /spec/minReadySeconds")), lacking: "spec.minReadySeconds"},
		"test first":      {spec: patches(deployment("op: test, path: /spec/replicas, value: 1", "op: replace, path: /spec/replicas, value: 2")), lacking: "should be 2"},
		"rename": {spec: patches(`{target: {kind: Service, name: web}, patch: "- {op: replace, path: /metadata/name, value: front}"}`,
			`{target: {kind: Service, name: web}, patch: "- {op: add, path: /spec/type, value: NodePort}"}`), lacking: `should be "front"`},
		"a later patch wins": {spec: patches(partial("{replicas: 2}"), deployment("op: replace, path: /spec/replicas, value: 3")), lacking: "patches[1]: spec.replicas of Deployment web should be 3"},
		"a later patch undoes": {spec: patches(deployment("op: add, path: /spec/strategy, value: {}", "op: add, path: /spec/strategy/type, value: Recreate"),
			deployment("op: remove, path: /spec/strategy"))},
		"append, then merge": {spec: patches(deployment("op: add, path: "+pod+"/containers/-, value: {name: log, image: a}"), containers("{name: log, image: b}")),
			lacking: "containers[name=log]"},
		"merge":               {spec: patches(containers(`{name: proxy, env: [{name: B, value: "2"}]}`)), lacking: "containers[name=proxy].env"},
		"merge by port":       {spec: patches(`{patch: "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 81}]}}"}`), lacking: `should be {"port":81}`},
		"merge with null":     {spec: patches(partial("{replicas: null}")), lacking: "should be absent"},
		"delete an item":      {spec: patches(containers("{name: proxy, $patch: delete}")), lacking: "containers[name=proxy] of Deployment web should be absent, and the manifest has a map"},
		"delete a last item":  {spec: patches(containers("{name: app, env: [{name: A, $patch: delete}]}")), lacking: "env[name=A]"},
		"merge by target":     {spec: patches(`{target: {labelSelector: app=web}, patch: "{kind: Any, metadata: {name: any, labels: {tier: a}}}"}`), lacking: "metadata.labels.tier"},
		"a Secret":            {spec: patches(operations("Secret", "op: add, path: /metadata/labels, value: {a: hunter3}")), lacking: "should be the patch's value"},
		"a tag":               {spec: images(`{name: web, newTag: "2"}`), lacking: `images[0]: spec.template.spec.containers[name=app].image of Deployment web should be "web:2", and the manifest has "web:1"`},
		"a new name":          {spec: images(`{name: web, newName: mirror.example/web, newTag: "2"}`), lacking: "mirror.example/web:2"},
		"the name of another": {spec: images(`{name: web, newName: proxy, newTag: "2"}`), lacking: "proxy:2"},

		"delete an object": {spec: patches(`{patch: "{$patch: delete, apiVersion: v1, kind: Service, metadata: {name: web}}"}`),
			lacking: "should delete Service web", undecided: "deletes an object that is not in the manifest"},
		"names in a chain": {spec: images("{name: web, newName: a}, {name: a, newName: b}"), lacking: `"b:1"`, undecided: "images[1] may have changed"},
		"its own selector": {spec: patches(`{target: {labelSelector: app=web}, patch: "- {op: replace, path: /metadata/labels/app, value: b}"}`),
			lacking: "metadata.labels.app", undecided: "may have changed or deleted what it matched"},
	} {
		t.Run(name, func(t *testing.T) {
			manifest := rendered(t, chart, c.spec)
			applied := check(t, c.spec, manifest, "")
			want(t, "applied", applied.Findings, effects.Undecided, c.undecided)
			want(t, "live", applied.Live(cluster(t, manifest, "", "")), effects.Overridden, "")
			want(t, "not applied", check(t, c.spec, chart, "").Findings, effects.Lacking, c.lacking)
		})
	}
}

func TestWhatTheManifestCannotTellIsUndecided(t *testing.T) {
	for cause, spec := range map[string]string{
		"removes an item by its index": patches(deployment("op: remove, path: " + pod + "/containers/0/args/0")),
		"patches[1] moves the items":   patches(deployment("op: add, path: "+pod+"/containers/0/tty, value: true"), containers("{name: log, image: a}")),
		"patches[0] moves the items":   patches(deployment("op: add, path: "+pod+"/containers/1/tty, value: true", "op: add, path: "+pod+"/containers/0, value: {name: a}")),
		"goes on to change an item":    patches(deployment("op: add, path: "+pod+"/tolerations/-, value: {key: b}", "op: replace, path: "+pod+"/tolerations/1/key, value: c")),
		"changes what its target selects by": patches(`{target: {labelSelector: app=web}, patch: "- {op: add, path: /spec/paused, value: true}"}`,
			operations("Service", "op: add, path: /metadata/labels, value: {app: web}")),
		"matches no image, but": images("{name: proxy, newName: c}, {name: web, newName: proxy}"),
	} {
		want(t, cause, check(t, spec, rendered(t, chart, spec), "").Findings, effects.Undecided, cause)
	}
}

func TestAnEntryThatMatchesNothing(t *testing.T) {
	const job = "apiVersion: batch/v1\nkind: Job\nmetadata: {name: migrate}\nspec: {}\n"
	forJob := patches(operations("Job", "op: add, path: /spec/backoffLimit, value: 1"))
	want(t, "a target", check(t, forJob, chart, "").Findings, effects.Unmatched, `patches[0] matches no object: none has {"kind":"Job"}`)
	want(t, "an image", check(t, images("{name: wbe, newName: a}"), chart, "").Findings, effects.Unmatched, "none has the name wbe")
	want(t, "a hook", check(t, forJob, chart, rendered(t, job, forJob)).Findings, effects.Unmatched, "")
	want(t, "a hook that lacks it", check(t, forJob, chart, job).Findings, effects.Lacking, "Job migrate")
	want(t, "hooks are left out", check(t, forJob+"\npostRenderStrategy: nohooks", chart, job).Findings, effects.Unmatched, `"kind":"Job"`)
}

func TestAnEarlierFormOfAnImageEntry(t *testing.T) {
	manifest := rendered(t, chart, images(`{name: web, newName: a, newTag: "2"}`))
	want(t, "a new tag", check(t, images(`{name: web, newName: a, newTag: "3"}`), manifest, "").Findings, effects.Lacking, `should be "a:3", and the manifest has "a:2"`)
}

func TestWhatFluxAddsAfterwardsIsNoDifference(t *testing.T) {
	spec := patches(deployment("op: replace, path: /metadata/labels, value: {team: a}")) + "\ncommonMetadata: {labels: {team: b}}"
	manifest := strings.Replace(chart, "{app: web}", "{team: b, helm.toolkit.fluxcd.io/name: web}", 1)
	want(t, "labels", check(t, spec, manifest, "").Findings, effects.Lacking, "")
}

func TestLiveObjects(t *testing.T) {
	replicas := patches(partial("{replicas: 3}"))
	const scaled = "{op: replace, path: /spec/replicas, value: 5}"
	for name, c := range map[string]struct {
		spec, edit, want string
		undecided        bool
	}{
		"edited":          {spec: replicas, edit: scaled, want: "spec.replicas of Deployment web should be 3, and the live object has 5"},
		"another field":   {spec: replicas, edit: "{op: remove, path: /metadata/labels}"},
		"left to others":  {spec: replicas + "\ndriftDetection: {ignore: [{paths: [/spec/replicas], target: {kind: Deployment}}]}", edit: scaled},
		"another's field": {spec: replicas + "\ndriftDetection: {ignore: [{paths: [/spec/replicas], target: {kind: Job}}]}", edit: scaled, want: "has 5"},
		"an image":        {spec: images(`{name: proxy, newTag: "2"}`), edit: "{op: replace, path: " + pod + "/containers/1/image, value: x}", want: `should be "proxy:2"`},
		"a sidecar first": {spec: images(`{name: web, newTag: "2"}`), edit: "{op: add, path: " + pod + "/containers/0, value: {name: mesh}}"},
		"a quantity": {spec: patches(containers("{name: app, resources: {limits: {cpu: 0.5, memory: 1024Mi}}}")),
			edit: "{op: replace, path: " + pod + "/containers/0/resources/limits, value: {cpu: 500m, memory: 1Gi}}"},
		"a false is left out": {spec: patches(partial("{paused: false}")), edit: "{op: remove, path: /spec/paused}"},
		"a default is added": {spec: patches(deployment("op: add, path: " + pod + "/tolerations/-, value: {key: b}")),
			edit: "{op: add, path: " + pod + "/tolerations/1/operator, value: Equal}"},
		"an item is gone": {spec: patches(deployment("op: add, path: " + pod + "/containers/0/args/-, value: c")),
			edit: "{op: remove, path: " + pod + "/containers/0/args/2}", want: `args[2] of Deployment web should be "c", and the live object has none`},
		"a label is back": {spec: patches(deployment("op: remove, path: /metadata/labels/app")), edit: "{op: add, path: /metadata/labels, value: {app: a}}", want: "should be absent"},
		"a default is back": {spec: patches(deployment("op: remove, path: /spec/replicas")), edit: "{op: add, path: /spec/replicas, value: 1}",
			want: "perhaps as a default", undecided: true},
	} {
		manifest, verdict := rendered(t, chart, c.spec), effects.Overridden
		if c.undecided {
			verdict = effects.Undecided
		}
		want(t, name, check(t, c.spec, manifest, "").Live(cluster(t, manifest, "Deployment", c.edit)), verdict, c.want)
	}

	result := check(t, replicas, rendered(t, chart, replicas), "")
	want(t, "deleted", result.Live(cluster(t, "", "", "")), effects.Overridden, "Deployment web, which is not in the cluster")
	want(t, "forbidden", result.Live(func(resid.ResId) ([]byte, error) { return nil, errors.New("forbidden") }), effects.Undecided, "forbidden")
}

func TestASecretIsComparedByItsBytesAndNeverShown(t *testing.T) {
	spec := patches(operations("Secret", "op: replace, path: /stringData/password, value: hunter3"))
	want(t, "not applied", check(t, spec, chart, "").Findings, effects.Lacking, "stringData.password of Secret web should be the patch's value, and the manifest has another value")
	manifest := rendered(t, chart, spec)
	for stored, text := range map[string]string{"aHVudGVyMw==": "", "aHVudGVyNA==": "the live object has another value"} {
		live := cluster(t, manifest, "Secret", "{op: remove, path: /stringData}, {op: add, path: /data, value: {password: "+stored+"}}")
		want(t, stored, check(t, spec, manifest, "").Live(live), effects.Overridden, text)
	}
}

func TestAManifestThatCannotBeReadIsNotQuoted(t *testing.T) {
	for _, manifest := range []string{"stringData: {a: hunter2}", chart + "a: &a [hunter2, *a]\n", "a: [hunter2", strings.Repeat("#", 17<<20)} {
		if _, err := effects.Check(specOf(t, images("{name: a}")), manifest, ""); err == nil || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%.40s: got %v", manifest, err)
		}
	}
}
