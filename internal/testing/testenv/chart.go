package testenv

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
)

var serviceOfWebhook = regexp.MustCompile(`service: \{.*, path: (/\w+)\}`)

// applyChart has Helm install, or upgrade to, a copy of the chart whose webhooks call the balancer.
func (in *Install) applyChart(ctx context.Context, dir string) error {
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
	webhooks := filepath.Join(chart, "templates", "webhooks.yaml")
	text, err := os.ReadFile(webhooks)
	if err != nil {
		return err
	}
	if err := os.WriteFile(webhooks, serviceOfWebhook.ReplaceAll(text, []byte("url: "+in.URL+"$1")), 0o600); err != nil {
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
