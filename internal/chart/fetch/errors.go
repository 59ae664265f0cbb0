package fetch

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/helmlatch/helmlatch/internal/chart/fault"
)

var errDigest = errors.New("the download does not match its digest")

// refusal is an answer other than 200.
type refusal struct {
	host   string
	status int
}

func (r *refusal) Error() string {
	return fmt.Sprintf("%s answers %d %s", r.host, r.status, http.StatusText(r.status))
}

// plain leaves out the URLs and the server's own words that errors quote, since both can hold a token.
func plain(err error) error {
	if response, ok := errors.AsType[*errcode.ErrorResponse](err); ok {
		return &refusal{response.URL.Host, response.StatusCode}
	} else if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	switch {
	case timedOut(err):
		return errors.New("the repository does not answer in time")
	case errors.Is(err, auth.ErrBasicCredentialNotFound):
		return &refusal{"the registry", http.StatusUnauthorized}
	case errors.Is(err, content.ErrMismatchedDigest), errors.Is(err, content.ErrTrailingData):
		return errDigest
	case errors.Is(err, errdef.ErrTooManyPages):
		return fault.New(fault.Limit, "the list of tags has over %d pages", maxTagPages)
	}
	return err
}

// unfetched keeps an error from being taken for Flux's own.
func unfetched(err error) *fault.Error { return fault.From(plain(err), fault.Unfetched) }

// statusOf returns 0 unless err is a refusal.
func statusOf(err error) int {
	if r, ok := errors.AsType[*refusal](plain(err)); ok {
		return r.status
	}
	return 0
}

func isDenial(status int) bool {
	return status == http.StatusUnauthorized || status == http.StatusForbidden
}

// verdict tells a refusal that Flux would get too, since it asks the same host with no login, from any other failure.
func (r Ref) verdict(err error) *fault.Error {
	failure, status := unfetched(err), statusOf(err)
	switch likeFlux := !r.Private && !r.mirrored; {
	case likeFlux && isDenial(status):
		// The large registries answer so for a name that does not exist.
		failure.Reason, failure.Fix = fault.Missing, "correct the chart's name or URL or, if it is private, give its source a secretRef"
		failure.Cause += ", and its source names no credentials"
	case likeFlux && (status == http.StatusNotFound || status == http.StatusGone):
		failure.Reason, failure.Fix = fault.Missing, "correct the repository's URL, or choose a version that it still has"
	case isDenial(status):
		failure.Fix = "check the name, or log in with " + r.loginCommand()
	}
	return failure
}

// hidden is the failure of a chart that seems absent, where Flux logs in and this run does not.
func (r Ref) hidden() error {
	return &fault.Error{Reason: fault.Unfetched, Cause: "the repository does not show it without credentials", Fix: "log in with " + r.loginCommand()}
}

func (r Ref) loginCommand() string {
	if u, err := url.Parse(r.URL); err == nil && u.Scheme == "oci" {
		return "helm registry login " + u.Host
	}
	return "helm repo add"
}

func tooLarge(what string, limit int64) error {
	return fault.New(fault.Limit, "%s is over the limit of %d MiB", what, limit>>20)
}
