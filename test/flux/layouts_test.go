package flux_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

const (
	// syncName names the GitRepository and the Kustomization of a repository.
	syncName  = "sync"
	entryFile = "clusters/test/apps.yaml"
	// The operator does not run here. This only tells check the version of Flux.
	instanceFile = "clusters/test/instance.yaml"
	instance     = `{apiVersion: fluxcd.controlplane.io/v1, kind: FluxInstance, metadata: {name: flux, namespace: flux-system}, spec: {distribution: {version: 2.9.x}}}`
)

// layout is a generated repository, whose Kustomization applies ./apps to one namespace.
type layout struct {
	random    *rand.Rand
	namespace string
	files     map[string]string
	releases  int
}

func (l *layout) String() (text string) {
	for _, name := range slices.Sorted(maps.Keys(l.files)) {
		if name != instanceFile {
			text += fmt.Sprintf("-- %s --\n%s\n", name, l.files[name])
		}
	}
	return text
}

// pick returns the usual text, or with a chance of one in n an odd one.
func (l *layout) pick(n int, usual string, odd ...string) string {
	if l.random.IntN(n) > 0 {
		return usual
	}
	return odd[l.random.IntN(len(odd))]
}

func generateLayout(random *rand.Rand, namespace string) *layout {
	l := &layout{random: random, namespace: namespace, files: map[string]string{instanceFile: instance}}
	const from = "substituteFrom: [{kind: ConfigMap, name: settings}]"
	const inline = `substitute: {SITE: north, DECIMAL: "1.10", PAIR: "a: b", EMPTY: "", quote: '"'}`
	postBuild := l.pick(2, inline, from, from+", "+inline, "substituteStrategy: Always", "substitute: {}", "substitute: {a-b: c}")
	l.files[entryFile] = fmt.Sprintf(`apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: %[1]s}
%[3]s
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: %[2]s, namespace: %[1]s}
spec:
  interval: 1h
  retryInterval: 1h
  prune: false
  path: ./apps
  sourceRef: {kind: GitRepository, name: %[2]s}
  %[4]s
  %[5]s
`, namespace, syncName,
		l.pick(3, `data: {SITE: "so\nuth", DECIMAL: "2.0"}`, "", "data: {SITE: south, tls.crt: x}"),
		l.pick(5, "postBuild: {"+postBuild+"}", ""),
		l.pick(3, "", "targetNamespace: "+namespace, "namePrefix: p-", "commonMetadata: {labels: {tier: a}}",
			`patches: [{target: {kind: HelmRelease}, patch: '[{"op": "add", "path": "/spec/chart/spec/version", "value": "2.0.0"}]'}]`))
	l.folder("apps", 0)
	return l
}

func (l *layout) folder(dir string, depth int) (hasKustomization bool) {
	var resources []string
	for i := range 1 + l.random.IntN(2) {
		name := fmt.Sprint("r", i, l.pick(6, ".yaml", ".yml", ".json", ".YAML"))
		l.files[dir+"/"+name], resources = l.file(), append(resources, name)
	}
	if depth < 2 && l.random.IntN(3) == 0 {
		if name := l.pick(4, "sub", ".hidden"); l.folder(dir+"/"+name, depth+1) {
			resources = append(resources, name)
		}
	}
	if stray := l.pick(8, "", "# nothing\n", "replicas: 2\n", "- a\n", "---\n---\n"); stray != "" {
		l.files[dir+"/stray.yaml"] = stray
	}
	if l.random.IntN(3) > 0 {
		return false
	}
	list := "resources: [" + strings.Join(resources, ", ") + "]\n"
	l.files[dir+"/"+l.pick(6, "kustomization.yaml", "kustomization.yml", "Kustomization")] = l.pick(3, list,
		list+"namespace: "+l.namespace, list+"nameSuffix: -s", "resources: []", "", "resources: [gone.yaml]",
		"apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n"+list)
	return true
}

func (l *layout) file() string {
	text := l.release()
	switch l.pick(3, "", "two", "list", "crlf", "bom", "ended") {
	case "two":
		return text + "---\n# between\n---\n" + l.release()
	case "list":
		return "apiVersion: v1\nkind: List\nitems:\n- " + strings.ReplaceAll(text, "\n", "\n  ")
	case "crlf":
		return strings.ReplaceAll(text, "\n", "\r\n")
	case "bom":
		return "\ufeff" + text
	case "ended":
		return "---\n" + text + "...\n"
	}
	return text
}

func (l *layout) release() string {
	l.releases++
	name := fmt.Sprint("r", l.releases)
	const prefix = "kustomize.toolkit.fluxcd.io/"
	return fmt.Sprintf(`apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: %s
  %s
  %s
spec:
  suspend: true
  interval: 1h
  chart:
    spec:
      chart: app
      version: %s
      sourceRef: {kind: HelmRepository, name: charts}
  values:
    setting: %s
`,
		l.pick(8, name, "r1", name+"-${SITE}", name+"-${OTHER:=x}"),
		l.pick(16, "namespace: "+l.namespace, ""),
		l.pick(6, "", "annotations: {"+prefix+"ssa: Ignore}", "labels: {"+prefix+"reconcile: disabled}", "labels: {"+prefix+"ssa: IfNotPresent}",
			"annotations: {"+prefix+"substitute: disabled}", `annotations: {config.kubernetes.io/local-config: "true"}`),
		l.pick(16, "1.0.0", "1.0", `"1.0"`),
		l.pick(2, "plain",
			"off", `"off"`, "0o17", "017", "1_000", "1e3", "2001-01-01", "~", "!!str 1", "{80: http}", "{true: a}", "{{ .Values.a }}",
			"{a: 1, a: 2}", "{a: &a {x: 1}, b: {<<: *a, y: 2}}", "[yes, No]", ">-\n      folded\n      text",
			"${SITE}", `"${DECIMAL}"`, "${quote}${DECIMAL}${quote}", "${PAIR}", "a${EMPTY}", "${UNSET}", "${UNSET:=fallback}", "${SITE:=${UNSET}}",
			"$${SITE}", "$SITE $$", "${SITE^^}", "${SITE/o/0}", "${#SITE}", "${SITE:1:2}", "${items[0]}", "|\n      echo ${SITE}\n      done"))
}
