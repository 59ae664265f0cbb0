package registration

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/helmlatch/helmlatch/internal/flux"
)

const syncTimeout = 10 * time.Second

var secretElement = regexp.MustCompile(`^(` + flux.AuditElement + `)?/[a-z2-7]{26,}$`)

// digest stands for a path, so that the time of a lookup tells nothing about a secret.
type digest = [sha256.Size]byte

// Paths keeps a secret last element in each webhook's path. Only the API server
// knows it, so it tells that caller from strangers.
//
// The configurations are the source of truth: a replica answers what they name,
// whoever wrote it. So replicas need not agree on anything else.
type Paths struct {
	// Lifetime is the time between two replacements. Grace is how long a replaced path
	// goes on working, for API servers that lag and for writes that are under way.
	Lifetime, Grace time.Duration
	// AuditOnly marks the paths that it writes, which is how a reader of the configurations learns the mode.
	AuditOnly bool

	client Client
	log    logr.Logger
	loop   Loop
	// replace asks for new secrets, and synced is set once every path has had one.
	replace, synced atomic.Bool

	mu sync.Mutex
	// current has the paths of the last read, and expiry those that were seen lately.
	current []digest
	expiry  map[digest]time.Time
	// nextRead is closed at the end of a read that has not begun yet.
	nextRead chan struct{}
}

// NewPaths returns Paths, which have to run.
func NewPaths(client Client, log logr.Logger) *Paths {
	return &Paths{
		Lifetime: time.Hour, Grace: time.Minute, client: client, log: log,
		loop: make(Loop, 1), expiry: map[digest]time.Time{}, nextRead: make(chan struct{}),
	}
}

// Run follows the configurations until ctx ends, and gives a secret to a path that has none.
// Every replica runs it: each write carries the resourceVersion that was read.
func (p *Paths) Run(ctx context.Context) {
	ctx = logr.NewContext(ctx, p.log)
	var watching sync.WaitGroup
	defer watching.Wait()
	watching.Go(func() {
		p.client.Watch(ctx, func(object runtime.Object) {
			// Two quick changes can fall between two reads, and an API server may use the first.
			p.mu.Lock()
			p.extend(digests(configurationOf(object)))
			p.mu.Unlock()
			p.loop.Wake()
		})
	})
	p.loop.Run(ctx, "cannot bring the webhooks' paths up to date", p.sync)
}

// Rotate has the secrets replaced now and after each Lifetime, until ctx ends. A failed call
// quotes its URL to the writer, and an outage ends with an election, so the elected replica runs it.
func (p *Paths) Rotate(ctx context.Context) {
	wait.UntilWithContext(ctx, func(context.Context) {
		p.replace.Store(true)
		p.loop.Wake()
	}, p.Lifetime)
}

// Ready is a readiness check.
func (p *Paths) Ready() error {
	if !p.synced.Load() {
		return errors.New("the webhooks have no secret path yet")
	}
	return nil
}

// Allows reports whether a call to a path is to be answered. Before it says no, it
// waits for the configurations to be read again, or for ctx to end.
func (p *Paths) Allows(ctx context.Context, path string) bool {
	key := sha256.Sum256([]byte(path))
	known, nextRead := p.lookUp(key)
	if known {
		return true
	}
	p.loop.Wake()
	select {
	case <-nextRead:
	case <-ctx.Done():
	}
	known, _ = p.lookUp(key)
	return known
}

func (p *Paths) lookUp(key digest) (known bool, nextRead <-chan struct{}) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Contains(p.current, key) || time.Now().Before(p.expiry[key]), p.nextRead
}

func (p *Paths) sync(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	configurations, err := p.read(ctx)
	if err != nil {
		return err
	}
	replace := p.replace.Load()
	for _, c := range configurations {
		if !replace && c.hasSecrets() {
			continue
		}
		// A Service's path takes no capital letters.
		path := "/" + strings.ToLower(rand.Text())
		if p.AuditOnly {
			path = flux.AuditElement + path
		}
		for _, client := range c.Clients {
			setPath(client, c.prefix+path)
		}
		if err := p.client.Update(ctx, c); err != nil {
			return fmt.Errorf("writing the path: %w", err)
		}
		p.loop.Wake() // The next read starts the grace period, even if the watch is broken.
	}
	if replace {
		p.replace.Store(false)
		p.log.Info("replaced the webhooks' secret paths")
	}
	p.synced.Store(true)
	return nil
}

// read leaves the current paths in force if it fails.
func (p *Paths) read(ctx context.Context) ([]Configuration, error) {
	p.mu.Lock()
	defer close(p.nextRead)
	p.nextRead = make(chan struct{})
	p.mu.Unlock()

	configurations, err := p.client.Read(ctx)
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.extend(p.current)
	p.current = digests(configurations...)
	return configurations, nil
}

// extend lets paths work for the grace period from now. The caller holds mu.
func (p *Paths) extend(paths []digest) {
	now := time.Now()
	maps.DeleteFunc(p.expiry, func(_ digest, end time.Time) bool { return now.After(end) })
	for _, key := range paths {
		p.expiry[key] = now.Add(p.Grace)
	}
}

func digests(configurations ...Configuration) (keys []digest) {
	for _, c := range configurations {
		for _, client := range c.Clients {
			// Only the prefix tells which kind of webhook is called.
			if path := PathOf(client); strings.HasPrefix(path, c.prefix) {
				keys = append(keys, sha256.Sum256([]byte(path)))
			}
		}
	}
	return keys
}

func (c Configuration) hasSecrets() bool {
	return !slices.ContainsFunc(c.Clients, func(client *admissionv1.WebhookClientConfig) bool {
		element, found := strings.CutPrefix(PathOf(client), c.prefix)
		return !found || !secretElement.MatchString(element)
	})
}

// PathOf returns the path at which a webhook is called, or "" if it has none.
func PathOf(client *admissionv1.WebhookClientConfig) string {
	if client.URL != nil {
		return URLOf(client).Path
	}
	if client.Service.Path != nil {
		return *client.Service.Path
	}
	return ""
}

func setPath(client *admissionv1.WebhookClientConfig, path string) {
	if client.URL != nil {
		client.URL = new("https://" + URLOf(client).Host + path)
	} else {
		client.Service.Path = &path
	}
}

// URLOf returns the URL of a webhook that has one in place of a Service.
func URLOf(client *admissionv1.WebhookClientConfig) *url.URL {
	parsed, err := url.Parse(*client.URL)
	if err != nil { // The API server stores no such URL.
		return &url.URL{}
	}
	return parsed
}
