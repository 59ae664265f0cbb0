package certs

import (
	"bytes"
	"crypto/x509"
	"strings"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/client-go/util/cert"
)

func issued(t *testing.T, from keys, at time.Time, hosts ...string) keys {
	t.Helper()
	k, _, err := from.renew(hosts, at)
	if err != nil {
		t.Fatal(err)
	}
	return k
}

func parse(bundle []byte) []*x509.Certificate {
	certificates, _ := cert.ParseCertsPEM(bundle)
	return certificates
}

func TestRenew(t *testing.T) {
	const day = 24 * time.Hour
	now := time.Now()
	sound := issued(t, keys{}, now, "a.svc")
	other := issued(t, keys{}, now, "a.svc")
	for _, tc := range []struct {
		name           string
		stored         keys
		after          time.Duration
		host           string
		newCert, newCA bool
	}{
		{"sound", sound, 270 * day, "a.svc", false, false},
		{"empty", keys{}, 0, "a.svc", true, true},
		{"near its end", sound, 280 * day, "a.svc", true, false},
		{"expired", sound, 400 * day, "a.svc", true, false},
		{"CA near its end", sound, caLifetime - 80*day, "a.svc", true, true},
		{"another host", sound, 0, "b.svc", true, false},
		{"damaged certificate", keys{sound.caCert, sound.caKey, []byte("x"), sound.key}, 0, "a.svc", true, false},
		{"key of another certificate", keys{sound.caCert, sound.caKey, sound.cert, other.key}, 0, "a.svc", true, false},
		{"signed by another CA", keys{sound.caCert, sound.caKey, other.cert, other.key}, 0, "a.svc", true, false},
		{"CA without its key", keys{sound.caCert, nil, sound.cert, sound.key}, 0, "a.svc", true, true},
	} {
		t.Run(tc.name, func(t *testing.T) {
			at := now.Add(tc.after)
			got := issued(t, tc.stored, at, "a.svc", tc.host)
			newCert, newCA := !bytes.Equal(got.cert, tc.stored.cert), !bytes.Equal(got.caCert, tc.stored.caCert)
			if newCert != tc.newCert || newCA != tc.newCA {
				t.Errorf("new certificate %t, new CA %t; want %t, %t", newCert, newCA, tc.newCert, tc.newCA)
			}
			if _, changed, err := got.renew([]string{tc.host}, at); changed || err != nil {
				t.Errorf("renewing again: changed %t, error %v", changed, err)
			}
		})
	}
}

func TestBundleKeepsAReplacedCAForAWhile(t *testing.T) {
	now := time.Now()
	old, current := issued(t, keys{}, now, "a.svc"), issued(t, keys{}, now, "a.svc")
	both := current.bundle(append([]byte("placeholder\n"), old.caCert...), now)
	if !trusts(both, parse(old.cert)[0]) || !trusts(both, parse(current.cert)[0]) {
		t.Error("the bundle does not trust both certificates")
	}
	if !bytes.Equal(current.bundle(both, now), both) {
		t.Error("the bundle changes on a second pass")
	}
	if !bytes.Equal(current.bundle(both, now.Add(overlap+time.Minute)), current.caCert) {
		t.Error("the old CA is still trusted after the overlap")
	}
}

func TestHostRefusesAnAddress(t *testing.T) {
	_, err := host(&admissionv1.WebhookClientConfig{URL: new("https://127.0.0.1:9443/mutate")})
	if err == nil || !strings.Contains(err.Error(), "--cert-dir") {
		t.Errorf("got %v, want an error that names the way out", err)
	}
}
