//go:build flux

package flux_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

func findController(name string) (string, error) {
	const want = "a folder that holds the helm-controller, kustomize-controller and source-controller binaries of Flux 2.9 or newer"
	dir := os.Getenv("FLUX_CONTROLLERS")
	if dir == "" {
		return "", errors.New("FLUX_CONTROLLERS is not set: set it to " + want)
	}
	binary, err := exec.LookPath(dir + string(filepath.Separator) + name)
	if err != nil {
		return "", fmt.Errorf("FLUX_CONTROLLERS must be %s: %w", want, err)
	}
	return binary, nil
}

// controller is a running Flux controller.
type controller struct {
	name string
	stop func()

	mu  sync.Mutex
	log strings.Builder
}

// startController runs a controller for one namespace or, with "", for all.
func startController(cluster *testenv.Cluster, name, namespace string, flags ...string) (*controller, error) {
	binary, err := findController(name)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	c := &controller{name: name}
	kubeconfig, err := identity(ctx, cluster, c.name)
	if err != nil {
		cancel(nil)
		return nil, err
	}
	cmd := cluster.Daemon(ctx, binary, append(flags, fmt.Sprint("--watch-all-namespaces=", namespace == ""),
		"--metrics-addr=127.0.0.1:0", "--health-addr=127.0.0.1:0", "--log-encoding=console",
		"--requeue-dependency=1s", "--min-retry-delay=200ms", "--max-retry-delay=2s")...)
	cmd.Env = append(cmd.Env, "KUBECONFIG="+kubeconfig, "RUNTIME_NAMESPACE="+namespace)
	cmd.Stdout, cmd.Stderr = c, c
	if err := cmd.Start(); err != nil {
		cancel(nil)
		return nil, err
	}
	var running sync.WaitGroup
	running.Go(func() { cancel(errors.Join(errors.New("it exited"), cmd.Wait())) })
	c.stop = func() {
		cancel(nil)
		running.Wait()
	}
	err = testenv.Poll(ctx, func() error {
		if !strings.Contains(c.logs(), "Starting workers") {
			return errors.New("its workers have not started")
		}
		return nil
	})
	if err != nil {
		c.stop()
		return nil, fmt.Errorf("starting %s: %w\n%s", binary, err, c.logs())
	}
	return c, nil
}

const identityManifests = `
apiVersion: v1
kind: Namespace
metadata: {name: flux-system}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: %[1]s, namespace: flux-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: %[1]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, name: %[1]s, namespace: flux-system}]
`

// identity returns a kubeconfig for the service account that Flux's install gives
// a controller. Admission tells a prune from a person's DELETE by it.
func identity(ctx context.Context, cluster *testenv.Cluster, name string) (string, error) {
	if err := testenv.Apply(ctx, cluster.Admin, fmt.Sprintf(identityManifests, name)); err != nil {
		return "", err
	}
	return cluster.TokenKubeconfig(ctx, "flux-system", name)
}

func (c *controller) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.log.Write(p)
}

func (c *controller) logs() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.log.String()
}
