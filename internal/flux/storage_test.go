package flux_test

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/policy"
)

// storedNode decodes an object in the namespace apps as the cache does. The fields are YAML in flow style.
func storedNode(t *testing.T, kind graph.Kind, metadata, spec, status string) graph.Object {
	t.Helper()
	raw, err := yaml.YAMLToJSON(fmt.Appendf(nil, "{metadata: {%s}, spec: {%s}, status: {%s}}", metadata, spec, status))
	if err != nil {
		t.Fatal(err)
	}
	o, err := flux.DecodeKind(kind, raw, "apps")
	if err != nil {
		t.Fatal(err)
	}
	o.Shrink()
	return o.Node
}

func reports(in policy.Input, rule string) (count int) {
	for _, f := range policy.Check(in) {
		if f.Rule == rule {
			count++
		}
	}
	return count
}

func TestWhichReleasesAreDuplicates(t *testing.T) {
	const (
		long      = "release-name-with-very-long-name-which-is-longer-than-53-characters"
		shortened = "release-name-with-very-long-name-which-i-788ca0d0d7b0"
		edge      = "kubeConfig: {secretRef: {name: edge}}"
	)
	for name, c := range map[string]struct {
		one, oneSpec, other, otherSpec string
		want                           string
	}{
		"one releaseName":       {"name: a", "releaseName: x, targetNamespace: p", "name: b", "releaseName: x, targetNamespace: q", "deny"},
		"another's own name":    {"name: a", "", "name: b", "releaseName: a", "deny"},
		"the target's prefix":   {"name: a", "targetNamespace: p", "name: p-a", "", "deny"},
		"a name that was freed": {"name: a", "releaseName: x", "name: b", "releaseName: a", ""},
		"shortened":             {"name: " + long, "", "name: b", "releaseName: " + shortened, "deny"},
		"shortened apart":       {"name: " + long, "", "name: " + long + "s", "", ""},
		"stored apart":          {"name: a", "", "name: b", "releaseName: a, storageNamespace: p", ""},
		"across namespaces":     {"name: a", "", "name: a, namespace: p", "storageNamespace: apps", "warn"},
		"here and there":        {"name: a", "", "name: b", "releaseName: a, " + edge, ""},
		"both there":            {"name: a", edge, "name: b", "releaseName: a, kubeConfig: {secretRef: {name: edge, key: value}}", "deny"},
		"two keys":              {"name: a", edge, "name: b", "releaseName: a, kubeConfig: {secretRef: {name: edge, key: west}}", ""},
		"a ConfigMap":           {"name: a", edge, "name: b", "releaseName: a, kubeConfig: {configMapRef: {name: edge}}", ""},
		"each its own Secret":   {"name: a", edge, "name: a, namespace: p", "storageNamespace: apps, " + edge, ""},
	} {
		one, other := storedNode(t, graph.KindRelease, c.one, c.oneSpec, ""), storedNode(t, graph.KindRelease, c.other, c.otherSpec, "")
		both := graph.New(one, other)
		for _, written := range []graph.Object{one, other} {
			v := policy.Admit(policy.Input{Graph: both}, policy.Change{New: written})
			if got := strings.Repeat("deny", len(v.Denials)) + strings.Repeat("warn", len(v.Warnings)); got != c.want {
				t.Errorf("%s: creating %s: got %q, want %q", name, written.Ref(), got, c.want)
			}
			if v := policy.Admit(policy.Input{Graph: both}, policy.Change{Old: written, New: written}); len(v.Denials) > 0 {
				t.Errorf("%s: a stored duplicate cannot be edited", name)
			}
		}
		if got := reports(policy.Input{Graph: both}, "duplicate-release"); got != min(1, len(c.want)) {
			t.Errorf("%s: check has %d findings", name, got)
		}
		if reports(policy.Input{Graph: both, Base: both}, "duplicate-release") != 0 {
			t.Errorf("%s: an old fault is reported as new", name)
		}
	}
}

func TestAVariableMakesNoDuplicate(t *testing.T) {
	const spec = `releaseName: "${APP}-with-very-long-name-which-is-longer-than-53-characters"`
	g := graph.New(storedNode(t, graph.KindRelease, "name: a", spec, ""), storedNode(t, graph.KindRelease, "name: b", spec, ""))
	if reports(policy.Input{Graph: g}, "duplicate-release") != 0 {
		t.Error("two values that are not known are taken to be one")
	}
}

func TestWhichReleasesAreOrphans(t *testing.T) {
	const (
		owner = "kustomize.toolkit.fluxcd.io/name: sync, kustomize.toolkit.fluxcd.io/namespace: apps"
		ready = `conditions: [{type: Ready, status: "True"}], `
		lacks = "inventory: {entries: []}"
		entry = "{id: apps_%s_helm.toolkit.fluxcd.io_HelmRelease, v: v2},"
		at    = ", history: [{lastReconciled: '%d-01-01T00:00:00Z', lastReconciledStatus: ReconciliationSucceeded}]"
	)
	lists := func(entries string) string { return "inventory: {entries: [" + entries + "]}" }
	for name, c := range map[string]struct {
		labels, spec, status, otherStatus string
		want                              int
	}{
		"forgotten":           {owner, "", ready + lacks + fmt.Sprintf(at, 2026), "", 1},
		"with no history":     {owner, "", ready + lacks, "", 1},
		"listed":              {owner, "", ready + lists(fmt.Sprintf(entry, "web")), "", 0},
		"listed by another":   {owner, "", ready + lacks, lists(fmt.Sprintf(entry, "web")), 0},
		"an older inventory":  {owner, "", ready + lacks + fmt.Sprintf(at, 2024), "", 0},
		"being applied":       {owner, "", `conditions: [{type: Ready, status: Unknown}], ` + lacks, "", 0},
		"no inventory":        {owner, "", ready, "", 0},
		"a cut inventory":     {owner, "", ready + lists(strings.Repeat(fmt.Sprintf(entry, strings.Repeat("x", 250)), 4000)), "", 0},
		"suspended":           {owner, "suspend: true", ready + lacks, "", 0},
		"remote":              {owner, "kubeConfig: {secretRef: {name: edge}}", ready + lacks, "", 0},
		"applied by hand":     {"", "", ready + lacks, "", 0},
		"applied from a hub":  {strings.Replace(owner, "sync", "hub", 1), "", ready + lacks, "", 0},
		"rendered by a chart": {owner + ", helm.toolkit.fluxcd.io/name: parent, helm.toolkit.fluxcd.io/namespace: apps", "", ready + lacks, "", 0},
	} {
		g := graph.New(
			storedNode(t, graph.KindRelease, "name: web, creationTimestamp: '2025-01-01T00:00:00Z', labels: {"+c.labels+"}", "", ""),
			storedNode(t, graph.KindKustomization, "name: sync", c.spec, c.status), storedNode(t, graph.KindKustomization, "name: other", "", c.otherStatus))
		if got := reports(policy.Input{Graph: g, Stored: true}, policy.OrphanedRelease); got != c.want {
			t.Errorf("%s: got %d findings, want %d", name, got, c.want)
		}
	}
}

func TestWhatFluxPrunes(t *testing.T) {
	for metadata, want := range map[string]bool{
		"": false, "annotations: {kustomize.toolkit.fluxcd.io/prune: enabled}": false,
		"annotations: {kustomize.toolkit.fluxcd.io/prune: Disabled}": true, "labels: {kustomize.toolkit.fluxcd.io/reconcile: disabled}": true,
	} {
		if got := storedNode(t, graph.KindRelease, "name: a, "+metadata, "", "").(*graph.Release).NeverPruned; got != want {
			t.Errorf("%s: NeverPruned is %t", metadata, got)
		}
	}
	for spec, want := range map[string]bool{"prune: true": true, "prune: false": false, "prune: true, deletionPolicy: Orphan": false, "deletionPolicy: Delete": true} {
		if got := storedNode(t, graph.KindKustomization, "name: a", spec, "").(*graph.Kustomization).PrunesWhenDeleted; got != want {
			t.Errorf("%s: PrunesWhenDeleted is %t", spec, got)
		}
	}
}
