package claims

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
)

const ledgerName = "helmlatch-claims"

const (
	// sweepAfter is how long an idle ledger keeps claims that are dead.
	sweepAfter   = 500 * time.Millisecond
	patchTimeout = 10 * time.Second
	// largestGroup keeps one patch small, however many writes are waiting.
	largestGroup = 256
	// namespaceShare keeps one tenant from filling the ledger, which holds
	// 1 MiB. It fits the largest claim, or several hundred ordinary ones.
	namespaceShare = 192 << 10
)

// Ledger is one replica's access to the ledger. It is safe for concurrent use.
//
// Patches to one object queue up in the API server, which retries each on a
// conflict. So a replica has one in flight, and all that waited for it share
// the next, along with the removal of dead claims.
type Ledger struct {
	configMaps typedcorev1.ConfigMapInterface
	cached     func(graph.Ref) *flux.Object
	edits      chan *edit
	size       atomic.Int64

	// known is the ledger as last seen, and doomed the keys that are still to be removed. They are Run's.
	known  map[string]Claim
	doomed map[string]bool
}

// edit adds a claim or, with no text, removes one.
type edit struct {
	key, text string
	claim     Claim

	done    chan struct{}
	earlier []Claim
	err     error
}

// NewLedger returns a ledger, which has to run. cached looks in the replica's cache.
func NewLedger(configMaps typedcorev1.ConfigMapInterface, cached func(graph.Ref) *flux.Object) *Ledger {
	return &Ledger{configMaps: configMaps, cached: cached, edits: make(chan *edit), doomed: map[string]bool{}}
}

// Size returns the number of claims last seen in the ledger.
func (l *Ledger) Size() int { return int(l.size.Load()) }

// Add records a claim, and returns the unexpired claims that precede it. Even
// after an error the claim may be there, so a refused write withdraws its key.
func (l *Ledger) Add(ctx context.Context, c Claim) (key string, earlier []Claim, err error) {
	c.Time = time.Now()
	e := &edit{key: rand.Text(), claim: c}
	if e.text, err = c.encode(); err == nil {
		err = l.submit(ctx, e)
	}
	if err != nil {
		return e.key, nil, fmt.Errorf("writing to the ledger %s: %w", ledgerName, err)
	}
	return e.key, e.earlier, nil
}

// Withdraw removes a claim. If ctx ends first, that is still tried.
func (l *Ledger) Withdraw(ctx context.Context, key string) {
	withdrawn := make(chan struct{})
	go func() {
		defer close(withdrawn)
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lifetime)
		defer cancel()
		_ = l.submit(ctx, &edit{key: key}) // Run tries again, and the claim expires in any case.
	}()
	select {
	case <-withdrawn:
	case <-ctx.Done():
	}
}

// Read returns the unexpired claims by their keys, and writes nothing.
func (l *Ledger) Read(ctx context.Context) (map[string]Claim, error) {
	ledger, err := l.configMaps.Get(ctx, ledgerName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading the ledger %s: %w", ledgerName, err)
	}
	found, now := map[string]Claim{}, time.Now()
	for key, text := range ledger.Data {
		if c := decode(text); now.Before(c.Expiry()) {
			found[key] = c
		}
	}
	return found, nil
}

// Forget withdraws the claim to create an object that is now being deleted,
// which no read might ever see stored.
func (l *Ledger) Forget(ctx context.Context, deleted *flux.Object) error {
	found, err := l.Read(ctx)
	for key, c := range found {
		if c.ref() == deleted.Ref && c.deadByCached(deleted) {
			l.Withdraw(ctx, key)
		}
	}
	return err
}

func (l *Ledger) submit(ctx context.Context, e *edit) error {
	e.done = make(chan struct{})
	select {
	case l.edits <- e:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	select {
	case <-e.done:
		return e.err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Run writes to the ledger until ctx ends.
func (l *Ledger) Run(ctx context.Context) {
	for {
		var sweep <-chan time.Time
		if len(l.known)+len(l.doomed) > 0 {
			sweep = time.After(sweepAfter)
		}
		select {
		case <-ctx.Done():
			return
		case <-sweep:
			l.commit(ctx, nil)
		case first := <-l.edits:
			l.commit(ctx, l.gather(first))
		}
	}
}

func (l *Ledger) gather(first *edit) []*edit {
	group := []*edit{first}
	for len(group) < largestGroup {
		select {
		case e := <-l.edits:
			group = append(group, e)
		default:
			return group
		}
	}
	return group
}

// commit writes a group of edits in one patch. Within it, they count as made in turn.
func (l *Ledger) commit(ctx context.Context, group []*edit) {
	data := l.changes(group)
	var earlier []Claim
	var err error
	if len(data) > 0 {
		var ledger *corev1.ConfigMap
		if ledger, err = l.patch(ctx, data); err == nil {
			earlier = l.remember(ledger, data)
		}
	}
	for _, e := range group {
		if e.err = cmp.Or(e.err, err); e.err == nil && data[e.key] != nil {
			e.earlier = slices.Clip(earlier)
			earlier = append(earlier, e.claim)
		}
		close(e.done)
	}
}

// changes returns the keys to set, and with nil those to remove. It fails the edits that do not fit.
func (l *Ledger) changes(group []*edit) map[string]*string {
	data, used, now := map[string]*string{}, map[string]int{}, time.Now()
	for key, c := range l.known {
		if !now.Before(c.Expiry()) || c.deadByCached(l.cached(c.ref())) {
			data[key] = nil
		} else {
			used[c.Release.Namespace] += c.size()
		}
	}
	for _, e := range group {
		switch namespace := e.claim.Release.Namespace; {
		case e.text == "":
			l.doomed[e.key] = true
		case used[namespace]+e.claim.size() > namespaceShare:
			e.err = fmt.Errorf("the namespace %s has too many claims in it", namespace)
		default:
			used[namespace] += e.claim.size()
			data[e.key] = &e.text
		}
	}
	for key := range l.doomed {
		data[key] = nil
	}
	return data
}

// remember takes in a patch's response, and returns the claims that preceded
// the patch. Expiry is judged now, before any walk: a claim that expires during
// one may have been stored after the walk read its release.
func (l *Ledger) remember(ledger *corev1.ConfigMap, patched map[string]*string) (earlier []Claim) {
	known, now := make(map[string]Claim, len(ledger.Data)), time.Now()
	for _, key := range slices.Sorted(maps.Keys(ledger.Data)) {
		c, decoded := l.known[key]
		if !decoded {
			c = decode(ledger.Data[key])
		}
		if known[key] = c; patched[key] == nil && now.Before(c.Expiry()) {
			earlier = append(earlier, c)
		}
	}
	l.known = known
	clear(l.doomed)
	l.size.Store(int64(len(known)))
	return earlier
}

func (l *Ledger) patch(ctx context.Context, data map[string]*string) (*corev1.ConfigMap, error) {
	ctx, cancel := context.WithTimeout(ctx, patchTimeout)
	defer cancel()
	body, err := json.Marshal(struct {
		Data map[string]*string `json:"data"`
	}{data})
	if err != nil {
		return nil, err
	}
	ledger, err := l.configMaps.Patch(ctx, ledgerName, types.MergePatchType, body, metav1.PatchOptions{})
	if !apierrors.IsNotFound(err) {
		return ledger, err
	}
	if !slices.ContainsFunc(slices.Collect(maps.Values(data)), func(text *string) bool { return text != nil }) {
		return &corev1.ConfigMap{}, nil // Recreating it for a sweep would undo an uninstall.
	}
	empty := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: ledgerName, Labels: map[string]string{"app.kubernetes.io/name": "helmlatch"}}}
	if _, err := l.configMaps.Create(ctx, empty, metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) {
		return nil, errors.Join(errors.New("it is absent and could not be created"), err)
	}
	return l.configMaps.Patch(ctx, ledgerName, types.MergePatchType, body, metav1.PatchOptions{})
}
