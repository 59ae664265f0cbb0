package install_test

import (
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/open-policy-agent/cert-controller/pkg/rotator"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

// withoutCertManager is the overlay less the objects of cert-manager, and with the CA that it would inject.
const withoutCertManager = `
resources: [%s]
patches:
  - target: {group: cert-manager.io}
    patch: "{$patch: delete, kind: Any, metadata: {name: any}}"
  - target: {kind: .*WebhookConfiguration}
    patch: "- {op: add, path: /webhooks/0/clientConfig/caBundle, value: %s}"
`

// The test plays cert-manager and the kubelet.
func TestCertManagerOverlay(t *testing.T) {
	t.Parallel()
	issuer := rotator.CertRotator{CAName: "test", DNSName: testenv.ServiceHost, ExtKeyUsages: &[]x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}}
	begin := time.Now().Add(-time.Hour)
	ca, err := issuer.CreateCACert(begin, begin.Add(1000*time.Hour))
	testenv.Must(t, err)
	dir := t.TempDir()
	mount := func(end time.Time) {
		cert, key, err := issuer.CreateCertPEM(ca, begin, end)
		testenv.Must(t, errors.Join(err,
			os.WriteFile(filepath.Join(dir, "tls.crt"), cert, 0o600), os.WriteFile(filepath.Join(dir, "tls.key"), key, 0o600)))
	}
	mount(begin.Add(10 * time.Hour))

	// kustomize takes no absolute path.
	overlay, err := filepath.Abs(root + "/config/overlays/cert-manager")
	testenv.Must(t, errors.Join(err, os.Symlink(overlay, filepath.Join(dir, "overlay"))))
	kustomization := fmt.Sprintf(withoutCertManager, "overlay", base64.StdEncoding.EncodeToString(ca.CertPEM))
	testenv.Must(t, os.WriteFile(filepath.Join(dir, "kustomization.yaml"), []byte(kustomization), 0o600))
	cluster, install := testenv.Setup(t, testenv.Options{Kustomization: dir, Flags: []string{"--cert-dir=" + dir}})

	if hook := awaitElections(t, cluster, install, 1); !strings.HasPrefix(hook.Validate, "/validate/") {
		t.Errorf("the path is %q", hook.Validate)
	}
	underWrites(t, cluster, func() {
		end := begin.Add(100 * time.Hour)
		mount(end)
		testenv.Eventually(t, func() error {
			metrics, err := install.Metrics(t.Context())
			if got := int64(metrics.Sum("helmlatch_certificate_expiry_timestamp_seconds")); err == nil && got != end.Unix() {
				return fmt.Errorf("the certificate in use ends at %d, want %d", got, end.Unix())
			}
			return err
		})
	})
	if strings.Contains(install.Logs(), "forbidden") {
		t.Error("RBAC refused a replica something")
	}
}
