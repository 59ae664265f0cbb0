//go:build !unit

package schema

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

var soundObjects = []string{
	`{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, spec: {interval: 1h, releaseName: web, maxHistory: 3, values: {a: b},
	  chart: {spec: {chart: web, version: 1.0.0, reconcileStrategy: Revision, valuesFiles: [a], sourceRef: {kind: HelmRepository, name: a}, verify: {provider: cosign}}},
	  dependsOn: [{name: db, namespace: data}], install: {crds: Skip, remediation: {retries: 1}, strategy: {name: RetryOnFailure, retryInterval: 1m}},
	  valuesFrom: [{kind: Secret, name: a, valuesKey: a.yaml, optional: true}], kubeConfig: {secretRef: {name: a}},
	  postRenderers: [{kustomize: {patches: [{patch: a, target: {kind: Service}}], images: [{name: a, newTag: b}]}}]}}`,
	`{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, spec: {interval: 1h, chartRef: {kind: OCIRepository, name: a}, driftDetection: {mode: warn}}}`,
	`{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, spec: {interval: 1h, prune: true, force: false, path: ./a, targetNamespace: a,
	  sourceRef: {kind: GitRepository, name: a}, dependsOn: [{name: a}], components: [a], decryption: {provider: sops}, commonMetadata: {labels: {a: b}},
	  postBuild: {substitute: {A: b}, substituteFrom: [{kind: Secret, name: a, optional: true}]}, healthChecks: [{kind: Deployment, name: a}]}}`,
	`{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, spec: {interval: 1m, timeout: 60s, url: "https://example.invalid/a", ref: {branch: main},
	  provider: azure, serviceAccountName: a, verify: {mode: HEAD, secretRef: {name: a}}}}`,
	`{apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, spec: {interval: 1h, url: "oci://example.invalid/a", layerSelector: {operation: copy}}}`,
	`{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, spec: {url: "oci://example.invalid", type: oci, provider: generic}}`,
	`{apiVersion: source.toolkit.fluxcd.io/v1, kind: Bucket, spec: {interval: 1h, bucketName: a, endpoint: a, provider: aws, sts: {provider: aws, endpoint: "https://a"}}}`,
}

// slot is a place in an object that holds a value.
type slot struct {
	parent map[string]any
	key    string
	list   []any
	index  int
}

func slotsOf(value any) (slots []slot) {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			slots = append(append(slots, slot{parent: value, key: key}), slotsOf(value[key])...)
		}
	case []any:
		for i := range value {
			slots = append(append(slots, slot{list: value, index: i}), slotsOf(value[i])...)
		}
	}
	return slots
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func damage(r *rand.Rand, object map[string]any) {
	metadata, _ := object["metadata"].(map[string]any)
	slots := slotsOf(object["spec"])
	s, other := pick(r, slots...), pick(r, slots...)
	value := pick[any](r, nil, nil, "", "other", "1d", "5m", "generic", "RemediateOnFailure", strings.Repeat("a", 64), 1, 1.5, true, []any{}, []any{"a"}, map[string]any{}, map[string]any{"name": "a"})
	text := pick(r, "a", "A", "a.b/c", "a/b/c", "a b", "-a", strings.Repeat("a", 64))
	switch way := r.IntN(10); {
	case way == 0:
		metadata[pick(r, "labels", "annotations", "lables")] = map[string]any{text: pick(r, "a", "", "a b")}
	case way == 1 && !strings.Contains(text, "/"):
		metadata["name"] = text
	case s.parent == nil:
		s.list[s.index] = value
	case way == 2:
		delete(s.parent, s.key)
	case way == 3:
		s.parent[pick(r, s.key+"s", strings.ToLower(s.key), strings.ToUpper(s.key))] = s.parent[s.key]
	case way == 4 && other.parent != nil:
		other.parent[s.key] = value
	default:
		s.parent[s.key] = value
	}
}

func TestFaultsAgreeWithADryRun(t *testing.T) {
	c, r, refusals := testenv.New(t), rand.New(rand.NewPCG(1, 2)), 0
	const rounds = 500
	for i := range rounds {
		u := &unstructured.Unstructured{}
		testenv.Must(t, u.UnmarshalJSON(applied(t, soundObjects[i%len(soundObjects)]).JSON))
		u.SetNamespace("default")
		u.SetName("web")
		isDamaged := i >= len(soundObjects)
		if isDamaged {
			damage(r, u.Object)
		}
		raw, err := json.Marshal(u.Object)
		testenv.Must(t, err)
		err = c.Admin.Patch(t.Context(), u, client.RawPatch(types.ApplyPatchType, raw), client.DryRunAll, client.FieldOwner("test"))
		if err != nil && (!isDamaged || apierrors.IsTimeout(err) || apierrors.IsNotFound(err)) {
			t.Fatalf("%s: %v", raw, err)
		} else if err != nil {
			refusals++
		}
		// The server has the CRDs of Flux 2.9.
		if got := report(&inventory.Cluster{Flux: inventory.Flux{{Version: "2.9.0"}}}, applied(t, string(raw))); (got == "") != (err == nil) {
			t.Errorf("%s\nhelmlatch: %s\nserver: %v", raw, got, err)
		}
	}
	if refusals < rounds/4 || refusals > rounds*9/10 {
		t.Errorf("the server refused %d of %d: too few of one answer to compare", refusals, rounds)
	}
}
