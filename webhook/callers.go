package webhook

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"slices"

	"k8s.io/client-go/util/cert"

	"github.com/helmlatch/helmlatch/internal/server/registration"
)

// secretPathsOnly turns away a call to a path that no webhook configuration names, before its body is read.
func secretPathsOnly(paths *registration.Paths, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !paths.Allows(r.Context(), r.URL.Path) {
			w.Header().Set("Connection", "close")
			http.NotFound(w, r)
			return
		}
		trust(r.Context())
		next.ServeHTTP(w, r)
	})
}

// callers says which client certificates the webhook takes. With no caFile, it asks for none.
type callers struct {
	caFile string
	names  []string
}

func (c callers) authorities() (*x509.CertPool, error) {
	pool, err := cert.NewPool(c.caFile)
	if err != nil {
		return nil, fmt.Errorf("the client CA file: %w", err)
	}
	return pool, nil
}

// check stops a replica from starting with a file that would shut out every caller.
func (c callers) check() (err error) {
	if c.caFile != "" {
		_, err = c.authorities()
	}
	return err
}

// restrict returns settings that ask for a client certificate. It reads the file for each
// new connection, where controller-runtime's option would need a restart for a new CA.
func (c callers) restrict(server *tls.Config) *tls.Config {
	if c.caFile == "" {
		return server
	}
	restricted := server.Clone()
	restricted.GetConfigForClient = func(*tls.ClientHelloInfo) (config *tls.Config, err error) {
		config = server.Clone()
		config.ClientAuth, config.VerifyConnection = tls.RequireAndVerifyClientCert, c.verifyName
		config.ClientCAs, err = c.authorities()
		return config, err
	}
	return restricted
}

func (c callers) verifyName(state tls.ConnectionState) error {
	if name := state.PeerCertificates[0].Subject.CommonName; len(c.names) > 0 && !slices.Contains(c.names, name) {
		return fmt.Errorf("the client certificate's name %.100q is not one of %q", name, c.names)
	}
	return nil
}
