package testenv

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/lockedfile"
)

const (
	kubernetesVersion = "1.34"
	setupEnvtest      = "sigs.k8s.io/controller-runtime/tools/setup-envtest@release-0.22"
)

// Root returns the checkout that holds the working directory.
func Root() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for !exists(filepath.Join(dir, "internal", "schema", "crds")) {
		if dir == filepath.Dir(dir) {
			return "", errors.New("the working directory is not inside a helmlatch checkout")
		}
		dir = filepath.Dir(dir)
	}
	return dir, nil
}

// Binary returns HELMLATCH_BINARY, or else builds the checkout's helmlatch.
// The go command leaves a binary that is up to date alone.
func Binary(ctx context.Context) (string, error) {
	if path := os.Getenv("HELMLATCH_BINARY"); path != "" {
		return filepath.Abs(path)
	}
	return inBin("test", func(dir string) (string, error) {
		path := filepath.Join(dir, "helmlatch")
		_, err := output(ctx, "go", "build", "-buildvcs=false", "-ldflags=-w", "-o", path, "github.com/helmlatch/helmlatch/cmd/helmlatch")
		return path, err
	})
}

// Tool finds a program on PATH or in KUBEBUILDER_ASSETS, or else installs its conda-forge package into bin/.
func Tool(ctx context.Context, name, condaPackage string) (string, error) {
	if path, err := exec.LookPath(name); err == nil {
		return path, nil
	}
	if dir := os.Getenv("KUBEBUILDER_ASSETS"); dir != "" && exists(filepath.Join(dir, name)) {
		return filepath.Abs(filepath.Join(dir, name))
	}
	dir, err := fromConda(ctx, "conda-"+name, []string{name}, condaPackage)
	if err != nil {
		return "", fmt.Errorf("%s is not on PATH: %w", name, err)
	}
	return filepath.Join(dir, name), nil
}

// Helm returns the Helm command line.
func Helm(ctx context.Context) (string, error) { return Tool(ctx, "helm", "kubernetes-helm") }

// serverBinaries returns a folder with kube-apiserver, etcd and kubectl.
func serverBinaries(ctx context.Context) (string, error) {
	programs := []string{"kube-apiserver", "etcd", "kubectl"}
	if dir := os.Getenv("KUBEBUILDER_ASSETS"); dir != "" {
		if err := holds(dir, programs); err != nil {
			return "", fmt.Errorf("KUBEBUILDER_ASSETS: %w", err)
		}
		return filepath.Abs(dir)
	}
	dir, condaErr := fromConda(ctx, "conda-kubernetes-"+kubernetesVersion, programs,
		"kubernetes-server="+kubernetesVersion, "kubernetes-client="+kubernetesVersion, "etcd")
	if condaErr == nil {
		return dir, nil
	}
	dir, err := inBin("envtest", func(dir string) (string, error) {
		return output(ctx, "go", "run", setupEnvtest, "use", kubernetesVersion+".x", "--bin-dir", dir, "-p", "path")
	})
	if err != nil {
		return "", fmt.Errorf("no kube-apiserver, etcd and kubectl: set KUBEBUILDER_ASSETS to a folder that holds them\n"+
			"conda-forge: %w\nsetup-envtest: %w", condaErr, err)
	}
	return dir, nil
}

func fromConda(ctx context.Context, name string, programs []string, packages ...string) (string, error) {
	return inBin(name, func(prefix string) (string, error) {
		dir := filepath.Join(prefix, "bin")
		if holds(dir, programs) == nil {
			return dir, nil
		}
		for _, conda := range []string{"micromamba", "conda"} {
			if _, err := exec.LookPath(conda); err != nil {
				continue
			}
			fmt.Fprintf(os.Stderr, "installing %s from conda-forge into %s\n", strings.Join(packages, " "), prefix)
			// conda refuses the folder that an interrupted install leaves.
			if err := os.RemoveAll(prefix); err != nil {
				return "", err
			}
			args := append([]string{"create", "-q", "-y", "-p", prefix, "--override-channels", "-c", "conda-forge"}, packages...)
			if _, err := output(ctx, conda, args...); err != nil {
				return "", err
			}
			return dir, holds(dir, programs)
		}
		return "", errors.New("neither micromamba nor conda is on PATH")
	})
}

// inBin runs fill on bin/name under a lock, since go test runs packages in parallel.
func inBin(name string, fill func(dir string) (string, error)) (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	bin := filepath.Join(root, "bin")
	if err := os.MkdirAll(bin, 0o755); err != nil {
		return "", err
	}
	unlock, err := lockedfile.MutexAt(filepath.Join(bin, "."+name+".lock")).Lock()
	if err != nil {
		return "", err
	}
	defer unlock()
	return fill(filepath.Join(bin, name))
}

func holds(dir string, programs []string) error {
	for _, name := range programs {
		if !exists(filepath.Join(dir, name)) {
			return fmt.Errorf("no %s in %s", name, dir)
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func output(ctx context.Context, name string, args ...string) (string, error) {
	r := Run(exec.CommandContext(ctx, name, args...))
	return strings.TrimSpace(r.Stdout), r.Err()
}

// Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	// Code is the exit code, or -1 if the command did not run or was killed.
	Code    int
	command string
}

// Err describes a failure, with the command's output. It is nil for exit code 0.
func (r Result) Err() error {
	if r.Code == 0 {
		return nil
	}
	return fmt.Errorf("%s: exit code %d\n%s%s", r.command, r.Code, r.Stdout, r.Stderr)
}

// Run runs cmd and collects its output.
func Run(cmd *exec.Cmd) Result {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	code := cmd.ProcessState.ExitCode()
	if code == -1 {
		fmt.Fprintln(&stderr, err)
	}
	return Result{Stdout: stdout.String(), Stderr: stderr.String(), Code: code, command: strings.Join(cmd.Args, " ")}
}

// binary spares each later run the go command's check of the sources.
func (c *Cluster) binary(ctx context.Context) (path string, err error) {
	c.building.Lock()
	defer c.building.Unlock()
	if c.built == "" {
		if path, err = Binary(ctx); err != nil {
			return "", err
		}
		c.built = path
	}
	return c.built, nil
}
