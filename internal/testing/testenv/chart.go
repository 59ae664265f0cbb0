package testenv

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// applyChart has Helm install, or upgrade to, a copy of the chart whose webhooks call the balancer.
func (in *Install) applyChart(ctx context.Context, dir string, _ Options) error {
	c := in.cluster
	helm, err := Helm(ctx)
	if err != nil {
		return err
	}
	chart, err := os.MkdirTemp(c.dir, "chart")
	if err != nil {
		return err
	}
	if err := os.CopyFS(chart, os.DirFS(dir)); err != nil {
		return err
	}
	// As redirect does.
	if err := errors.Join(
		replaceIn(filepath.Join(chart, "templates", "webhooks.yaml"), "name: helmlatch-webhook,", fmt.Sprintf("name: helmlatch-webhook, port: %d,", in.balancer.port())),
		replaceIn(filepath.Join(chart, "templates", "service.yaml"), "\nspec:\n", "\nspec:\n  type: ExternalName\n  externalName: localhost\n"),
	); err != nil {
		return err
	}
	if err := Run(c.Command(ctx, helm, "upgrade", "--install", "helmlatch", chart, "-n", Namespace, "--create-namespace")).Err(); err != nil {
		return err
	}
	manifest := Run(c.Command(ctx, helm, "get", "manifest", "helmlatch", "-n", Namespace))
	if err := manifest.Err(); err != nil {
		return err
	}
	in.Objects, err = Objects(manifest.Stdout)
	return err
}

func replaceIn(path, old, replacement string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return os.WriteFile(path, []byte(strings.ReplaceAll(string(text), old, replacement)), 0o600)
}
