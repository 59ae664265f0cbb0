package claims

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/go-logr/logr"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/cluster"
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
	l.known["full"] = adding("full", "a", largestShare, 0).claim
	l.known["expired"] = adding("expired", "b", largestShare, lifetime).claim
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
