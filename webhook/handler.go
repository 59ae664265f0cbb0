package webhook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"runtime/debug"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-logr/logr"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/lib/fair"
	"github.com/helmlatch/helmlatch/internal/lib/lists"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
	"github.com/helmlatch/helmlatch/policy"
)

const (
	// The API server's default and greatest wait for a webhook.
	defaultTimeout, maxTimeout = 10 * time.Second, 30 * time.Second
	// maxLogged fits any valid name. A mutating webhook is called before names are validated.
	maxLogged = 320
)

// handler serves one path through controller-runtime's admission.Webhook. It
// adds a deadline, a queue in front, and one way to answer whatever goes wrong.
type handler struct {
	*server
	path  string
	judge func(context.Context, *request) (answer, error)
	hook  admission.Webhook
}

func (s *server) newHandler(path string, judge func(context.Context, *request) (answer, error)) *handler {
	h := &handler{server: s, path: path, judge: judge}
	h.hook.Handler = admission.HandlerFunc(h.handle)
	// The library's log would quote a malformed review, at any length.
	h.hook.LogConstructor = func(logr.Logger, *admission.Request) logr.Logger { return logr.Discard() }
	return h
}

// call is what ServeHTTP and handle share, through the library's context.
type call struct {
	started time.Time
	decoded bool
	// object and old are what cutObjects took out of the review, if anything.
	object, old []byte
}

type callKey struct{}

// headBuffers saves the collector a sixth of its work on a version bump. Nothing keeps a part of a review after its call.
var headBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c := &call{started: time.Now()}
	// The request's own context ends with its connection, and a claim that is being written must be finished.
	ctx, cancel := context.WithTimeoutCause(context.WithoutCancel(r.Context()), budget(r), errOutOfTime)
	defer cancel()
	w.Header().Set("Content-Type", "application/json")
	if h.draining.Load() {
		w.Header().Set("Connection", "close")
	}

	buffer := headBuffers.Get().(*bytes.Buffer)
	defer headBuffers.Put(buffer)
	done, err := h.intake.await(ctx, w, r, buffer)
	head := buffer.Bytes()
	if err != nil {
		response := h.conclude(requestInHead(head), answer{}, err, c.started)
		_ = json.MarshalWrite(w, admissionv1.AdmissionReview{ // It fails only if the caller has gone.
			TypeMeta: metav1.TypeMeta{APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: "AdmissionReview"},
			Response: &response.AdmissionResponse,
		})
		return
	}
	defer done()
	whole := r.WithContext(context.WithValue(ctx, callKey{}, c))
	start := head
	if r.ContentLength == int64(len(head)) {
		start, c.object, c.old = cutObjects(head)
	}
	whole.Body = io.NopCloser(io.MultiReader(bytes.NewReader(start), r.Body))
	h.hook.ServeHTTP(w, whole)
	if !c.decoded { // The library has answered with an error, which no API server takes for a verdict.
		h.record(requestInHead(head), answer{}, errors.New("the review is malformed or cut short"), time.Since(c.started))
	}
}

func (h *handler) handle(ctx context.Context, envelope admission.Request) admission.Response {
	c, req := ctx.Value(callKey{}).(*call), &request{envelope}
	c.decoded = true
	if c.object != nil {
		req.Object.Raw, req.OldObject.Raw = c.object, c.old
	}
	a, err := h.judgeSafely(fair.WithTenant(ctx, req.Namespace), req)
	return h.conclude(req, a, err, c.started)
}

// conclude turns the outcome of a call into its response, and records it.
func (h *handler) conclude(req *request, a answer, err error, started time.Time) admission.Response {
	// failurePolicy covers only a webhook that does not answer, so the same writes fail open here.
	if err != nil && h.options.failsOpen(req) {
		a.warnings = append(a.warnings, "helmlatch admitted this unchecked: "+err.Error())
	} else if err != nil {
		a.denials = append(a.denials, err.Error())
	}
	if h.options.AuditOnly {
		a = a.asWarnings()
	}
	h.record(req, a, err, time.Since(started))
	return a.response(req.UID)
}

var errOutOfTime = errors.New("the API server's time for this call ran out")

// budget is the API server's timeout, less the time to say that it is over.
func budget(r *http.Request) time.Duration {
	timeout, err := time.ParseDuration(r.URL.Query().Get("timeout"))
	if err != nil || timeout <= 0 {
		timeout = defaultTimeout
	}
	timeout = min(timeout, maxTimeout)
	return timeout - min(timeout/4, time.Second)
}

func (h *handler) judgeSafely(ctx context.Context, req *request) (a answer, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			a, err = answer{}, fmt.Errorf("a fault in helmlatch stopped the check (%v); please report it with the webhook's log", cause)
			h.log.Error(nil, "panic", "stack", string(debug.Stack()))
		}
	}()
	if req.UID == "" {
		return answer{}, errors.New("the review is not valid: request.uid is missing")
	}
	return h.judge(ctx, req)
}

// failsOpen reports whether a write is admitted when it cannot be judged.
func (o *Options) failsOpen(req *request) bool {
	switch req.kind() {
	case graph.KindOCIRepository, graph.KindHelmChart, graph.KindHelmRepository, graph.KindKustomization:
		return true
	}
	return req.Namespace == o.Namespace || req.Namespace == metav1.NamespaceSystem
}

func (a answer) asWarnings() answer {
	warnings := lists.Map(a.denials, func(denial string) string { return "would be refused: " + denial })
	return answer{warnings: append(warnings, a.warnings...), verdict: a.verdict}
}

// record logs rules and not messages, which can quote a patch.
func (h *handler) record(req *request, a answer, err error, took time.Duration) {
	decision, log := "allowed", h.log.V(1)
	if len(a.denials) > 0 {
		decision = "denied"
	}
	if err != nil {
		decision = "error"
	}
	h.metrics.observe(h.path, req, decision, a.verdict, took)
	if decision == "denied" && h.options.isBatch(req, &flux.Object{}) {
		h.metrics.batchDenials.Inc()
	}
	if decision != "allowed" || len(a.verdict.Denials) > 0 {
		log = h.log
	}
	if !log.Enabled() && err == nil {
		return
	}
	short := func(text string) string { return termtext.Line(text, maxLogged) }
	log = log.WithValues("path", h.path, "decision", decision, "operation", short(string(req.Operation)), "kind", short(req.Kind.Kind),
		"namespace", short(req.Namespace), "name", short(req.Name), "user", short(req.UserInfo.Username),
		"dryRun", req.dryRun(), "seconds", took.Seconds())
	if err != nil {
		log.Error(errors.New(termtext.Line(err.Error(), maxWarningLength)), "a write could not be judged")
	} else {
		log.Info("judged a write", "denials", rulesOf(a.verdict.Denials), "warnings", rulesOf(a.verdict.Warnings))
	}
}

func rulesOf(decisions []policy.Decision) []string {
	return lists.Map(decisions[:min(len(decisions), maxDenials)], func(d policy.Decision) string { return d.Rule })
}
