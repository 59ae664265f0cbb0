package webhook

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	ssaerrors "github.com/fluxcd/pkg/ssa/errors"
	"github.com/go-logr/logr"
	"github.com/go-logr/logr/testr"
	"github.com/prometheus/client_golang/prometheus"
	admissionv1 "k8s.io/api/admission/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/helmlatch/helmlatch/internal/cluster"
	"github.com/helmlatch/helmlatch/internal/lib/fair"
)

const releaseKind = `{"group":"helm.toolkit.fluxcd.io","version":"v2","kind":"HelmRelease"}`

func review(fields string) string {
	return `{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{"uid":"u1",` + fields + `}}`
}

func creation(namespace string) string {
	return review(`"kind":` + releaseKind + `,"operation":"CREATE","namespace":"` + namespace + `","object":{"metadata":{"name":"web"}}`)
}

// send also checks what must be true of every answer.
func send(t *testing.T, judge func(context.Context, *request) (answer, error), method, body string) *admissionv1.AdmissionResponse {
	t.Helper()
	s := &server{intake: newIntake(), options: Options{Namespace: "helmlatch-system"}, metrics: newMetrics(prometheus.NewRegistry()), log: testr.New(t)}
	recorder := httptest.NewRecorder()
	call := httptest.NewRequestWithContext(t.Context(), method, "/validate?timeout=400ms", strings.NewReader(body))
	call.Header.Set("Content-Type", "application/json")
	s.newHandler("/validate", judge).ServeHTTP(recorder, call)
	var answered admissionv1.AdmissionReview
	if err := json.Unmarshal(recorder.Body.Bytes(), &answered); err != nil || recorder.Code != http.StatusOK || answered.Response == nil {
		t.Fatalf("got %d %s: %v", recorder.Code, recorder.Body, err)
	}
	response := answered.Response
	// Without the request's UID, an answer is a failed call and no verdict.
	malformed := response.UID == "" && response.Result.Code == http.StatusBadRequest
	if !response.Allowed && !malformed &&
		(response.Result.Code != http.StatusForbidden || ssaerrors.IsImmutableError(&apierrors.StatusError{ErrStatus: *response.Result})) {
		t.Fatalf("Flux, with force, would delete a release on %+v", response.Result)
	}
	if all := strings.Join(response.Warnings, ""); len(all) > 4096 || strings.Contains(all, "\n") {
		t.Fatalf("the API server would cut or drop %q", response.Warnings)
	}
	return response
}

func said(r *admissionv1.AdmissionResponse) string {
	if r.Allowed {
		return "allowed: " + strings.Join(r.Warnings, "; ")
	}
	return "denied: " + r.Result.Message
}

func TestBadReviews(t *testing.T) {
	unloaded := &server{cpu: fair.New(1, 1), cache: cluster.NewCache(nil, logr.Discard())}
	for name, c := range map[string]struct{ body, want, uid string }{
		"empty":          {"", "denied: the review is not valid: it is not a JSON object", ""},
		"YAML":           {"request: {uid: u1}", "denied: the review is not valid: it is not a JSON object", ""},
		"a list":         {"[]", "denied: the review is not valid: it is not a JSON object", ""},
		"no request":     {"{}", "denied: the review is not valid: request.uid is missing", ""},
		"truncated":      {creation("apps")[:170], "unexpected end of JSON input", ""},
		"wrong type":     {review(`"dryRun":"yes"`), "request.dryRun of type bool", ""},
		"oversized":      {review(`"name":"` + strings.Repeat("x", 7<<20) + `"`), "denied: the review is larger than the limit of 7 MiB", "u1"},
		"too deep":       {review(`"object":` + strings.Repeat("[", 20000)), "exceeded max depth", ""},
		"no object":      {review(`"kind":` + releaseKind + `,"operation":"CREATE","object":null`), "a CREATE has no request.object", "u1"},
		"no old object":  {review(`"kind":` + releaseKind + `,"operation":"DELETE"`), "a DELETE has no request.oldObject", "u1"},
		"a bad object":   {review(`"kind":` + releaseKind + `,"operation":"CREATE","object":7`), "request.object: is not a JSON object", "u1"},
		"another kind":   {review(`"kind":{"version":"v1","kind":"Pod"},"operation":"CREATE"`), "allowed: helmlatch does not judge this write to a Pod", "u1"},
		"a subresource":  {review(`"kind":` + releaseKind + `,"operation":"UPDATE","subResource":"status"`), "allowed", "u1"},
		"before loading": {creation("apps"), "denied: helmlatch has not loaded the cluster's releases yet; retry [transient]", "u1"},
	} {
		t.Run(name, func(t *testing.T) {
			response := send(t, unloaded.validate, http.MethodPost, c.body)
			if !strings.Contains(said(response), c.want) || string(response.UID) != c.uid {
				t.Errorf("got %q for %q, want %q for %q", said(response), response.UID, c.want, c.uid)
			}
		})
	}
	if got := said(send(t, unloaded.validate, http.MethodGet, "")); !strings.Contains(got, "must be sent by POST") {
		t.Errorf("a GET got %q", got)
	}
}

func TestAFailureIsAnsweredAsTheFailurePolicyWould(t *testing.T) {
	panics := func(context.Context, *request) (answer, error) { panic("the field is immutable") }
	source := review(`"kind":{"group":"source.toolkit.fluxcd.io","kind":"OCIRepository"},"namespace":"apps"`)
	for body, want := range map[string]string{
		creation("apps"):             "denied: a fault in helmlatch stopped the check (the field is_immutable)",
		creation("kube-system"):      "allowed: helmlatch admitted this unchecked: a fault in helmlatch",
		creation("helmlatch-system"): "allowed: helmlatch admitted this unchecked",
		source:                       "allowed: helmlatch admitted this unchecked",
		review(`"namespace":"kube-system","object":"` + strings.Repeat("x", 8<<20) + `"`): "allowed: helmlatch admitted this unchecked: the review is larger",
	} {
		if got := said(send(t, panics, http.MethodPost, body)); !strings.HasPrefix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestNoTextMakesADenialLookImmutable(t *testing.T) {
	for _, text := range []string{"is immutable", "is\nimmutable", "immutable\tfield", "this is immutable field", "is\u00a0immutable"} {
		fails := func(context.Context, *request) (answer, error) { return answer{}, errors.New(text) }
		if got := said(send(t, fails, http.MethodPost, creation("apps"))); !strings.Contains(got, "immutable") {
			t.Errorf("the words of %q are lost in %q", text, got)
		}
	}
}

func TestALongAnswerIsCutAndSaysSo(t *testing.T) {
	var a answer
	for i := range 500 {
		text := fmt.Sprintf("fault %d\n%s", i, strings.Repeat("é", 300))
		a.denials, a.warnings = append(a.denials, text), append(a.warnings, text)
	}
	response := send(t, func(context.Context, *request) (answer, error) { return a, nil }, http.MethodPost, creation("apps"))
	if message := response.Result.Message; !strings.HasPrefix(message, "500 faults:\n- fault 0 é") || !strings.HasSuffix(message, "\n- and 490 more") {
		t.Errorf("got %q", message)
	}
	if last := response.Warnings[len(response.Warnings)-1]; last != "and 494 more warnings" {
		t.Errorf("the last warning is %q", last)
	}
}

func TestBudget(t *testing.T) {
	for query, want := range map[string]time.Duration{
		"timeout=10s": 9 * time.Second, "timeout=1s": 750 * time.Millisecond, "timeout=1h": 29 * time.Second,
		"": 9 * time.Second, "timeout=-1s": 9 * time.Second, "timeout=soon": 9 * time.Second,
	} {
		if got := budget(httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/validate?"+query, nil)); got != want {
			t.Errorf("%q gives %s, want %s", query, got, want)
		}
	}
}
