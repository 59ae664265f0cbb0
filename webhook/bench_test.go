package webhook

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/testing/fleet"
	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/policy"
)

// BenchmarkVersionBump is the work of /validate between a connection and its answer.
func BenchmarkVersionBump(b *testing.B) {
	g := graph.New()
	var reviews []string
	for i, r := range fleet.Layered(10_000) {
		stored, err := r.JSON()
		testenv.Must(b, err)
		o, err := flux.Decode(stored, "")
		testenv.Must(b, err)
		if g.Put(o.Node); i%50 == 0 {
			bumped := bytes.Replace(stored, fmt.Appendf(nil, `"%d.%d.0"`, r.Major, r.Minor), fmt.Appendf(nil, `"%d.%d.1"`, r.Major, r.Minor), 1)
			reviews = append(reviews, review(fmt.Sprintf(`"kind":%s,"namespace":%q,"operation":"UPDATE","object":%s,"oldObject":%s`,
				releaseKind, r.Namespace, bumped, stored)))
		}
	}
	ours := &server{intake: newIntake(), metrics: newMetrics(prometheus.NewRegistry())}
	judge := func(_ context.Context, req *request) (answer, error) {
		written, old, err := req.objects()
		testenv.Must(b, err)
		return answerOf(policy.Admit(policy.Input{Graph: g}, policy.Change{Old: old.Node, New: written.Node})), nil
	}
	allowAll := &admission.Webhook{Handler: admission.HandlerFunc(func(context.Context, admission.Request) admission.Response { return admission.Allowed("") })}
	for name, h := range map[string]http.Handler{"helmlatch": ours.newHandler("/validate", judge), "allow everything": allowAll} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				call, recorder := httptest.NewRequestWithContext(b.Context(), http.MethodPost, "/validate", strings.NewReader(reviews[i%len(reviews)])), httptest.NewRecorder()
				call.Header.Set("Content-Type", "application/json")
				h.ServeHTTP(recorder, call)
				if answered := recorder.Body.String(); !strings.Contains(answered, `"allowed":true`) || strings.Contains(answered, "warnings") {
					b.Fatalf("a sound bump got %s", answered)
				}
			}
		})
	}
}
