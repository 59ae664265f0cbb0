package fetch

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"oras.land/oras-go/v2/registry/remote/retry"
)

const (
	userAgent      = "helmlatch"
	connectTimeout = 10 * time.Second
	answerTimeout  = 30 * time.Second
	maxRedirects   = 10
	maxRetries     = 3
	// maxBusyRetries waits about a minute in all, which is the window of most rate limits.
	maxBusyRetries = 8
	maxRetryAfter  = time.Minute
)

func newClient(verify bool) *http.Client {
	policy := &retryPolicy{}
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
		TLSClientConfig: &tls.Config{InsecureSkipVerify: !verify},
		// Some servers mark a .tgz as Content-Encoding: gzip, and net/http would unpack it.
		DisableCompression:    true,
		ForceAttemptHTTP2:     true,
		MaxIdleConnsPerHost:   maxDownloads,
		TLSHandshakeTimeout:   connectTimeout,
		ResponseHeaderTimeout: answerTimeout,
	}
	return &http.Client{
		Transport: &retry.Transport{Base: base, Policy: func() retry.Policy { return policy }},
		CheckRedirect: func(next *http.Request, via []*http.Request) error {
			if len(via) >= maxRedirects {
				return errors.New("too many redirects")
			}
			// The Referer can hold a token. And net/http would send Authorization to a subdomain, and to another port.
			next.Header.Del("Referer")
			if !sameOrigin(via[0].URL, next.URL) {
				next.Header.Del("Authorization")
			}
			return nil
		},
	}
}

// send makes a GET request. as may be nil.
func send(ctx context.Context, client *http.Client, address string, as *login) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", userAgent)
	if as != nil {
		request.SetBasicAuth(as.Username, as.Password)
	}
	return client.Do(request)
}

func sameOrigin(a, b *url.URL) bool {
	return a.Scheme == b.Scheme && strings.EqualFold(a.Host, b.Host)
}

func timedOut(err error) bool {
	failure, ok := errors.AsType[net.Error](err)
	return ok && failure.Timeout()
}

// retryPolicy differs from oras's, which cuts Retry-After to 3 seconds and reads it only as a number, on a 429.
type retryPolicy struct {
	// busy has the hosts whose rate limit has outlasted the retries. Waiting for each of their charts would take hours.
	busy sync.Map
}

func (p *retryPolicy) Retry(attempt int, response *http.Response, err error) (time.Duration, error) {
	const giveUp = -1
	retries := maxRetries
	if response != nil && response.StatusCode == http.StatusTooManyRequests {
		if attempt >= maxBusyRetries {
			p.busy.Store(response.Request.URL.Host, true)
		} else if _, busy := p.busy.Load(response.Request.URL.Host); !busy {
			retries = maxBusyRetries
		}
	}
	if again, _ := retry.DefaultPredicate(response, err); !again || timedOut(err) || attempt >= retries {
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
