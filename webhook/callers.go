package webhook

import (
	"crypto/tls"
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

// withClientCertificates returns TLS settings that require a client certificate, if there is a ClientCAFile.
// They read the file for each new connection, where controller-runtime's option would need a restart for a new CA.
func (o *Options) withClientCertificates(server *tls.Config) (*tls.Config, error) {
	if o.ClientCAFile == "" {
		return server, nil
	}
	restricted := server.Clone()
	restricted.GetConfigForClient = func(*tls.ClientHelloInfo) (config *tls.Config, err error) {
		config = server.Clone()
		config.ClientAuth, config.VerifyConnection = tls.RequireAndVerifyClientCert, o.verifyClientName
		if config.ClientCAs, err = cert.NewPool(o.ClientCAFile); err != nil {
			return nil, fmt.Errorf("the client CA file: %w", err)
		}
		return config, nil
	}
	_, err := restricted.GetConfigForClient(nil) // A replica must not start with a file that would shut out every caller.
	return restricted, err
}

func (o *Options) verifyClientName(state tls.ConnectionState) error {
	if name := state.PeerCertificates[0].Subject.CommonName; len(o.ClientNames) > 0 && !slices.Contains(o.ClientNames, name) {
		return fmt.Errorf("the client certificate's name %.100q is not one of %q", name, o.ClientNames)
	}
	return nil
}
