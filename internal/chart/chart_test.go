package chart

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/chart/apis"
	"github.com/helmlatch/helmlatch/internal/chart/fault"
	"github.com/helmlatch/helmlatch/internal/chart/fetch"
	"github.com/helmlatch/helmlatch/internal/chart/render"
	"github.com/helmlatch/helmlatch/internal/lib/worker"
	"github.com/helmlatch/helmlatch/internal/testing/charttest"
)

func TestMain(m *testing.M) {
	ServeWorker()
	os.Exit(m.Run())
}

func newRenderer(t *testing.T, o Options) *Renderer {
	r, err := New(o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.Close)
	return r
}

// folder returns a chart with some files, each given as its path and its text.
func folder(files ...string) source {
	tree := fstest.MapFS{}
	for name, text := range charttest.New("web", "1.0.0", files...).Files {
		tree[filepath.ToSlash(filepath.Join("web", name))] = &fstest.MapFile{Data: []byte(text)}
	}
	return source{Files: &tree, Path: "web"}
}

func configMap(value string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\ndata:\n  value: \"" + value + "\"\n"
}

func release(t *testing.T, spec string) render.Release {
	r := render.Release{ID: graph.ID{Namespace: "apps", Name: "web"}}
	if err := yaml.Unmarshal([]byte(spec), &r.Spec); err != nil {
		t.Fatal(err)
	}
	return r
}

func wantValue(t *testing.T, got result, value string) {
	t.Helper()
	if got.Fault != nil {
		t.Fatal(got.Fault)
	}
	if text := string(got.Objects[0].Unpack()); !strings.Contains(text, fmt.Sprintf(`"value":%q`, value)) {
		t.Errorf("want the value %q in %s", value, text)
	}
}

func wantFault(t *testing.T, got result, reason fault.Reason, cause string) {
	t.Helper()
	if got.Fault == nil || got.Fault.Reason != reason || !strings.Contains(got.Fault.Cause, cause) {
		t.Errorf("want %s with %q, got %#v", reason, cause, got.Fault)
	}
}

func TestARunawayChartCostsOnlyItself(t *testing.T) {
	for cause, c := range map[string]struct {
		limits   worker.Limits
		template string
	}{
		"longer than the limit": {worker.Limits{Time: time.Second}, `{{ $n := until 9999 }}{{ range $n }}{{ range $n }}{{ range $n }}{{ end }}{{ end }}{{ end }}`},
		"128 MiB of memory":     {worker.Limits{Memory: 128 << 20}, `{{ $s := "x" }}{{ range until 29 }}{{ $s = print $s $s }}{{ end }}`},
	} {
		r := newRenderer(t, Options{Limits: c.limits})
		wantFault(t, r.render(t.Context(), folder("templates/a.yaml", c.template), release(t, ""), r.BareAPIs()), fault.Limit, cause)
		if c.limits.Time == 0 {
			wantValue(t, r.render(t.Context(), folder("templates/a.yaml", configMap("fine")), release(t, ""), r.BareAPIs()), "fine")
		}
	}
}

func TestAnArchiveIsBoundedOnceUnpacked(t *testing.T) {
	var files []string
	for i := range 26 {
		files = append(files, fmt.Sprint("files/", i), strings.Repeat("0", 4<<20))
	}
	tree := fstest.MapFS{"web.tgz": {Data: charttest.New("web", "1.0.0", files...).Archive()}, "cut.tgz": {Data: []byte("\x1f\x8b")}}
	r := newRenderer(t, Options{})
	wantFault(t, r.render(t.Context(), source{Files: &tree, Path: "web.tgz"}, release(t, ""), r.BareAPIs()), fault.BadChart, "larger than the maximum")
	wantFault(t, r.render(t.Context(), source{Files: &tree, Path: "cut.tgz"}, release(t, ""), r.BareAPIs()), fault.BadChart, "does not load")
}

func TestAChartSeesNothingOfTheMachine(t *testing.T) {
	s := charttest.Start()
	defer s.Close()
	outside := filepath.Join(t.TempDir(), "schema.json")
	if err := os.WriteFile(outside, []byte("false"), 0o600); err != nil {
		t.Fatal(err)
	}
	r := newRenderer(t, Options{})
	with := func(files ...string) result {
		return r.render(t.Context(), folder(files...), release(t, ""), r.BareAPIs())
	}
	wantFault(t, with("templates/a.yaml", `{{ env "HOME" }}`), fault.ValuesRefused, `"env" not defined`)
	wantValue(t, with("templates/a.yaml", configMap(fmt.Sprintf("{{ getHostByName `localhost` }}{{ .Files.Get `%s` }}", outside))), "")
	for _, url := range []string{s.URL + "/schema.json", "file://" + filepath.ToSlash(outside)} {
		got := with("templates/a.yaml", configMap("fine"), "values.schema.json", fmt.Sprintf(`{"$ref": %q}`, url))
		wantValue(t, got, "fine")
		if notes := strings.Join(got.UnreadSchemas, "\n"); !strings.Contains(notes, url) {
			t.Errorf("no note names %s: %s", url, notes)
		}
	}
	if s.Connections.Load() != 0 {
		t.Error("a schema was fetched")
	}
}

func TestNoFailureQuotesASecret(t *testing.T) {
	const secret = "s3cr3t-Pa55word"
	r := newRenderer(t, Options{})
	for name, c := range map[string]struct{ text, spec, file, content string }{
		"fail":         {"password: " + secret, "", "templates/a.yaml", `{{ fail (print "bad " .Values.password (b64enc .Values.password)) }}`},
		"schema":       {"password: " + secret, "", "values.schema.json", `{"properties": {"password": {"pattern": "^x$"}}}`},
		"no YAML":      {"password: [" + secret + "\n: :", "", "templates/a.yaml", ""},
		"no object":    {"password: " + secret, "", "templates/a.yaml", "{{ .Values.password }}"},
		"nameless":     {"password: " + secret, "", "templates/a.yaml", "apiVersion: v1\nkind: Secret\nstringData: {p: {{ .Values.password | upper }}}"},
		"failed patch": {"a: b", `postRenderers: [{kustomize: {patches: [{target: {kind: Secret}, patch: "- {op: remove, path: /metadata}"}]}}]`, "templates/a.yaml", "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData: {p: " + secret + "}"},
	} {
		in := release(t, "valuesFrom: [{kind: Secret, name: s}]\n"+c.spec)
		in.Data = map[string]map[string]string{"Secret/s": {"values.yaml": c.text}}
		got := r.render(t.Context(), folder(c.file, c.content), in, r.BareAPIs())
		if got.Fault == nil {
			t.Errorf("%s: no failure", name)
		} else if cause := got.Fault.Cause; strings.Contains(strings.ToLower(cause), strings.ToLower(secret)) || strings.Contains(cause, base64.StdEncoding.EncodeToString([]byte(secret))) {
			t.Errorf("%s: %s", name, cause)
		}
	}
}

func TestAChartIsRenderedAgainOnlyForAnAPIThatItAsksAbout(t *testing.T) {
	r := newRenderer(t, Options{KubeVersion: "1.30"})
	from := folder("templates/a.yaml", configMap("{{ range list `a.example.com/v1` `policy/v1` `policy/v1beta1` }}{{ $.Capabilities.APIVersions.Has . }} {{ end }}{{ .Capabilities.KubeVersion }}"))
	for _, c := range []struct {
		api, want  string
		renderings int
	}{{"b.example.com/v1", "false true false v1.30.0", 1}, {"a.example.com/v1", "true true false v1.30.0", 2}, {"c.example.com/v1", "false true false v1.30.0", 2}} {
		wantValue(t, r.render(t.Context(), from, release(t, ""), r.BareAPIs().With(apis.Of(c.api, "Kiln"))), c.want)
		if got := r.Renderings(); got != c.renderings {
			t.Errorf("after %s: %d renderings, want %d", c.api, got, c.renderings)
		}
	}
	whole := folder("templates/a.yaml", configMap("{{ has `a.example.com/v1` .Capabilities.APIVersions }}"))
	wantValue(t, r.render(t.Context(), whole, release(t, ""), r.BareAPIs().With(apis.Of("a.example.com/v1", "Kiln"))), "true")
}

func TestAFolderGetsItsDependenciesAndValuesFiles(t *testing.T) {
	s := charttest.Start(charttest.New("far", "2.1.0", "templates/_a.tpl", `{{ define "far" }}far{{ end }}`))
	defer s.Close()
	from := folder(
		"Chart.yaml", fmt.Sprintf(`{apiVersion: v2, name: web, version: 1.0.0, dependencies: [{name: far, version: 2.x, repository: %q}, {name: near, version: 1.0.0, repository: "file://../near"}]}`, s.OCI),
		"../near/Chart.yaml", "{apiVersion: v2, name: near, version: 1.0.0}", "../near/templates/_a.tpl", `{{ define "near" }}near{{ end }}`,
		"values.yaml", "{a: default, b: default}", "../prod.yaml", "a: prod", ".helmignore", "broken.yaml", "templates/broken.yaml", "{{",
		"templates/a.yaml", configMap("{{ include `far` . }} {{ include `near` . }} {{ .Values.a }} {{ .Values.b }}"))
	from.ValuesFiles = []string{"web/values.yaml", "./prod.yaml"}
	r := newRenderer(t, Options{})
	wantValue(t, r.render(t.Context(), from, release(t, ""), r.BareAPIs()), "far near prod default")

	from.ValuesFiles = append(from.ValuesFiles, "absent.yaml")
	wantFault(t, r.render(t.Context(), from, release(t, ""), r.BareAPIs()), fault.BadValuesFile, "absent.yaml")
	from.IgnoreMissingValuesFiles = true
	wantValue(t, r.render(t.Context(), from, release(t, ""), r.BareAPIs()), "far near prod default")

	r = newRenderer(t, Options{Fetch: fetch.Options{Offline: true}})
	wantFault(t, r.render(t.Context(), from, release(t, ""), r.BareAPIs()), fault.Unfetched, "its dependency "+s.OCI+"/far 2.x")
}
