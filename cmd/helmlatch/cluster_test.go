//go:build !unit

package main

import (
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

// TestCluster runs check and graph against a real API server with no webhook,
// as before an install. READER is the kubeconfig of an account that the script gives its rights.
func TestCluster(t *testing.T) {
	cluster := testenv.New(t)
	testenv.Must(t, cluster.Kubectl(t.Context(), "", "create", "serviceaccount", "-n", "kube-system", "reader").Err())
	reader, err := cluster.TokenKubeconfig(t.Context(), "kube-system", "reader")
	testenv.Must(t, err)
	t.Run("interrupt", func(t *testing.T) { interruptWaitingCommands(t, cluster) })
	root, err := testenv.Root()
	testenv.Must(t, err)
	testscript.Run(t, scripts("testdata/cluster",
		"KUBECONFIG="+cluster.Kubeconfig, "READER="+reader, "KUBECACHEDIR="+t.TempDir(), "CRD="+filepath.Join(root, "config", "crd"),
		"PATH="+os.Getenv("PATH")+string(filepath.ListSeparator)+cluster.Assets))
}

// interruptWaitingCommands leaves the cluster with no release, as it found it.
func interruptWaitingCommands(t *testing.T, cluster *testenv.Cluster) {
	kubectl := func(stdin, args string) {
		testenv.Must(t, cluster.Kubectl(t.Context(), stdin, strings.Fields(args)...).Err())
	}
	kubectl(strings.Replace(rangedRelease, "namespace: apps", "namespace: default\n  finalizers: [example.com/wait]", 1)+"  interval: 1m\n", "create -f -")
	for _, c := range []struct{ args, waiting, said string }{
		{"watch web", "web", "interrupted; the rollout goes on"},
		{"delete web", "[y/N]", "helmlatch: interrupted"},
		{"delete web --yes", "waiting for", "helmlatch: interrupted: "},
	} {
		p := exec.CommandContext(t.Context(), "helmlatch", append(strings.Fields(c.args), "-n", "default", "--kubeconfig", cluster.Kubeconfig)...)
		_, _ = p.StdinPipe() // It stays open, so the question gets no answer.
		stderr, err := p.StderrPipe()
		testenv.Must(t, errors.Join(err, p.Start()))
		var said bytes.Buffer
		for !strings.Contains(said.String(), c.waiting) {
			if _, err := io.CopyN(&said, stderr, 1); err != nil {
				t.Fatalf("%s ended early: %s", c.args, &said)
			}
		}
		testenv.Must(t, p.Process.Signal(os.Interrupt))
		_, _ = said.ReadFrom(stderr)
		if _ = p.Wait(); p.ProcessState.ExitCode() != 2 || !strings.Contains(said.String(), c.said) {
			t.Errorf("%s: %s, and %q", c.args, p.ProcessState, &said)
		}
	}
	kubectl("", `patch helmrelease web -n default --type=merge -p {"metadata":{"finalizers":null}}`)
}
