package claims

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/cluster"
	"github.com/helmlatch/helmlatch/internal/flux"
)

func emptyLedger() *Ledger {
	l := NewLedger(nil, cluster.NewCache(nil, logr.Discard()))
	l.known = map[string]Claim{}
	return l
}

func adding(key, namespace string, size int, age time.Duration) *request {
	c := Claim{Object: graph.Ref{ID: graph.ID{Namespace: namespace, Name: "web"}}, UID: key, Time: time.Now().Add(-age), key: key, size: size}
	return &request{key: key, text: "claim", claim: c, done: make(chan struct{})}
}

// offer plans one claim that has waited long enough, and stores it if it fits.
func (l *Ledger) offer(namespace string, size int) bool {
	r := adding(fmt.Sprint(len(l.known)), namespace, size, roomWait)
	l.waiting = []*request{r}
	_, data := l.plan()
	if data[r.key] != nil {
		l.known[r.key] = r.claim
	}
	return r.err == nil
}

func TestOthersLeaveRoomForAnOrdinaryClaim(t *testing.T) {
	for seed := range uint64(20) {
		l, random := emptyLedger(), rand.New(rand.NewPCG(seed, 0))
		// Each namespace takes all that it can, in claims of falling size.
		for i := range 100 {
			for size := 1000 + random.IntN(200<<10); size >= 1000; {
				if !l.offer(fmt.Sprint("greedy-", i), size) {
					size /= 2
				}
			}
		}
		total := 0
		for _, c := range l.known {
			total += c.size
		}
		if !l.offer("other", smallShare) || total+smallShare > 1<<20 {
			t.Fatalf("seed %d: with %d bytes in the ledger, there is no room", seed, total)
		}
	}
}

func TestPlan(t *testing.T) {
	l := emptyLedger()
	l.known["full"] = adding("full", "a", maxShare, 0).claim
	l.known["expired"] = adding("expired", "b", maxShare, lifetime).claim
	waits, refused, fits := adding("waits", "a", 300, 0), adding("refused", "a", 300, roomWait), adding("fits", "b", 300, 0)
	l.waiting = []*request{waits, refused, fits, adding("ended", "c", 300, 0), {key: "ended"}}
	group, data := l.plan()
	if _, swept := data["expired"]; !swept || data["fits"] == nil || data["ended"] != nil || len(data) != 3 || len(group) != 3 {
		t.Errorf("the patch is %v, for %d requests", data, len(group))
	}
	if len(l.waiting) != 1 || l.waiting[0] != waits || refused.err == nil {
		t.Errorf("%d requests wait, and the one that has waited enough got %v", len(l.waiting), refused.err)
	}

	l.waiting = append(l.waiting, &request{key: "full"})
	if _, data = l.plan(); data["waits"] == nil {
		t.Errorf("a withdrawal made no room: %v", data)
	}
}

// oneClaim is a ledger that can only be read.
type oneClaim struct {
	typedcorev1.ConfigMapInterface
	text string
}

func (o oneClaim) Get(context.Context, string, metav1.GetOptions) (*corev1.ConfigMap, error) {
	return &corev1.ConfigMap{Data: map[string]string{"key": o.text}}, nil
}

type oneObject struct{}

func (oneObject) Get(graph.Ref) *flux.Object { return &flux.Object{UID: "stored"} }
func (oneObject) SawDeleted(string) bool     { return false }

func TestHowLongAClaimIsKept(t *testing.T) {
	for fields, want := range map[string]time.Duration{
		`"uid":"failed"`:                                     lifetime,
		`"uid":"stored"`:                                     0,
		`"uid":"stored","version":"1.0.0"`:                   0,
		`"uid":"stored","needs":{"apps/db":[]}`:              maxCacheLag,
		`"uid":"stored","chartRef":"OCIRepository apps/web"`: maxCacheLag,
	} {
		synctest.Test(t, func(t *testing.T) {
			l := NewLedger(oneClaim{text: `{"release":"apps/web","time":"2999-01-01T00:00:00Z",` + fields + `}`}, oneObject{})
			var kept time.Duration
			for ; kept <= 2*lifetime; kept += time.Second {
				if _, err := l.exchange(t.Context(), nil); err != nil {
					t.Fatal(err)
				}
				if _, swept := l.plan(); len(swept) > 0 {
					break
				}
				time.Sleep(time.Second)
			}
			if kept != want {
				t.Errorf("a claim from the future with %s was kept for %v, want %v", fields, kept, want)
			}
		})
	}
}
