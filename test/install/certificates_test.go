package install_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/open-policy-agent/cert-controller/pkg/rotator"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

// underWrites runs change while dry runs pass through the webhooks, and fails the test if one is refused.
func underWrites(t *testing.T, cluster *testenv.Cluster, change func()) {
	t.Helper()
	repeating(t, func() error {
		return testenv.Apply(t.Context(), cluster.Admin, release("default", "traffic", "", ""), client.DryRunAll)
	}, change)
}

// repeating makes a write over and over, from before a change until after it, and fails if one does.
func repeating(t *testing.T, write func() error, change func()) {
	t.Helper()
	var writers sync.WaitGroup
	var done atomic.Bool
	var written atomic.Int64
	defer writers.Wait()
	defer done.Store(true)
	for range 4 {
		writers.Go(func() {
			for !done.Load() {
				if err := write(); err != nil {
					t.Error(err)
				}
				written.Add(1)
				time.Sleep(10 * time.Millisecond)
			}
		})
	}
	awaitWrites := func() {
		goal := written.Load() + 20
		testenv.Eventually(t, func() error {
			if written.Load() < goal {
				return errors.New("too few writes")
			}
			return nil
		})
	}
	awaitWrites()
	change()
	awaitWrites()
}

func readSecret(t *testing.T, cluster *testenv.Cluster) *corev1.Secret {
	t.Helper()
	secret := &corev1.Secret{}
	testenv.Must(t, cluster.Admin.Get(t.Context(), client.ObjectKey{Namespace: testenv.Namespace, Name: "helmlatch-webhook-tls"}, secret))
	return secret
}

func dial(replica *testenv.Replica, secret *corev1.Secret) (*tls.Conn, error) {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(secret.Data["ca.crt"])
	return tls.Dial("tcp", replica.Addrs().Webhook, &tls.Config{RootCAs: roots, ServerName: testenv.ServiceHost})
}

// awaitFreshCertificate waits until every replica serves the Secret's certificate, and that has months to go.
func awaitFreshCertificate(t *testing.T, cluster *testenv.Cluster, install *testenv.Install) (secret *corev1.Secret) {
	t.Helper()
	testenv.Eventually(t, func() error {
		secret = readSecret(t, cluster)
		for i, replica := range install.Replicas {
			conn, err := dial(replica, secret)
			if err != nil {
				return err
			}
			served := conn.ConnectionState().PeerCertificates[0]
			_ = conn.Close()
			text := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: served.Raw})
			if string(text) != string(secret.Data["tls.crt"]) || time.Until(served.NotAfter) < 300*24*time.Hour {
				return fmt.Errorf("replica %d serves another certificate, which ends %s", i, served.NotAfter)
			}
		}
		return nil
	})
	return secret
}

// nearItsEnd replaces the Secret's certificate with one from the same CA that has a day left.
func nearItsEnd(t *testing.T, secret *corev1.Secret) {
	t.Helper()
	pair, err := tls.X509KeyPair(secret.Data["ca.crt"], secret.Data["ca.key"])
	testenv.Must(t, err)
	block, _ := pem.Decode(secret.Data["ca.key"])
	key, err := x509.ParsePKCS1PrivateKey(block.Bytes)
	testenv.Must(t, err)
	issuer := rotator.CertRotator{
		DNSName:      testenv.ServiceHost,
		ExtKeyUsages: &[]x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	secret.Data["tls.crt"], secret.Data["tls.key"], err = issuer.CreateCertPEM(
		&rotator.KeyPairArtifacts{Cert: pair.Leaf, Key: key}, time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour))
	testenv.Must(t, err)
}

func TestCertificatesWithTwoReplicas(t *testing.T) {
	t.Parallel()
	cluster, install := testenv.Setup(t, testenv.Options{Replicas: 2})
	issued := func() int { return strings.Count(install.Logs(), "issued a serving certificate") }

	first := awaitFreshCertificate(t, cluster, install)
	if issued() != 1 {
		t.Errorf("the first start issued %d certificates", issued())
	}

	t.Log("a certificate near its end is renewed by the same CA")
	underWrites(t, cluster, func() {
		nearItsEnd(t, first)
		testenv.Must(t, cluster.Admin.Update(t.Context(), first))
		if renewed := awaitFreshCertificate(t, cluster, install); string(renewed.Data["ca.crt"]) != string(first.Data["ca.crt"]) {
			t.Error("the CA changed")
		}
	})

	t.Log("the documented command replaces the CA")
	underWrites(t, cluster, func() {
		cluster.RunDocumented(t, "operations.md", "Certificates", 0)
		if renewed := awaitFreshCertificate(t, cluster, install); string(renewed.Data["ca.crt"]) == string(first.Data["ca.crt"]) {
			t.Error("the CA is the same")
		}
	})

	if issued() != 3 {
		t.Errorf("%d certificates were issued, want 3", issued())
	}
	if strings.Contains(install.Logs(), "forbidden") {
		t.Error("RBAC refused a replica something")
	}

	t.Log("the API server trusts the new CA on new connections, and a restart keeps the certificate")
	install.Kill()
	testenv.Must(t, install.Start(t.Context()))
	if issued() != 3 {
		t.Error("a restart issued a certificate")
	}
}
