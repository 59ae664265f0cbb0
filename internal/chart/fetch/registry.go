package fetch

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"

	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
)

// way is how a registry is reached. The zero value is TLS, with the user's login.
type way struct{ plainHTTP, unverified, anonymous bool }

func (f *Fetcher) wayTo(ctx context.Context, ref Ref, where registry.Reference) (w way) {
	host := where.Host()
	if anyCertificate := ref.Insecure && ref.Chart == ""; ref.Insecure || isLocal(host) {
		w, _ = f.ways.Get(fmt.Sprint(host, anyCertificate), func() (way, error) { return f.findWay(ctx, host, anyCertificate), nil })
	}
	w.anonymous = w.anonymous || ref.anonymous
	return w
}

// findWay tries TLS first, even for an insecure source. A pull request must not expose a login,
// so none is sent but over TLS that was verified, or to a host that has no TLS.
func (f *Fetcher) findWay(ctx context.Context, host string, anyCertificate bool) way {
	err := ping(ctx, f.client, "https", host)
	_, badCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case err == nil:
	case errors.Is(err, http.ErrSchemeMismatch):
		return way{plainHTTP: true}
	case badCertificate && anyCertificate && ping(ctx, f.unverified, "https", host) == nil:
		return way{unverified: true, anonymous: true}
	case ping(ctx, f.client, "http", host) == nil:
		// Without a port, it was 443 that failed and 80 that answered.
		_, _, noPort := net.SplitHostPort(host)
		dial, _ := errors.AsType[*net.OpError](err)
		return way{plainHTTP: true, anonymous: noPort != nil && (dial == nil || dial.Op != "dial")}
	}
	return way{}
}

// ping returns nil if a registry answers at a host, in that scheme.
func ping(ctx context.Context, client *http.Client, scheme, host string) error {
	response, err := send(ctx, client, scheme+"://"+host+"/v2/", nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if status := response.StatusCode; status != http.StatusOK && !isDenial(status) || response.Request.URL.Scheme != scheme {
		return &refusal{host, status}
	}
	return nil
}

// isLocal reports whether Flux's client for OCIRepositories tries a host without TLS, unasked.
func isLocal(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	ip := net.ParseIP(host)
	return strings.HasSuffix("."+host, ".localhost") || ip.IsLoopback() || ip.IsPrivate()
}

func (f *Fetcher) repository(ctx context.Context, ref Ref, where registry.Reference) *remote.Repository {
	w := f.wayTo(ctx, ref, where)
	// Each way has a cache of tokens of its own.
	client, _ := f.registries.Get(w, func() (*auth.Client, error) {
		client := &auth.Client{Client: f.client, Cache: auth.NewCache(), Header: http.Header{"User-Agent": {userAgent}}}
		if w.unverified {
			client.Client = f.unverified
		}
		if !w.anonymous {
			client.Credential = f.logins().registry
		}
		return client, nil
	})
	return &remote.Repository{Client: client, Reference: where, PlainHTTP: w.plainHTTP, TagListMaxPages: maxTagPages}
}
