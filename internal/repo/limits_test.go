package render_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	render "github.com/helmlatch/helmlatch/internal/repo"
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
	for want, files := range map[string]string{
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
		t.Run(want, func(t *testing.T) {
			t.Chdir(extract(t, txtar.Parse([]byte(files)), ""))
			clusters, err := render.Load(t.Context(), []string{"clusters/prod"}, render.Options{})
			if err != nil {
				t.Fatal(err)
			}
			if got := clusters[0].Problems; len(got) != 1 || got[0].Incomplete || !strings.Contains(got[0].Message, want) {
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
	if _, err := render.Load(ctx, nil, render.Options{Progress: func(int, int) { cancel() }}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the context's error", err)
	}
}
