package repo_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/helmlatch/helmlatch/internal/repo"
)

// load renders the cluster clusters/prod of an archive.
func load(t *testing.T, files string, o repo.Options) *repo.Cluster {
	t.Helper()
	t.Chdir(extract(t, txtar.Parse([]byte(files)), ""))
	clusters, err := repo.Load(t.Context(), []string{"clusters/prod"}, o)
	if err != nil {
		t.Fatal(err)
	}
	return clusters[0]
}

func object(apiVersion, kind, name, rest string) string {
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata: {name: %s, namespace: flux-system}\n%s\n", apiVersion, kind, name, rest)
}

func release(name, spec string) string {
	return object("helm.toolkit.fluxcd.io/v2", "HelmRelease", name, "spec: "+spec)
}

func TestAnUnsetVariableIsJudgedByTheVersionOfFlux(t *testing.T) {
	const fails, warns, passes = "fails", "warns", "passes"
	const on, off = "--feature-gates=A=true,StrictPostBuildSubstitutions=true", "--feature-gates=StrictPostBuildSubstitutions=false"
	controller := func(tag, arg string) string {
		return object("apps/v1", "Deployment", "kustomize-controller",
			fmt.Sprintf(`spec: {template: {spec: {containers: [{name: manager, image: "fluxcd/kustomize-controller:%s", args: [%q]}]}}}`, tag, arg))
	}
	patches := func(arg string) string {
		return fmt.Sprintf(`patches: [{target: {name: kustomize-controller}, patch: '[{"op": "add", "path": "/spec/template/spec/containers/0/args/-", "value": %q}]'}]`, arg)
	}
	instance := func(spec string) string {
		return object("fluxcd.controlplane.io/v1", "FluxInstance", "flux", "spec: "+spec)
	}
	chart := func(name, version, rest string) string {
		return release("flux", fmt.Sprintf("{chart: {spec: {chart: %s, version: %s}}, %s}", name, version, rest))
	}
	const values = "valuesFrom: [{kind: ConfigMap, name: values}]"
	for name, c := range map[string]struct {
		flux, want string
		override   *bool
	}{
		"nothing":            {"", warns, nil},
		"told strict":        {controller("v1.8.5", ""), fails, new(true)},
		"told lenient":       {controller("v1.9.0", ""), passes, new(false)},
		"old controller":     {controller("v1.8.5", ""), passes, nil},
		"new controller":     {controller("v1.10.0@sha256:0", ""), fails, nil},
		"gate on":            {controller("v1.8.5", on), fails, nil},
		"gate patched off":   {controller("v1.9.0", "") + "-- clusters/prod/flux/kustomization.yaml --\nresources: [flux.yaml]\n" + patches(off) + "\n", passes, nil},
		"old instance":       {instance("{distribution: {version: 2.7.x}}"), passes, nil},
		"new instance":       {instance("{distribution: {version: v2.9.4}}"), fails, nil},
		"floating instance":  {instance("{distribution: {version: 2.x}}"), warns, nil},
		"instance with gate": {instance("{distribution: {version: 2.x}, kustomize: {" + patches(on) + "}}"), fails, nil},
		"two that disagree":  {controller("v1.8.5", "") + instance("{distribution: {version: 2.9.4}}"), warns, nil},
		"instance chart":     {chart("flux-instance", "0.58.1", "values: {instance: {distribution: {version: 2.9.x}}}"), fails, nil},
		"values elsewhere":   {chart("flux-instance", "0.58.1", values+", values: {instance: {distribution: {version: 2.9.x}}}"), warns, nil},
		"values in a map": {
			chart("flux-instance", "0.58.1", values) + object("v1", "ConfigMap", "values", `data: {values.yaml: "instance: {distribution: {version: 2.9.1}}"}`), fails, nil,
		},
		"old flux2 chart": {chart("flux2", "2.18.3", ""), passes, nil},
		"flux2 elsewhere": {chart("flux2", "2.18.3", "kubeConfig: {secretRef: {name: edge}}"), warns, nil},
		"flux2 patched":   {chart("flux2", "2.18.3", "postRenderers: [{kustomize: {}}]"), warns, nil},
		"flux2 range":     {chart("flux2", "<2.15.0", ""), passes, nil},
		"flux2 with tag":  {chart("flux2", "2.18.3", "values: {kustomizeController: {tag: v1.9.1}}"), fails, nil},
	} {
		t.Run(name, func(t *testing.T) {
			problems := load(t, "-- clusters/prod/apps.yaml --\n"+kustomization("apps", "apps")+"  postBuild: {substitute: {A: b}}\n"+
				"-- apps/web.yaml --\n"+release("web", "\n  values:\n    script: echo ${UNSET}")+
				"-- clusters/prod/flux/flux.yaml --\n"+c.flux, repo.Options{StrictSubstitution: c.override}).Problems
			got := passes
			for _, p := range problems {
				if got = fails; !p.Failed() {
					got = warns
				}
				if p.Position.String() != "apps/web.yaml:7:13" || !strings.Contains(p.Message, "${UNSET}") {
					t.Errorf("got %v", p)
				}
			}
			if got != c.want {
				t.Errorf("it %s, want that it %s: %v", got, c.want, problems)
			}
		})
	}
}

func TestAVariableThatMayComeFromElsewhereIsNoError(t *testing.T) {
	const secret = "---\napiVersion: v1\nkind: Secret\nmetadata: {name: settings, namespace: flux-system"
	for name, settings := range map[string]string{
		"outside":     "",
		"encrypted":   secret + "}\nstringData: {A: 'ENC[AES256_GCM,data:x,type:str]'}\n",
		"replicated":  secret + ", annotations: {example.com/replicate-from: a/b}}\n",
		"placeholder": secret + ", labels: {kustomize.toolkit.fluxcd.io/ssa: IfNotPresent}}\nstringData: {A: b}\n",
	} {
		t.Run(name, func(t *testing.T) {
			// The nested Kustomization has no postBuild, and gets the variable through its parent.
			c := load(t, "-- clusters/prod/apps.yaml --\n"+settings+kustomization("apps", "apps")+"  postBuild: {substituteFrom: [{kind: Secret, name: settings}]}\n"+
				"-- apps/all.yaml --\n"+release("web", `{dependsOn: [{name: "${DB}"}]}`)+kustomization("nested", "nested")+"  namePrefix: ${SITE}-\n"+
				"-- nested/db.yaml --\n"+release("db", "{}"), repo.Options{StrictSubstitution: new(true)})
			if len(c.Problems) != 2 || c.Problems[0].Failed() || c.Problems[1].Failed() {
				t.Errorf("want two warnings, got %+v", c.Problems)
			}
		})
	}
}

func TestTextThatGrowsIsRefused(t *testing.T) {
	for name, text := range map[string]string{"repeated": strings.Repeat("${A}", 50_000), "replaced": "${A//a/${A}}", "trimmed": "${A##*b}"} {
		t.Run(name, func(t *testing.T) {
			got := load(t, "-- clusters/prod/apps.yaml --\n"+kustomization("apps", "apps")+"  postBuild: {substitute: {A: "+strings.Repeat("a", 100_000)+"}}\n"+
				"-- apps/web.yaml --\n"+release("web", fmt.Sprintf("{values: {text: %q}}", text)), repo.Options{}).Problems
			if len(got) != 1 || !strings.Contains(got[0].Message, "beyond the limit of 4 MiB") {
				t.Errorf("got %+v", got)
			}
		})
	}
}
