package repo_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/helmlatch/helmlatch/internal/repo"
)

func kustomization(name, path string) string {
	return fmt.Sprintf(`---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: %s, namespace: flux-system}
spec:
  path: %s
  sourceRef: {kind: GitRepository, name: flux-system}
`, name, path)
}

func repeat(n int, text func(i int) string) string {
	var all strings.Builder
	for i := range n {
		all.WriteString(text(i))
	}
	return all.String()
}

func TestLimitsEndWithOneMessage(t *testing.T) {
	const entry = "-- clusters/prod/apps.yaml --\n"
	const release = "-- apps/r.yaml --\napiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: r}\nspec: {values: {a: b}}\n"
	apps := entry + kustomization("apps", "apps")
	folder := apps + release + "-- apps/kustomization.yaml --\nresources: [r.yaml]\n"
	each := func(format string) string { return repeat(30, func(i int) string { return fmt.Sprintf(format, i) }) }
	const copyOp = "{op: copy, from: /spec/values, path: /spec/values/k%d},"
	const replacement = "{source: {fieldPath: spec.values}, targets: [{select: {name: r}, fieldPaths: [spec.values.k%d], options: {create: true}}]},"
	const copies = "the limit of 10000 copies"
	const objects = "the limit of 10000 objects"
	const object = "{apiVersion: v1, kind: ConfigMap, metadata: {name: c%d}}"
	many := func(n int, format string) string {
		return repeat(n, func(i int) string { return fmt.Sprintf(format, i) })
	}
	for name, files := range map[string]string{
		objects + "|loose files": apps + release + "-- apps/many.yaml --\n" + many(10_000, "---\n"+object+"\n"),
		objects + "|List":        apps + "-- apps/list.yaml --\napiVersion: v1\nkind: List\nitems:\n" + many(10_001, "- "+object+"\n"),
		objects + "|generators":  folder + "configMapGenerator:\n" + many(10_000, "- name: c%d\n"),
		objects + "|one base many times": apps + "-- apps/kustomization.yaml --\nresources:\n" + many(101, "- o%d\n") +
			many(101, "-- apps/o%d/kustomization.yaml --\nnamePrefix: o%[1]d\nresources: [../../base]\n") +
			"-- base/kustomization.yaml --\nresources: [many.yaml]\n-- base/many.yaml --\n" + many(100, "---\n"+object+"\n"),
		"the limit of 128 MiB of YAML": apps + many(13, "-- apps/c%d.yaml --\n{apiVersion: v1, kind: ConfigMap, metadata: {name: c%[1]d}, a: &a "+
			strings.Repeat("a", 128<<10)+", b: ["+strings.Repeat("*a,", 80)+"]}\n"),
		"the limit of 128 MiB of YAML|generator": folder + "configMapGenerator: [{name: c, files: [" + many(130, "k%d=big,") + "]}]\n-- apps/big --\n" + strings.Repeat("a", 1<<20),
		copies + "|inline patch":                 folder + "patches: [{target: {name: r}, patch: '[" + each(copyOp) + "]'}]\n",
		copies + "|patch file":                   folder + "patches: [{target: {name: r}, path: p.yaml}]\n-- apps/p.yaml --\n[" + each(copyOp) + "]\n",
		copies + "|Flux patches":                 apps + "  patches: [" + each("{target: {name: r}, patch: '["+copyOp+"]'},") + "]\n" + release,
		copies + "|replacements":                 folder + "replacements: [" + each(replacement) + "]\n",
		copies + "|plugin": folder + "transformers: [t.yaml]\n-- apps/t.yaml --\napiVersion: builtin\nkind: ReplacementTransformer\n" +
			"metadata: {name: t}\nreplacements: [{path: list.yaml}]\n-- apps/list.yaml --\n[" + each(replacement) + "]\n",
		copies + "|string": folder + "replacements: [" + each("{source: {fieldPath: spec.values.a}, "+
			"targets: [{select: {name: r}, fieldPaths: [spec.values.a], options: {delimiter: x%d, index: -1}}]},") + "]\n",
		"exceeding the limit 3145728": strings.Replace(folder, "a: b", "a: "+strings.Repeat("b", 1<<20), 1) +
			"patches: [{target: {name: r}, patch: '" + repeat(3, func(i int) string { return fmt.Sprintf("\n\n  - "+copyOp[:len(copyOp)-1], i) }) + "'}]\n",
		"YAML nodes or lines": folder + "configurations: [c.yaml]\n-- apps/c.yaml --\n" + strings.Repeat("? ", 3<<20) + "\n",
		"Kustomization flux-system/k32 is nested deeper than the limit of 32 levels": entry + kustomization("k0", "d0") +
			repeat(40, func(i int) string {
				return fmt.Sprintf("-- d%d/next.yaml --\n", i) + kustomization(fmt.Sprint("k", i+1), fmt.Sprint("d", i+1))
			}),
		"Kustomization flux-system/k20000 is beyond the limit of 20000 Kustomizations": entry +
			repeat(20_001, func(i int) string { return kustomization(fmt.Sprint("k", i), "apps") }),
		"the build includes more than the limit of 20000 folders": entry + kustomization("apps", "d0") +
			repeat(70, func(i int) string {
				return fmt.Sprintf("-- d%d/kustomization.yaml --\nresources: [../d%d, ../d%[2]d/]\n", i, i+1)
			}) + "-- d70/kustomization.yaml --\nnamespace: apps\n",
		"aliases expand the document beyond the limit": entry + kustomization("apps", "apps") +
			"-- apps/kustomization.yaml --\nresources: [a.yaml]\n" +
			"-- apps/a.yaml --\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\na0: &a0 x\n" +
			repeat(60, func(i int) string { return fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i) }),
		"Kustomization flux-system/apps never settles": entry + kustomization("apps", "apps") +
			"  postBuild: {substituteFrom: [{kind: ConfigMap, name: own}]}\n" +
			"-- apps/own.yaml --\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: own, namespace: flux-system}\ndata: {TEXT: '${TEXT:=a}a'}\n",
	} {
		t.Run(name, func(t *testing.T) {
			want, _, _ := strings.Cut(name, "|")
			t.Chdir(extract(t, txtar.Parse([]byte(files)), ""))
			clusters, err := repo.Load(t.Context(), []string{"clusters/prod/apps.yaml"}, repo.Options{})
			if err != nil {
				t.Fatal(err)
			}
			if got := clusters[0].Problems; len(got) != 1 || !got[0].Failed() || !strings.Contains(got[0].Message, want) {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestLoadStopsWhenCancelled(t *testing.T) {
	files := "-- clusters/prod/apps.yaml --\n" + kustomization("apps", "apps") + "-- apps/empty.yaml --\n"
	t.Chdir(extract(t, txtar.Parse([]byte(files)), ""))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if _, err := repo.Load(ctx, nil, repo.Options{Progress: func(string, int, int) { cancel() }}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the context's error", err)
	}
}

// stuckReader stands for any work that takes no context, as a kustomize build does.
type stuckReader struct {
	started func()
	release <-chan struct{}
}

func (r stuckReader) Read([]byte) (int, error) {
	r.started()
	<-r.release
	return 0, io.EOF
}

func TestLoadDoesNotWaitForWorkInProgress(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if _, err := repo.Load(ctx, []string{"-"}, repo.Options{Stdin: stuckReader{cancel, t.Context().Done()}}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the context's error", err)
	}
}
