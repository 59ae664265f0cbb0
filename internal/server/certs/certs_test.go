//go:build !unit

package certs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-logr/logr/testr"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

func start(t *testing.T, source *Source) *Source {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- source.Start(ctx) }()
	t.Cleanup(func() {
		cancel()
		testenv.Must(t, <-done)
	})
	return source
}

func serving(source *Source, k keys) error {
	certificate, err := source.GetCertificate(nil)
	if err != nil {
		return err
	}
	if stored := parse(k.cert); len(stored) == 0 || !certificate.Leaf.Equal(stored[0]) {
		return errors.New("the certificate in use is not the stored one")
	}
	return nil
}

func TestTwoSourcesUnderTheShippedRBAC(t *testing.T) {
	ctx := t.Context()
	cluster, install := testenv.Setup(t, testenv.Options{Replicas: testenv.NoReplicas, ByURL: true})
	kubeconfig, err := cluster.TokenKubeconfig(ctx, testenv.Namespace, "helmlatch")
	testenv.Must(t, err)
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	testenv.Must(t, err)
	clientset, err := kubernetes.NewForConfig(config)
	testenv.Must(t, err)
	sources := []*Source{start(t, Managed(clientset, testenv.Namespace, testr.New(t))), start(t, Managed(clientset, testenv.Namespace, testr.New(t)))}

	var secret corev1.Secret
	var validating admissionv1.ValidatingWebhookConfiguration
	inStep := func() error {
		if err := errors.Join(
			cluster.Admin.Get(ctx, client.ObjectKey{Namespace: testenv.Namespace, Name: secretName}, &secret),
			cluster.Admin.Get(ctx, client.ObjectKey{Name: "helmlatch"}, &validating),
		); err != nil {
			return err
		}
		stored := keysOf(secret.Data)
		if err := errors.Join(stored.serves([]string{"localhost", testenv.ServiceHost}, time.Now()),
			serving(sources[0], stored), serving(sources[1], stored)); err != nil {
			return err
		}
		for _, webhook := range validating.Webhooks {
			if !trusts(webhook.ClientConfig.CABundle, parse(stored.cert)[0]) {
				return fmt.Errorf("%s does not trust the certificate", webhook.Name)
			}
		}
		return nil
	}
	testenv.Eventually(t, inStep)

	t.Log("applying the manifests again, as Flux does, changes nothing")
	before := secret.ResourceVersion + " " + validating.ResourceVersion
	testenv.Must(t, install.Reapply(ctx))
	testenv.Must(t, inStep())
	if after := secret.ResourceVersion + " " + validating.ResourceVersion; after != before {
		t.Errorf("resource versions went from %s to %s", before, after)
	}

	t.Log("a webhook configuration that comes back gets the CA")
	testenv.Must(t, cluster.Admin.Delete(ctx, &validating))
	testenv.Must(t, install.Reapply(ctx))
	testenv.Eventually(t, inStep)

	t.Log("a deleted Secret comes back with a new CA")
	testenv.Must(t, cluster.Admin.Delete(ctx, &secret))
	testenv.Eventually(t, inStep)
}

func TestDirIsReadAgain(t *testing.T) {
	dir := t.TempDir()
	if _, err := InDir(dir); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("an empty folder gives %v", err)
	}
	write := func(at time.Time) keys {
		k := issued(t, keys{}, at, "localhost")
		for name, content := range k.data() {
			testenv.Must(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
		}
		return k
	}
	write(time.Now().Add(-2 * certLifetime))
	source, err := InDir(dir)
	testenv.Must(t, err)
	start(t, source)
	if source.Ready() == nil {
		t.Error("ready with an expired certificate")
	}
	renewed := write(time.Now())
	testenv.Eventually(t, func() error { return errors.Join(serving(source, renewed), source.Ready()) })
}
