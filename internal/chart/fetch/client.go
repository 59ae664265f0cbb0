package fetch

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"
	"oras.land/oras-go/v2/registry/remote/retry"

	"github.com/helmlatch/helmlatch/internal/chart/fault"
)

const (
	userAgent      = "helmlatch"
	connectTimeout = 10 * time.Second
	answerTimeout  = 30 * time.Second
	maxRedirects   = 10
	maxRetries     = 3
	maxRetryAfter  = time.Minute
)

// transport retries, and lets http.Client reach the idle connections.
type transport struct {
	*retry.Transport
	base *http.Transport
}

func (t transport) CloseIdleConnections() { t.base.CloseIdleConnections() }

func newClient() *http.Client {
	// A host that cannot be reached costs its timeout once, not once for each of its charts.
	var unreachable sync.Map
	dialer := &net.Dialer{Timeout: connectTimeout}
	base := &http.Transport{
		Proxy: http.ProxyFromEnvironment,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			if err, known := unreachable.Load(address); known {
				return nil, err.(error)
			}
			conn, err := dialer.DialContext(ctx, network, address)
			if timedOut(err) && ctx.Err() == nil {
				unreachable.Store(address, err)
			}
			return conn, err
		},
		ForceAttemptHTTP2:     true,
		MaxIdleConnsPerHost:   maxDownloads,
		TLSHandshakeTimeout:   connectTimeout,
		ResponseHeaderTimeout: answerTimeout,
	}
	return &http.Client{
		Transport: transport{&retry.Transport{Base: base, Policy: func() retry.Policy { return retryPolicy{} }}, base},
		CheckRedirect: func(next *http.Request, via []*http.Request) error {
			if len(via) >= maxRedirects {
				return errors.New("too many redirects")
			}
			// net/http would send the first to a subdomain and to another port. The second can hold a token.
			next.Header.Del("Referer")
			if !sameOrigin(via[0].URL, next.URL) {
				next.Header.Del("Authorization")
			}
			return nil
		},
	}
}

func sameOrigin(a, b *url.URL) bool {
	return a.Scheme == b.Scheme && strings.EqualFold(a.Host, b.Host)
}

func timedOut(err error) bool {
	failure, ok := errors.AsType[net.Error](err)
	return ok && failure.Timeout()
}

// retryPolicy differs from oras's, which cuts Retry-After to 3 seconds and reads it only as a number, on a 429.
type retryPolicy struct{}

func (retryPolicy) Retry(attempt int, response *http.Response, err error) (time.Duration, error) {
	const giveUp = -1
	if again, _ := retry.DefaultPredicate(response, err); !again || timedOut(err) || attempt >= maxRetries {
		return giveUp, nil
	}
	wait := retry.DefaultBackoff(attempt, nil)
	if response != nil {
		after := response.Header.Get("Retry-After")
		if seconds, err := strconv.ParseUint(after, 10, 32); err == nil {
			wait = time.Duration(seconds) * time.Second
		} else if date, err := http.ParseTime(after); err == nil {
			wait = max(time.Until(date), 0)
		}
	}
	if wait > maxRetryAfter {
		return giveUp, nil
	}
	return wait, nil
}

func refusal(host string, status int, login string) error {
	text := fmt.Sprintf("%s answers %d %s", host, status, http.StatusText(status))
	if status == http.StatusUnauthorized || status == http.StatusForbidden {
		text += ": check the name, or log in with " + login
	}
	return errors.New(text)
}

func tooLarge(what string, limit int64) error {
	return fault.New(fault.Limit, "%s is over the limit of %d MiB", what, limit>>20)
}

// explain leaves out the URLs and the server's own words that errors quote, since both can hold a token.
func explain(err error) *fault.Error {
	if response, ok := errors.AsType[*errcode.ErrorResponse](err); ok {
		err = refusal(response.URL.Host, response.StatusCode, "helm registry login")
	} else if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	switch {
	case timedOut(err):
		err = errors.New("the repository does not answer in time")
	case errors.Is(err, auth.ErrBasicCredentialNotFound):
		err = refusal("the registry", http.StatusUnauthorized, "helm registry login")
	case errors.Is(err, content.ErrMismatchedDigest), errors.Is(err, content.ErrTrailingData):
		err = errDigest
	case errors.Is(err, errdef.ErrTooManyPages):
		err = fault.New(fault.Limit, "the list of tags has over %d pages", maxTagPages)
	}
	return fault.From(err, fault.Unfetched)
}
