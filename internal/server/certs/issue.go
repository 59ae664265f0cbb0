package certs

import (
	"bytes"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/open-policy-agent/cert-controller/pkg/rotator"
	"k8s.io/client-go/util/cert"
)

const (
	caName       = "helmlatch-ca"
	year         = 365 * 24 * time.Hour
	caLifetime   = 10 * year
	certLifetime = year
	renewBefore  = 90 * 24 * time.Hour
	// backdate allows for clocks that differ.
	backdate = time.Hour
	// overlap is how long a replaced CA stays trusted, for replicas that still serve it.
	overlap = time.Hour
)

// keys is the content of the Secret, in PEM.
type keys struct{ caCert, caKey, cert, key []byte }

func keysOf(data map[string][]byte) keys {
	return keys{caCert: data["ca.crt"], caKey: data["ca.key"], cert: data["tls.crt"], key: data["tls.key"]}
}

func (k keys) data() map[string][]byte {
	return map[string][]byte{"ca.crt": k.caCert, "ca.key": k.caKey, "tls.crt": k.cert, "tls.key": k.key}
}

// renew replaces what is missing, damaged, near its end or not made out to all the hosts.
func (k keys) renew(hosts []string, now time.Time) (_ keys, changed bool, _ error) {
	issuer := &rotator.CertRotator{
		CAName: caName, CAOrganization: "helmlatch",
		DNSName: hosts[0], ExtraDNSNames: hosts[1:],
		ExtKeyUsages: &[]x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	due := now.Add(renewBefore)
	ca, err := k.ca(due)
	if err == nil && k.serves(hosts, due) == nil {
		return k, false, nil
	}
	if err != nil {
		if ca, err = issuer.CreateCACert(now.Add(-backdate), now.Add(caLifetime)); err != nil {
			return keys{}, false, fmt.Errorf("creating a CA: %w", err)
		}
		k.caCert, k.caKey = ca.CertPEM, ca.KeyPEM
	}
	if k.cert, k.key, err = issuer.CreateCertPEM(ca, now.Add(-backdate), now.Add(certLifetime)); err != nil {
		return keys{}, false, fmt.Errorf("creating a certificate: %w", err)
	}
	// Storing one that is due at once would start a loop of renewals.
	return k, true, k.serves(hosts, due)
}

// ca returns the CA if it can sign, and is still valid at the given time.
func (k keys) ca(at time.Time) (*rotator.KeyPairArtifacts, error) {
	if _, err := rotator.ValidCert(k.caCert, k.caCert, k.caKey, caName, nil, at); err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(k.caCert, k.caKey)
	if err != nil {
		return nil, err
	}
	key, ok := pair.PrivateKey.(*rsa.PrivateKey)
	if !ok {
		return nil, errors.New("the CA's key is not RSA")
	}
	return &rotator.KeyPairArtifacts{Cert: pair.Leaf, Key: key, CertPEM: k.caCert, KeyPEM: k.caKey}, nil
}

func (k keys) serves(hosts []string, at time.Time) error {
	for _, host := range hosts {
		if _, err := rotator.ValidCert(k.caCert, k.cert, k.key, host, nil, at); err != nil {
			return fmt.Errorf("the certificate does not serve %s: %w", host, err)
		}
	}
	return nil
}

// bundle returns the caBundle that should replace old: the CA and, while that is new, the others in old.
func (k keys) bundle(old []byte, now time.Time) []byte {
	bundle := slices.Clone(k.caCert)
	own, err := cert.ParseCertsPEM(k.caCert)
	if err != nil || now.After(own[0].NotBefore.Add(backdate+overlap)) {
		return bundle
	}
	others, _ := cert.ParseCertsPEM(old) // It may be empty, or a placeholder.
	for _, other := range others {
		block := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: other.Raw})
		if !bytes.Contains(bundle, block) {
			bundle = append(bundle, block...)
		}
	}
	return bundle
}

func trusts(bundle []byte, leaf *x509.Certificate) bool {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(bundle)
	_, err := leaf.Verify(x509.VerifyOptions{Roots: roots})
	return err == nil
}
