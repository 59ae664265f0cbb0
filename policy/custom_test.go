package policy_test

import (
	"strings"
	"testing"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/policy"
)

func TestAStoredViolatorPassesOnlyWhileWhatTheRuleReadsIsUnchanged(t *testing.T) {
	const (
		release = `{"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease",
			"metadata": {"name": "web", "namespace": "apps", "labels": {"tier": "dev"}},
			"spec": {"interval": "1h", "timeout": "20s", "chartRef": {"kind": "OCIRepository", "name": "web"}}}`
		source = `{"apiVersion": "source.toolkit.fluxcd.io/v1", "kind": "OCIRepository", "metadata": {"name": "web", "namespace": "apps"},
			"spec": {"url": "oci://outside.example/web", "ref": {"tag": "1.0.0"}}}`
		quick = "duration(object.spec.timeout) <= duration('10s')"
		whole = "size(object.spec) + size(object.?metadata.orValue({})) == 0"
		own   = "source.spec.url.startsWith('oci://inside.example/')"
	)
	decode := func(text string) graph.Object {
		o, err := flux.Decode([]byte(text), "")
		if err != nil {
			t.Fatal(err)
		}
		return o.Node
	}
	for _, c := range []struct{ expression, object, from, to, want string }{
		{quick, release, "20s", "20s", "warn:r0"},
		{quick, release, "1h", "2h", "warn:r0"},
		{quick, release, "20s", "5s", ""},
		{quick, release, "20s", "10h", "deny:r0"},
		{quick, release, `"timeout": "20s",`, "", "deny:r0"},
		{"has(object.spec.serviceAccountName) && " + quick, release, "20s", "10h", "deny:r0"},
		{"[object.spec].all(s, s.timeout == '1s')", release, "20s", "10h", "deny:r0"},
		{"object.spec['time' + 'out'] == '1s'", release, "20s", "10h", "deny:r0"},
		{"has(object.metadata.labels) && 'team' in object.metadata.labels", release, "dev", "prod", "warn:r0"},
		{"object.metadata.?labels.orValue({})[?'team'].hasValue()", release, "dev", "prod", "warn:r0"},
		{"object.metadata.?labels.tier.orValue('') == 'prod'", release, "dev", "test", "deny:r0"},
		{"size(dependencies) > 5", release, `"interval"`, `"dependsOn": [{"name": "db"}], "interval"`, "deny:missing-dependency deny:r0"},
		{whole, release, `"interval"`, `"suspend": true, "interval"`, "warn:r0"},
		{whole, release, `"labels": {`, `"finalizers": ["a/b"], "annotations": {"reconcile.fluxcd.io/requestedAt": "1"}, "labels": {"kustomize.toolkit.fluxcd.io/name": "apps", `, "warn:r0"},
		{own, source, "1.0.0", "1.1.0", ""},
		{own, source, "outside", "inside", ""},
		{own, source, "outside", "worse", "deny:r0"},
	} {
		g := graph.New()
		g.Put(decode(release))
		g.Put(decode(source))
		change := policy.Change{Old: decode(c.object), New: decode(strings.Replace(c.object, c.from, c.to, 1))}
		if got := outcome(policy.Admit(policy.Input{Graph: g, Policies: compilePolicies(t, custom(c.expression))}, change)); got != c.want {
			t.Errorf("%s, from %s to %s: got %q, want %q", c.expression, c.from, c.to, got, c.want)
		}
	}
}
