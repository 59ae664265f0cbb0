package repo_test

import (
	"fmt"
	"testing"

	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/repo"
)

func TestWhatTheManifestsShowOfFlux(t *testing.T) {
	const helm3, additive = "--feature-gates=UseHelm3Defaults=true", "--feature-gates=OOMWatch=true,AdditiveCELDependencyCheck=true"
	controller := func(name, tag, arg string) string {
		return object("apps/v1", "Deployment", name, fmt.Sprintf(`spec: {template: {spec: {containers: [{name: manager, image: "mirror:5000/%s:%s", args: [%q]}]}}}`, name, tag, arg))
	}
	instance := func(version, target, patch string) string {
		return object("fluxcd.controlplane.io/v1", "FluxInstance", "flux",
			fmt.Sprintf("spec: {distribution: {version: %s}, kustomize: {patches: [{target: %s, patch: %q}]}}", version, target, patch))
	}
	add := func(arg string) string {
		return "- op: add\n  path: /spec/template/spec/containers/0/args/-\n  value: " + arg
	}
	chart := func(version, values string) string {
		return release("flux", fmt.Sprintf("{chart: {spec: {chart: flux2, version: %s}}, values: {%s}}", version, values))
	}
	// want has, in turn: hooks are post-rendered, nested releases are waited for, and a readyExpr is additive for releases and for Kustomizations.
	for name, c := range map[string]struct{ manifests, want string }{
		"nothing":                {"", "????"},
		"2.7":                    {controller("helm-controller", "v1.4.5", ""), "nnn?"},
		"2.8.5":                  {controller("helm-controller", "v1.5.3", ""), "yyn?"},
		"2.8.5 as Helm 3":        {controller("helm-controller", "v1.5.3", helm3), "ynn?"},
		"2.8.6":                  {controller("helm-controller", "v1.5.4", ""), "nyn?"},
		"2.9":                    {controller("helm-controller", "v1.6.3", "") + controller("kustomize-controller", "v1.9.4", additive), "yyny"},
		"2.10 as Helm 3":         {controller("helm-controller", "v1.7.0", helm3), "nnn?"},
		"the other controller":   {controller("kustomize-controller", "v1.7.3", ""), "nn?n"},
		"any 2.8":                {instance("2.8.x", "{}", ""), "?ynn"},
		"any version as Helm 3":  {instance("2.x", "{name: helm-controller}", add(helm3)), "?nnn"},
		"a gate for one":         {instance("2.9.x", "{name: helm-controller}", add(additive)), "yyyn"},
		"a gate by pattern":      {instance("2.9.x", `{kind: Deployment, name: "(kustomize|helm)-controller"}`, add(additive)), "yyyy"},
		"a gate by label":        {instance("2.9.x", "{labelSelector: app.kubernetes.io/component=kustomize-controller}", add(additive)), "yyny"},
		"a gate in a comment":    {instance("2.9.x", "{}", add("--concurrent=9 # "+additive)), "yynn"},
		"gates in a variable":    {instance("2.9.x", "{name: helm-controller}", add("--feature-gates=${GATES}")), "???n"},
		"a patch with no target": {instance("2.9.x", "null", controller("helm-controller", "v1.6.3", helm3)), "nnnn"},
		"the chart of 2.7":       {chart("2.17.2", "helmController: {container: {additionalArgs: ['"+additive+"']}}"), "nnyn"},
		"a chart with a tag":     {chart("2.17.2", "helmController: {tag: v1.6.3}"), "yynn"},
	} {
		t.Run(name, func(t *testing.T) {
			f := load(t, "-- clusters/prod/flux.yaml --\n"+release("web", "{}")+c.manifests, repo.Options{}).Inventory.Flux
			const gate, letters = "AdditiveCELDependencyCheck", "?yn"
			got := string([]byte{
				letters[f.PostRendersHooks()], letters[f.WaitsForNested()], letters[f.Gate(flux.HelmController, gate)], letters[f.Gate(flux.KustomizeController, gate)],
			})
			if got != c.want {
				t.Errorf("got %s, want %s: %+v", got, c.want, f)
			}
		})
	}
}
