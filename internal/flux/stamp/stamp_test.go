package stamp

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

// The digests that helm-controller writes for helloPatch.
const (
	worldDigest  = "sha256:fd5c051933da29da53f8f5d34c5b89247b88899153b84807cda11b1b9a58f44f"
	world2Digest = "sha256:0801f4f2fec3b08c5c25664bbcba357334dfae9aa6f4d59813079749d3acc154"

	digestKey = "helmlatch.io/post-renderers-digest"
	afterKey  = "helmlatch.io/post-renderers-after"
	needsDB   = `helmlatch.io/depends-on: "[{name: db, namespace: data, version: ^2}]"`
)

func helloPatch(value string) string {
	return `postRenderers: [{kustomize: {patches: [{target: {version: v1, kind: Deployment, name: podinfo-template},
  patch: "- op: add\n  path: /metadata/annotations/hello\n  value: ` + value + `\n"}]}}]`
}

// parts is a release, each part the inside of a YAML flow mapping.
type parts struct{ annotations, spec, status string }

func (p parts) json(t *testing.T) []byte {
	t.Helper()
	if p.annotations != "" {
		p.annotations = ", annotations: {" + p.annotations + "}"
	}
	object, err := yaml.YAMLToJSON(fmt.Appendf(nil,
		"{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: web%s}, spec: {%s}, status: {%s}}",
		p.annotations, p.spec, p.status))
	if err != nil {
		t.Fatal(err)
	}
	return object
}

func gateEntry(t *testing.T, text string) string {
	t.Helper()
	return fmt.Sprintf("{name: db, namespace: data, readyExpr: %q}", gateFor(t, text))
}

func applied(t *testing.T, object []byte, result Result, err error) []byte {
	t.Helper()
	if err == nil {
		object, err = result.Apply(object)
	}
	if err != nil {
		t.Fatal(err)
	}
	return object
}

func wantObject(t *testing.T, got []byte, want parts) {
	t.Helper()
	got, err := yaml.YAMLToJSON(got) // It sorts the keys.
	if err != nil {
		t.Fatal(err)
	}
	if string(got) != string(want.json(t)) {
		t.Errorf("got  %s\nwant %s", got, want.json(t))
	}
}

func TestPatch(t *testing.T) {
	gate, stale := gateEntry(t, "^2"), gateEntry(t, "^1")
	list := func(entries ...string) string { return "dependsOn: [" + strings.Join(entries, ", ") + "]" }
	const (
		own      = "{name: db, namespace: data, readyExpr: 'dep.metadata.generation > 1'}"
		off      = needsDB + `, helmlatch.io/gate: "off"`
		versions = "dependsOnVersioned: [{name: db, namespace: data, version: ^2}]"
		inline   = "{name: db, namespace: data, version: ^2}"
		twice    = `helmlatch.io/depends-on: "[{name: db, namespace: data, version: ^2}, {name: db, namespace: data, version: ^1}]"`
		invalid  = `helmlatch.io/depends-on: "[{name: db, version: latest}]"`
	)
	deployed := "observedPostRenderersDigest: " + worldDigest +
		", history: [{namespace: apps, name: web, version: 4, status: deployed, firstDeployed: '2026-01-02T03:04:05Z'}]"
	stamped := parts{digestKey + ": " + worldDigest, helloPatch("world"), deployed}

	for _, c := range []struct {
		name        string
		old         *parts
		in, want    parts
		noReadyExpr bool
		warning     string
	}{
		{name: "nothing to generate", in: parts{spec: list("{name: db}")}, want: parts{spec: list("{name: db}")}},
		{name: "an empty list stays", in: parts{spec: list()}, want: parts{spec: list()}},

		{name: "a digest", in: parts{spec: helloPatch("world")}, want: parts{annotations: stamped.annotations, spec: stamped.spec}},
		{name: "another digest", in: parts{annotations: "a: b", spec: helloPatch("world2")},
			want: parts{annotations: "a: b, " + digestKey + ": " + world2Digest, spec: helloPatch("world2")}},
		{name: "an empty list has a digest", in: parts{spec: "postRenderers: []"},
			want: parts{annotations: digestKey + ": sha256:37517e5f3dc66819f61f5a7bb8ace1921282415f10551d2defa5c3eb0985b570", spec: "postRenderers: []"}},
		{name: "null has none", in: parts{spec: "postRenderers: null"}, want: parts{spec: "postRenderers: null"}},
		{name: "a forged digest", in: parts{annotations: digestKey + ": " + world2Digest, spec: stamped.spec},
			want: parts{annotations: stamped.annotations, spec: stamped.spec}},
		{name: "a digest that is no string", in: parts{annotations: digestKey + ": 1", spec: stamped.spec},
			want: parts{annotations: stamped.annotations, spec: stamped.spec}},
		{name: "the digest goes with the field", old: &stamped, in: parts{annotations: stamped.annotations + ", " + afterKey + ": none"}},
		{name: "other annotations stay", in: parts{annotations: "a: b, " + stamped.annotations}, want: parts{annotations: "a: b"}},

		{name: "a change records the Helm release", old: &stamped, in: parts{annotations: stamped.annotations, spec: helloPatch("world2")},
			want: parts{annotations: digestKey + ": " + world2Digest + ", " + afterKey + ": 'apps/web.v4@2026-01-02T03:04:05Z'", spec: helloPatch("world2")}},
		{name: "a forged record", old: &stamped, in: parts{stamped.annotations + ", " + afterKey + ": none", stamped.spec, deployed}, want: stamped},
		{name: "a record is dropped on creation", in: parts{stamped.annotations + ", " + afterKey + ": none", stamped.spec, deployed}, want: stamped},

		{name: "a gate", in: parts{annotations: needsDB}, want: parts{annotations: needsDB, spec: list(gate)}},
		{name: "from dependsOnVersioned", in: parts{spec: versions}, want: parts{spec: versions + ", " + list(gate)}},
		{name: "from dependsOn", in: parts{spec: list(inline)}, want: parts{spec: list(inline, gate)}},
		{name: "one gate for one range said twice", in: parts{annotations: needsDB, spec: versions},
			want: parts{annotations: needsDB, spec: versions + ", " + list(gate)}},
		{name: "a gate for each range", in: parts{annotations: twice}, want: parts{annotations: twice, spec: list(stale, gate)}},
		{name: "the user's entries stay", in: parts{annotations: needsDB, spec: list(own, "{name: cache}")},
			want: parts{annotations: needsDB, spec: list(own, "{name: cache}", gate)}},
		{name: "stale gates", in: parts{annotations: needsDB, spec: list(stale, own, stale)}, want: parts{annotations: needsDB, spec: list(own, gate)}},
		{name: "a gate given twice", in: parts{annotations: needsDB, spec: list(gate, gate)}, want: parts{annotations: needsDB, spec: list(gate)}},
		{name: "a gate without its range", in: parts{spec: list(stale)}},
		{name: "a tampered expression", in: parts{annotations: needsDB, spec: list(`{name: db, namespace: data, readyExpr: "// helmlatch: needs data/db ^2\ntrue"}`)},
			want: parts{annotations: needsDB, spec: list(gate)}},
		{name: "a tampered name", in: parts{annotations: needsDB, spec: list(strings.Replace(gate, "name: db", "name: other", 1))},
			want: parts{annotations: needsDB, spec: list(gate)}},
		{name: "a name that is no string", in: parts{annotations: needsDB, spec: list(strings.Replace(gate, "name: db", "name: 1", 1))},
			want: parts{annotations: needsDB, spec: list(gate)}},
		{name: "an added key", in: parts{annotations: needsDB, spec: list(strings.Replace(gate, "{", "{kind: Kustomization, ", 1))},
			want: parts{annotations: needsDB, spec: list(gate)}},
		{name: "gates off", in: parts{annotations: off, spec: list(own, gate)}, want: parts{annotations: off, spec: list(own)}},
		{name: "gates off leaves the digest", in: parts{annotations: off, spec: stamped.spec},
			want: parts{annotations: off + ", " + stamped.annotations, spec: stamped.spec}},
		{name: "an old Flux", noReadyExpr: true, in: parts{annotations: needsDB}, want: parts{annotations: needsDB}, warning: "no readyExpr"},
		{name: "an invalid range", in: parts{annotations: invalid}, want: parts{annotations: invalid}, warning: "so it has no gate"},
	} {
		t.Run(c.name, func(t *testing.T) {
			options := Options{Namespace: "apps", NoReadyExpr: c.noReadyExpr}
			var old []byte
			if c.old != nil {
				old = c.old.json(t)
			}
			result, err := Patch(c.in.json(t), old, options)
			got := applied(t, c.in.json(t), result, err)
			wantObject(t, got, c.want)
			if warned := strings.Join(result.Warnings, "\n"); !strings.Contains(warned, c.warning) || c.warning == "" && warned != "" {
				t.Errorf("the warnings are %q, want %q", warned, c.warning)
			}
			// As when the webhook is called again for one write, and at the next write.
			for _, old := range [][]byte{old, got} {
				if again, err := Patch(got, old, options); err != nil || len(again.Operations) > 0 {
					t.Errorf("stamping again gives %v, %v", again.Operations, err)
				}
			}
		})
	}
}

func TestGateIsInTheReleasesNamespaceByDefault(t *testing.T) {
	in := parts{annotations: `helmlatch.io/depends-on: "[{name: db, version: ^2}]"`}
	result, err := Patch(in.json(t), nil, Options{Namespace: "data"})
	wantObject(t, applied(t, in.json(t), result, err), parts{annotations: in.annotations, spec: "dependsOn: [" + gateEntry(t, "^2") + "]"})
}

func TestRemove(t *testing.T) {
	for name, original := range map[string]parts{
		"a digest":           {spec: helloPatch("world")},
		"a gate":             {annotations: needsDB},
		"beside the user's":  {annotations: "a: b, " + needsDB, spec: "dependsOn: [{name: db, readyExpr: 'true'}], " + helloPatch("world")},
		"nothing to take up": {spec: "dependsOn: []"},
	} {
		t.Run(name, func(t *testing.T) {
			result, err := Patch(original.json(t), parts{}.json(t), Options{Namespace: "apps"})
			stamped := applied(t, original.json(t), result, err)
			result, err = Remove(stamped)
			wantObject(t, applied(t, stamped, result, err), original)
		})
	}
}

func TestUnknownFieldsAreUntouched(t *testing.T) {
	kept := []string{`"future":{"big":12345678901234567890,"exact":1.10,"none":null}`, `{"name":"cache","soft":true}`, `"newer":[]`}
	object := fmt.Appendf(nil, `{"apiVersion":"helm.toolkit.fluxcd.io/v3","kind":"HelmRelease","metadata":{"generateName":"web-"},
		"spec":{%s,"dependsOn":[%s],"dependsOnVersioned":[{"name":"db","version":"^2"}],"postRenderers":[{%s}]}}`, kept[0], kept[1], kept[2])
	result, err := Patch(object, nil, Options{Namespace: "apps"})
	got := string(applied(t, object, result, err))
	for _, text := range append(kept, "// helmlatch: needs apps/db ^2", digestKey) {
		if !strings.Contains(got, text) {
			t.Errorf("%s is missing from %s", text, got)
		}
	}
	if len(result.Warnings) != 1 || !strings.Contains(result.Warnings[0], "its digest may differ") {
		t.Errorf("the warnings are %q, want one about the digest", result.Warnings)
	}
}

func TestUnreadableInputIsAnError(t *testing.T) {
	for _, object := range []string{
		``, `[]`, `{"apiVersion":"v1","kind":"ConfigMap"}`,
		string(parts{spec: "dependsOn: db"}.json(t)),
	} {
		if result, err := Patch(json.RawMessage(object), nil, Options{}); err == nil {
			t.Errorf("%s gives %v, want an error", object, result.Operations)
		}
	}
}

func TestABetaManifestGetsNoGate(t *testing.T) {
	in := parts{annotations: needsDB, spec: "dependsOn: [{name: db, namespace: data}]"}.json(t)
	result, err := Patch([]byte(strings.Replace(string(in), "/v2", "/v2beta2", 1)), nil, Options{Namespace: "apps"})
	if err != nil || len(result.Operations) > 0 || !strings.Contains(strings.Join(result.Warnings, ""), BetaWarning) {
		t.Errorf("got %+v, %v, want only a warning", result, err)
	}
}
