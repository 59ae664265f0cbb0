// Command demo runs helmlatch behind a throwaway API server on loopback and applies examples/.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

// step is a shell command that is shown and run. The demo fails unless it ends as the step says.
type step struct {
	title, command string
	refused        bool
	prints         string
}

func steps() []step {
	return []step{
		{"A sound set of releases is admitted", "kubectl kustomize examples/releases | kubectl apply --server-side -f -", false, "web serverside-applied"},
		{"A cycle is refused", "kubectl apply --server-side -f examples/refused/cycle.yaml", true, "[cycle]"},
		{"So is a dependency at the wrong version", "kubectl apply --server-side -f examples/refused/version-mismatch.yaml", true, "[version-mismatch]"},
		{"So is an upgrade that leaves a dependent's range", "kubectl apply --server-side -f examples/refused/breaks-dependents.yaml", true, "[breaks-dependents]"},
		{
			"The post-renderers' digest was stamped",
			`kubectl -n apps get helmrelease web -o jsonpath='{.metadata.annotations.helmlatch\.io/post-renderers-digest}'`, false, "sha256:",
		},
		{
			"The range became a gate, which holds api until postgres is Ready and in range",
			`kubectl -n apps get helmrelease api -o jsonpath='{.spec.dependsOn[0].readyExpr}' | head -n 1`, false, "// helmlatch: needs data/postgres",
		},
	}
}

func main() {
	keep := flag.Bool("keep", false, "apply only the sound examples, and keep the cluster until interrupted")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, *keep)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, keep bool) (err error) {
	root, err := testenv.Root()
	if err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, "Building helmlatch...")
	binary, err := testenv.Binary(ctx)
	if err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, "Starting etcd and kube-apiserver, with Flux's CRDs...")
	cluster, err := testenv.Start(ctx)
	if err != nil {
		return err
	}
	defer func() {
		fmt.Fprintln(os.Stderr, "\nRemoving the cluster...")
		err = errors.Join(err, cluster.Stop())
	}()
	fmt.Fprintln(os.Stderr, "Installing config/default...")
	install, err := cluster.Install(ctx, testenv.Options{Binary: binary})
	if err != nil {
		return err
	}

	shown := steps()
	if keep {
		shown = shown[:1]
	}
	for _, s := range shown {
		if err := s.run(ctx, cluster, root); err != nil {
			return err
		}
	}
	if keep {
		file := filepath.Join(root, "bin", "dev.env")
		if err := os.WriteFile(file, []byte(environment(cluster, binary)), 0o600); err != nil {
			return err
		}
		defer os.Remove(file)
		fmt.Printf(`
The cluster is up. No Flux controller runs in it, so nothing is really deployed.
In another terminal, follow docs/tutorial.md, or try:

  . bin/dev.env
  kubectl apply --server-side -f examples/refused/cycle.yaml
  helmlatch graph --cluster
  curl -k -H "Authorization: Bearer $(kubectl -n kube-system create token scraper)" https://%s/metrics

Ctrl-C removes the cluster.
`, install.Replicas[0].Addrs().Metrics)
		standIn(ctx, cluster.Admin)
	}
	return nil
}

// environment is a script that points a shell at the cluster, its kubectl and its helmlatch.
func environment(cluster *testenv.Cluster, binary string) string {
	return fmt.Sprintf("export KUBECONFIG=%s PATH=%s:%s:\"$PATH\"\n", quote(cluster.Kubeconfig), quote(filepath.Dir(binary)), quote(cluster.Assets))
}

func (s step) run(ctx context.Context, cluster *testenv.Cluster, dir string) error {
	fmt.Printf("\n# %s\n$ %s\n", s.title, s.command)
	cmd := cluster.Command(ctx, "sh", "-c", s.command)
	cmd.Dir = dir
	result := testenv.Run(cmd)
	output := strings.TrimSpace(result.Stdout + result.Stderr)
	fmt.Println(output)
	if s.refused != (result.Code != 0) || !strings.Contains(output, s.prints) {
		return fmt.Errorf("got exit code %d; want refused=%t and %q in the output", result.Code, s.refused, s.prints)
	}
	return nil
}

func quote(path string) string {
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}
