package charttest

import (
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/opencontainers/go-digest"
	"github.com/opencontainers/image-spec/specs-go"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"sigs.k8s.io/yaml"
)

// The login that a private Server takes.
const (
	User     = "reader"
	Password = "a-test-password"

	token       = "a-test-token"
	tagsPerPage = 2
)

// Server is a Helm repository at URL, and a registry at OCI with a repository for each chart.
type Server struct {
	*httptest.Server
	Host, OCI string
	// Private makes it ask for the login: by a token in the registry, and directly in the Helm repository.
	Private atomic.Bool
	// Connections and Requests count what it has had.
	Connections, Requests atomic.Int64

	mu        sync.Mutex
	intercept func(http.ResponseWriter, *http.Request) bool
	blobs     map[digest.Digest][]byte
	// tags has the digest of each manifest, by chart and tag.
	tags  map[string]map[string]digest.Digest
	index map[string][]indexEntry
}

type indexEntry struct {
	APIVersion string   `json:"apiVersion"`
	Name       string   `json:"name"`
	Version    string   `json:"version"`
	Digest     string   `json:"digest"`
	URLs       []string `json:"urls"`
}

// Start serves some charts until Close is called.
func Start(charts ...Chart) *Server {
	s := &Server{blobs: map[digest.Digest][]byte{}, tags: map[string]map[string]digest.Digest{}, index: map[string][]indexEntry{}}
	mux := http.NewServeMux()
	mux.HandleFunc("/v2/{$}", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("/v2/charts/{chart}/tags/list", s.listTags)
	mux.HandleFunc("/v2/charts/{chart}/{sort}/{name}", s.content)
	mux.HandleFunc("/files/{name}", s.content)
	mux.HandleFunc("/token", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, `{"token": %q}`, token) })
	mux.HandleFunc("/index.yaml", func(w http.ResponseWriter, _ *http.Request) {
		text, _ := yaml.Marshal(map[string]any{"apiVersion": "v1", "entries": s.index})
		_, _ = w.Write(text)
	})
	s.Server = httptest.NewUnstartedServer(s.guard(mux))
	s.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			s.Connections.Add(1)
		}
	}
	s.Server.Start()
	s.Host = s.Listener.Addr().String()
	s.OCI = "oci://" + s.Host + "/charts"
	for _, c := range charts {
		s.Publish(c)
	}
	return s
}

// Intercept lets a function see each request first. It reports whether it has answered.
func (s *Server) Intercept(f func(http.ResponseWriter, *http.Request) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.intercept = f
}

func (s *Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.Requests.Add(1)
		s.mu.Lock()
		intercept := s.intercept
		s.mu.Unlock()
		user, password, _ := r.BasicAuth()
		switch inRegistry := strings.HasPrefix(r.URL.Path, "/v2/"); {
		case intercept != nil && intercept(w, r):
		case s.Private.Load() && inRegistry && r.Header.Get("Authorization") != "Bearer "+token:
			w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer realm="%s/token",service="charts"`, s.URL))
			w.WriteHeader(http.StatusUnauthorized)
		case s.Private.Load() && !inRegistry && (user != User || password != Password):
			w.WriteHeader(http.StatusUnauthorized)
		default:
			s.mu.Lock()
			defer s.mu.Unlock()
			next.ServeHTTP(w, r)
		}
	})
}

// Publish adds a chart under its version and further tags, and returns the digest of its manifest.
func (s *Server) Publish(c Chart, tags ...string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	store := func(mediaType string, data []byte) ocispec.Descriptor {
		s.blobs[digest.FromBytes(data)] = data
		return ocispec.Descriptor{MediaType: mediaType, Digest: digest.FromBytes(data), Size: int64(len(data))}
	}
	layer := store("application/vnd.cncf.helm.chart.content.v1.tar+gzip", c.Archive())
	text, _ := json.Marshal(ocispec.Manifest{
		Versioned: specs.Versioned{SchemaVersion: 2}, MediaType: ocispec.MediaTypeImageManifest, Layers: []ocispec.Descriptor{layer},
		Config: store("application/vnd.cncf.helm.config.v1+json", fmt.Appendf(nil, `{"name": %q, "version": %q}`, c.Name, c.Version)),
	})
	manifest := store(ocispec.MediaTypeImageManifest, text).Digest
	if s.tags[c.Name] == nil {
		s.tags[c.Name] = map[string]digest.Digest{}
	}
	for _, tag := range append(tags, strings.ReplaceAll(c.Version, "+", "_")) {
		s.tags[c.Name][tag] = manifest
	}
	s.index[c.Name] = append(s.index[c.Name], indexEntry{"v2", c.Name, c.Version, layer.Digest.Encoded(), []string{"files/" + layer.Digest.String()}})
	return manifest.String()
}

func (s *Server) listTags(w http.ResponseWriter, r *http.Request) {
	tags := slices.Sorted(maps.Keys(s.tags[r.PathValue("chart")]))
	if len(tags) == 0 {
		http.NotFound(w, r)
		return
	}
	tags = slices.DeleteFunc(tags, func(tag string) bool { return tag <= r.FormValue("last") })
	if len(tags) > tagsPerPage {
		tags = tags[:tagsPerPage]
		w.Header().Set("Link", fmt.Sprintf(`<%s?last=%s>; rel="next"`, r.URL.Path, tags[tagsPerPage-1]))
	}
	_ = json.NewEncoder(w).Encode(map[string][]string{"tags": tags})
}

func (s *Server) content(w http.ResponseWriter, r *http.Request) {
	name, tagged := s.tags[r.PathValue("chart")][r.PathValue("name")]
	if !tagged {
		name = digest.Digest(r.PathValue("name"))
	}
	data, found := s.blobs[name]
	if !found {
		http.NotFound(w, r)
		return
	}
	if r.PathValue("sort") == "manifests" {
		w.Header().Set("Content-Type", ocispec.MediaTypeImageManifest)
	}
	w.Header().Set("Docker-Content-Digest", name.String())
	w.Header().Set("Content-Length", strconv.Itoa(len(data)))
	_, _ = w.Write(data)
}
