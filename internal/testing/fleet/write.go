package fleet

import (
	"bytes"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"
)

// YAML returns the fleet as one file, in an order that is not the order of dependencies.
func (f Fleet) YAML() []byte {
	documents := make([][]byte, len(f))
	for i, j := range rand.New(rand.NewPCG(2, 0)).Perm(len(f)) {
		documents[i] = f[j].YAML()
	}
	return bytes.Join(documents, []byte("---\n"))
}

// WriteDir writes a file for each release, in a folder for each namespace.
func (f Fleet) WriteDir(dir string) error {
	for _, r := range f {
		folder := filepath.Join(dir, r.Namespace)
		if err := os.MkdirAll(folder, 0o750); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(folder, r.Name+".yaml"), r.YAML(), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// JSON returns the release as a body for the API server.
func (r *Release) JSON() ([]byte, error) { return yaml.YAMLToJSON(r.YAML()) }

// YAML returns the release's manifest.
func (r *Release) YAML() []byte {
	out := fmt.Appendf(nil, `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: %s
  namespace: %s
`, r.Name, r.Namespace)
	if r.AppliedBy != "" {
		out = fmt.Appendf(out, "  labels:\n    kustomize.toolkit.fluxcd.io/name: %s\n    kustomize.toolkit.fluxcd.io/namespace: flux-system\n", r.AppliedBy)
	}
	if r.Ranged {
		out = append(out, "  annotations:\n    helmlatch.io/depends-on: |\n"...)
		for _, d := range r.DependsOn {
			// Vary the bounds, so that a cache of parsed ranges is not flattered.
			out = fmt.Appendf(out, "      - name: %s\n        namespace: %s\n        version: \">=%d.%d.0\"\n",
				d.Name, d.Namespace, d.Major, min(r.Minor, d.Minor))
		}
	}
	chart, _, _ := strings.Cut(r.Name, "-")
	out = fmt.Appendf(out, `spec:
  interval: 30m
  chart:
    spec:
      chart: %s
      version: "%d.%d.0"
      sourceRef:
        kind: HelmRepository
        name: charts
        namespace: flux-system
`, chart, r.Major, r.Minor)
	if len(r.DependsOn) > 0 {
		out = append(out, "  dependsOn:\n"...)
	}
	for _, d := range r.DependsOn {
		out = fmt.Appendf(out, "    - name: %s\n      namespace: %s\n", d.Name, d.Namespace)
	}
	if r.PostRenderer {
		out = fmt.Appendf(out, `  postRenderers:
    - kustomize:
        patches:
          - target:
              kind: Deployment
              name: %s
            patch: |
              - op: add
                path: /spec/revisionHistoryLimit
                value: 3
`, r.Name)
	}
	return slices.Concat(out, r.values())
}

func (r *Release) values() []byte {
	if r.ValuesSize == 0 {
		return nil
	}
	seed := fnv.New64a()
	_, _ = seed.Write([]byte(r.Name))
	rng := rand.New(rand.NewPCG(seed.Sum64(), 0))
	out := []byte("  values:\n")
	for i := 0; len(out) < r.ValuesSize; i++ {
		out = fmt.Appendf(out, `    %s%d:
      replicas: %d
      image:
        repository: registry.example.com/%s
        digest: "sha256:%016x%016x"
      resources:
        limits:
          memory: %dMi
      ports:
        - name: http
          containerPort: %d
      env:
        - name: UPSTREAM
          value: https://%s.%s.example.com
        - name: VERBOSE
          value: "false"
`, word(rng), i, 1+rng.IntN(5), word(rng), rng.Uint64(), rng.Uint64(), 64<<rng.IntN(5), 8000+rng.IntN(1000), word(rng), r.Namespace)
	}
	return out
}
