package policy

import (
	"strings"
	"testing"
)

func deadParts(t *testing.T, spec Spec) string {
	t.Helper()
	p, err := Compile(&HelmReleasePolicy{Spec: spec})
	if err != nil {
		t.Fatalf("%+v: %v", spec, err)
	}
	var parts []string
	for _, part := range p.DeadParts() {
		if !part.Certain {
			part.Cause = "maybe " + part.Cause
		}
		parts = append(parts, part.Cause)
	}
	return strings.Join(parts, "\n")
}

func TestDeadFields(t *testing.T) {
	for expression, want := range map[string]string{
		"object.spec.?values.?image.?tag.orValue('') != 'latest'":                     "reads object.spec.values, which custom rules never see; judge values with a Validating",
		"!has(object.spec.values)":                                                    "reads object.spec.values,",
		"!('values' in object.spec)":                                                  "reads object.spec.values,",
		"object['spec'][?'values'].hasValue()":                                        "reads object.spec.values,",
		"dependencies.all(d, has(d.status))":                                          "reads dependencies[].status, which custom rules never see",
		"has(object.metadata.ownerReferences)":                                        "reads object.metadata.ownerReferences, which custom rules never see",
		"'helmlatch.io/post-renderers-digest' in object.metadata.annotations":         "reads object.metadata.annotations.helmlatch.io/post-renderers-digest,",
		"!has(object.spec.kubeconfig)":                                                "reads object.spec.kubeconfig, which is not a field; did you mean kubeConfig?",
		"object.spec.?dependsOn.orValue([]).all(d, !has(d.namspace))":                 "reads object.spec.dependsOn[].namspace,",
		"!has(object.spec.dependsOn[0].nam)":                                          "reads object.spec.dependsOn[].nam,",
		"object.spec.?install.orValue({}).?disablewait.orValue(false) == false":       "reads object.spec.install.disablewait,",
		"dependents.filter(d, d.metadata.name != 'a').all(d, !has(d.spec.suspnd))":    "reads dependents[].spec.suspnd,",
		"dependents.map(d, d.spec).all(s, !has(s.suspnd))":                            "reads dependents[].spec.suspnd,",
		"(dependents + dependencies).all(d, !has(d.spec.suspnd))":                     "reads dependents[].spec.suspnd,",
		"[object.spec].all(s, !has(s.suspnd))":                                        "reads object.spec.suspnd,",
		"object.spec.?chart.optMap(c, has(c.spce)).orValue(true)":                     "reads object.spec.chart.spce,",
		"!has(object.spec.dependsOn.name)":                                            "reads object.spec.dependsOn.name, but object.spec.dependsOn is a list",
		"!has(object.spec.chart.spec.chart.name)":                                     "reads object.spec.chart.spec.chart.name, but object.spec.chart.spec.chart has no fields",
		"source.spec.?ulr.orValue('') == ''":                                          "reads source.spec.ulr, which is not a field; did you mean url?",
		"!has(namespaceObject.metadata.annotations)":                                  "reads namespaceObject.metadata.annotations, which custom rules never see",
		"!has(object.spec.somethingNewer.anything)":                                   "maybe reads object.spec.somethingNewer,",
		"object.metadata.?labels.values.orValue('') == '' && has(object.apiVersion)":  "",
		"object.spec.dependsOnVersioned.all(d, has(d.version))":                       "",
		"object.spec.postRenderers.all(r, r.kustomize.patches.all(p, has(p.target)))": "",
		"object.spec.valuesFrom.all(v, v.kind == 'Secret' && has(v.valuesKey))":       "",
		"[{'spec': {'values': 1}}].all(object, has(object.spec.values))":              "",
		"object.spec.?chart.orValue({'spce': 1}).spce == 1":                           "",
		"'values' in object.spec.chart.spec.valuesFiles":                              "",
		"object.spec.all(key, object.spec[key] != null)":                              "",
		"semver(object.spec.chart.spec.version, true).isGreaterThan(semver('1.0.0'))": "",
	} {
		got := deadParts(t, Spec{Custom: []CustomRule{{Name: "a", Action: Deny, Expression: expression}}})
		if !strings.HasPrefix(got, want) || want == "" && got != "" || strings.Contains(got, "\n") {
			t.Errorf("%s:\n got %q\nwant %q", expression, got, want)
		}
	}
}

func TestDeadPatterns(t *testing.T) {
	for pattern, want := range map[string]string{
		"team-.*": "no regular expression", "^team": "no regular expression", "Team-*": `cannot contain "T"`, "a,b": "on its own", "a|b": "on its own",
		"a b": `cannot contain " "`, "“team-*”": `cannot contain "“"`, "team_a": `cannot contain "_"`, "team-": "starts and ends", "[A-Z]*": "cannot contain",
		strings.Repeat("?", 64): "at most 63",
		"*":                     "", "team-*": "", "*-prod": "", "t?am-[0-9]": "", "[^a]*": "", `te\am`: "", "${TENANT}-*": "", strings.Repeat("a*", 63): "",
	} {
		for _, spec := range []Spec{
			{Match: Match{Namespaces: []string{pattern}}},
			{Rules: map[string]RuleConfig{crossNamespace: {Action: Deny, Allow: []string{pattern}}}},
			{External: []string{pattern + "/web.v2"}},
			{Exemptions: []Exemption{{Release: pattern + "/*", Rules: []string{"cycle"}, Reason: "old"}}},
		} {
			if got := deadParts(t, spec); !strings.Contains(got, want) || want == "" && got != "" {
				t.Errorf("%+v: got %q, want %q", spec, got, want)
			}
		}
	}
}
