package main

import (
	"os"
	"path/filepath"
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
	root, err := testenv.Root()
	testenv.Must(t, err)
	testscript.Run(t, scripts("testdata/cluster",
		"KUBECONFIG="+cluster.Kubeconfig, "READER="+reader, "KUBECACHEDIR="+t.TempDir(), "CRD="+filepath.Join(root, "config", "crd"),
		"PATH="+os.Getenv("PATH")+string(filepath.ListSeparator)+cluster.Assets))
}
