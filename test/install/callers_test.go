package install_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/open-policy-agent/cert-controller/pkg/rotator"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

// documentedYAML returns the YAML block of docs/security.md that contains a text.
func documentedYAML(t *testing.T, text string) string {
	t.Helper()
	for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(readFile(t, "docs/security.md"), -1) {
		if strings.Contains(block[1], text) {
			return block[1]
		}
	}
	t.Fatalf("docs/security.md has no block with %q", text)
	return ""
}

// authority issues client certificates.
type authority struct {
	t  *testing.T
	ca *rotator.KeyPairArtifacts
}

func newAuthority(t *testing.T) authority {
	ca, err := (&rotator.CertRotator{CAName: "clients", DNSName: "clients"}).CreateCACert(time.Now().Add(-time.Hour), time.Now().Add(time.Hour))
	testenv.Must(t, err)
	return authority{t, ca}
}

func (a authority) issue(name string) (cert, key []byte) {
	issuer := rotator.CertRotator{DNSName: name, ExtKeyUsages: &[]x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}
	cert, key, err := issuer.CreateCertPEM(a.ca, time.Now().Add(-time.Hour), time.Now().Add(time.Hour))
	testenv.Must(a.t, err)
	return cert, key
}

func (a authority) certificate(name string) tls.Certificate {
	certificate, err := tls.X509KeyPair(a.issue(name))
	testenv.Must(a.t, err)
	return certificate
}

// review sends a replica the creation of a release that depends on db, and returns the answer.
func review(t *testing.T, cluster *testenv.Cluster, replica *testenv.Replica, name string, certificate tls.Certificate) (string, error) {
	t.Helper()
	objects, err := testenv.Objects(release("default", name, "uid: forged", "dependsOn: [{name: db}]"))
	testenv.Must(t, err)
	object, err := json.Marshal(objects[0])
	testenv.Must(t, err)
	body := fmt.Sprintf(`{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{"uid":"1","operation":"CREATE",
		"kind":{"group":"helm.toolkit.fluxcd.io","version":"v2","kind":"HelmRelease"},"namespace":"default","name":%q,"object":%s}}`, name, object)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(readSecret(t, cluster).Data["ca.crt"])
	caller := http.Client{Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{
		RootCAs: roots, ServerName: testenv.ServiceHost,
		// Left to itself, a client holds back a certificate whose CA the server does not list.
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &certificate, nil },
	}}}
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, "https://"+replica.Addrs().Webhook+webhookOf(t, cluster).Validate, strings.NewReader(body))
	testenv.Must(t, err)
	request.Header.Set("Content-Type", "application/json")
	response, err := caller.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	return string(answer), err
}

func TestClientCertificates(t *testing.T) {
	t.Parallel()
	ctx, dir := t.Context(), t.TempDir()
	write := func(name string, data []byte) { testenv.Must(t, os.WriteFile(filepath.Join(dir, name), data, 0o600)) }
	trusted, other := newAuthority(t), newAuthority(t)
	cert, key := trusted.issue("kube-apiserver")
	// Here the Service has another port than 443, which would be part of the user's name.
	local := strings.NewReplacer("/etc/kubernetes/admission", dir, testenv.ServiceHost, `"*"`)
	write("ca.crt", trusted.ca.CertPEM)
	write("client.crt", cert)
	write("client.key", key)
	write("webhooks.kubeconfig", []byte(local.Replace(documentedYAML(t, "kind: Config"))))
	cluster := withAdmission(t, local.Replace(documentedYAML(t, "kind: AdmissionConfiguration")))
	install, err := cluster.Install(ctx, testenv.Options{
		Kustomization: "config/overlays/client-ca",
		Flags:         []string{"--client-ca-file=" + filepath.Join(dir, "ca.crt"), "--client-name=kube-apiserver"},
	})
	testenv.Must(t, err)
	replica := install.Replicas[0]

	t.Log("the API server is served")
	testenv.Must(t, testenv.Apply(ctx, cluster.Admin, release("default", "db", "", "")+release("default", "web", "", "dependsOn: [{name: db}]")))
	fixture.WantText(t, fmt.Sprint(testenv.Apply(ctx, cluster.Admin, release("default", "db", "", "dependsOn: [{name: web}]"))), "[cycle]")

	wantServed := func(want bool, name string, certificate tls.Certificate) {
		t.Helper()
		answer, err := review(t, cluster, replica, name, certificate)
		if want && !strings.Contains(answer, `"allowed":true`) || !want && err == nil {
			t.Errorf("%s got the answer %q and the error %v", name, answer, err)
		}
		var ledger corev1.ConfigMap
		testenv.Must(t, cluster.Admin.Get(ctx, client.ObjectKey{Namespace: testenv.Namespace, Name: "helmlatch-claims"}, &ledger))
		if claimed := strings.Contains(fmt.Sprint(ledger.Data), name); claimed != want {
			t.Errorf("%s has a claim: %t", name, claimed)
		}
	}
	wantServed(false, "no-certificate", tls.Certificate{})
	wantServed(false, "another-ca", other.certificate("kube-apiserver"))
	wantServed(false, "another-name", trusted.certificate("tenant"))
	wantServed(true, "trusted-caller", trusted.certificate("kube-apiserver"))

	t.Log("a new CA needs no restart")
	write("ca.crt", other.ca.CertPEM)
	testenv.Eventually(t, func() error {
		_, err := review(t, cluster, replica, "probe", other.certificate("kube-apiserver"))
		return errors.Join(err, replica.Ready(ctx))
	})
	wantServed(false, "former-ca", trusted.certificate("kube-apiserver"))
}
