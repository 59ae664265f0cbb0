package webhook

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/lib/lists"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
	"github.com/helmlatch/helmlatch/policy"
)

const (
	// Flux takes 409 and 422 for an immutable field and, with force, deletes the release.
	deniedCode = http.StatusForbidden
	// The API server cuts every warning short once together they pass 4,096 characters.
	warningsBudget = 4000
	// A denial ends up in a Kustomization's condition and in its Events.
	maxDenials, maxDenialLength = 10, 8192
	maxWarningLength            = 1000
)

// answer is what a handler has to say. The zero value admits the write as it is.
type answer struct {
	denials, warnings []string
	patch             []byte
	// verdict is for the metrics and the log.
	verdict policy.Verdict
}

// response is the only way to an AdmissionResponse, so that every denial is a 403 and is defused.
func (a answer) response(uid types.UID) admission.Response {
	response := admissionv1.AdmissionResponse{UID: uid, Allowed: len(a.denials) == 0, Warnings: fitWarnings(a.warnings)}
	if !response.Allowed {
		response.Result = &metav1.Status{
			Status: metav1.StatusFailure, Code: deniedCode, Reason: metav1.StatusReasonForbidden, Message: denialMessage(a.denials),
		}
	} else if a.patch != nil {
		response.Patch, response.PatchType = a.patch, new(admissionv1.PatchTypeJSONPatch)
	}
	return admission.Response{AdmissionResponse: response}
}

func denialMessage(denials []string) string {
	lines := lists.Map(denials[:min(len(denials), maxDenials)], func(denial string) string { return termtext.Line(denial, maxDenialLength) })
	if more := len(denials) - len(lines); more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	if len(lines) == 1 {
		return defuse(lines[0])
	}
	return defuse(fmt.Sprintf("%d faults:\n- %s", len(denials), strings.Join(lines, "\n- ")))
}

var immutable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)(is)\s+(immutable)|(immutable)\s+(field)`) })

// defuse breaks up the words by which Flux also recognises an immutable field,
// whatever the code. They can come from a user's range, expression or message.
func defuse(message string) string {
	for immutable().MatchString(message) {
		message = immutable().ReplaceAllString(message, "${1}${3}_${2}${4}")
	}
	return message
}

func fitWarnings(warnings []string) []string {
	var fitted []string
	spent := 0
	for i, warning := range warnings {
		warning = termtext.Line(warning, maxWarningLength) // One with a newline would be dropped.
		if spent += len(warning); spent > warningsBudget {
			return append(fitted, fmt.Sprintf("and %d more warnings", len(warnings)-i))
		}
		fitted = append(fitted, warning)
	}
	return fitted
}

func describe(d policy.Decision) string {
	text := d.Message + " [" + d.Rule
	if d.Policy != "" {
		text += ", policy " + d.Policy
	}
	if d.Waived {
		return text + ", waived]"
	}
	text += "]"
	if d.Fix != "" {
		text += "; fix: " + d.Fix
	}
	switch {
	case d.Severity != policy.Error || !d.Waivable:
	case d.NewWaiver != "":
		text += fmt.Sprintf(" (to waive this, annotate the object with %s: %s in the same write)", flux.AllowAnnotation, d.NewWaiver)
	default:
		text += fmt.Sprintf(" (to waive this, annotate the object with %s: %s)", flux.AllowAnnotation, d.Rule)
	}
	return text
}
