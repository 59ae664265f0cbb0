package rollout_test

import (
	"io"
	"net"
	"net/url"
	"path/filepath"
	"sync"
	"testing"

	"k8s.io/client-go/tools/clientcmd"

	rt "github.com/helmlatch/helmlatch/internal/testing/rollouttest"
	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

func TestWatchWithFewRights(t *testing.T) {
	const releases = "{apiGroups: [helm.toolkit.fluxcd.io], resources: [helmreleases], "
	for name, rules := range map[string]string{
		"releases of one namespace": releases + "verbs: [get, list, watch]}",
		"no watch":                  releases + "verbs: [get, list]}",
		"one release by name":       releases + "verbs: [get], resourceNames: [db]}",
	} {
		t.Run(name, func(t *testing.T) {
			n := newNamespace(t)
			source := rt.Fetched("db", "1.0.0")
			db := rt.InstalledFrom(source).With("upgrade: {disableWait: true}").StartFrom(source)
			n.put(source, db, rt.Deployed("db", "postgres:16").Pods(0, 3, 3))
			user := n.User(rules)

			w := n.Watch("db", user)
			w.Await("upgrading")
			n.put(db.Succeed())
			fixture.WantText(t, w.End(0, "db rolled-out 1.0.0"), "judged by its status alone", "cannot read OCIRepository")

			fixture.WantText(t, n.CLI(0, "why", "db", user).Stdout, "db is ready", "note: cannot read")
			fixture.WantText(t, n.CLI(2, "watch", "default/db", user).Stderr, "forbidden")
			fixture.WantText(t, n.CLI(2, "watch", "db", "--revision", newCommit, user).Stderr, "cannot read any Kustomization")
		})
	}
}

func TestWatchSurvivesDroppedConnections(t *testing.T) {
	n := newNamespace(t)
	db := rt.Created("db", "1.0.0").Start()
	n.put(db)
	link := newLink(t)

	w := n.Watch("db", link.flag)
	w.Await("installing")
	link.set(false)
	w.Await("lost the API server")
	link.set(true)
	w.Await("reached the API server again")
	link.set(false)
	n.put(db.Succeed())
	link.set(true)
	w.End(0, "db rolled-out 1.0.0")
}

func TestWatchTimesOutWhileCutOff(t *testing.T) {
	n := newNamespace(t)
	n.put(rt.Created("db", "1.0.0").Start())
	link := newLink(t)

	w := n.Watch("db", link.flag, "--timeout=15s")
	w.Await("installing")
	link.set(false)
	fixture.WantText(t, w.End(3, "db timed-out"), "is being installed", "lost the API server")
}

func TestWatchWithoutAnAPIServer(t *testing.T) {
	n := newNamespace(t)
	link := newLink(t)
	link.set(false)
	fixture.WantText(t, n.CLI(2, "watch", "db", link.flag).Stderr, "reading HelmRelease objects")
}

// An API server refuses everything for a moment as it starts. If watch took that for the user's
// rights, it would judge the release by its status alone, and end while the pods are down.
func TestWatchSurvivesARestart(t *testing.T) {
	n := newNamespace(t)
	pods := rt.Deployed("db", "postgres:16").Pods(1, 0, 0)
	n.put(rt.Created("db", "1.0.0").With("install: {disableWait: true}").Start().Succeed(), pods)
	user := n.User(`{apiGroups: [helm.toolkit.fluxcd.io, apps], resources: ["*"], verbs: [get, list, watch]}`)

	w := n.Watch("db", user)
	w.Await("1/3 (0 outdated, 0 ready)")
	testenv.Must(t, suite.RestartAPIServer())
	n.put(pods.Pods(3, 0, 2))
	w.Await("3/3 (0 outdated, 2 ready)")
	n.put(pods.Pods(3, 0, 3))
	w.End(0, "db rolled-out 1.0.0")
}

// link is a connection to the test's API server that can be cut.
type link struct {
	flag string

	mu    sync.Mutex
	down  bool
	conns []net.Conn
}

func newLink(t *testing.T) *link {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Must(t, err)
	server, err := url.Parse(suite.Config.Host)
	testenv.Must(t, err)
	config, err := clientcmd.LoadFromFile(suite.Kubeconfig)
	testenv.Must(t, err)
	for _, c := range config.Clusters {
		c.Server = "https://" + listener.Addr().String()
	}
	path := filepath.Join(t.TempDir(), "kubeconfig")
	testenv.Must(t, clientcmd.WriteToFile(*config, path))

	l := &link{flag: "--kubeconfig=" + path}
	t.Cleanup(func() {
		listener.Close()
		l.set(false)
	})
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			l.forward(near, server.Host)
		}
	}()
	return l
}

func (l *link) forward(near net.Conn, address string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.down {
		near.Close()
		return
	}
	far, err := net.Dial("tcp", address)
	if err != nil {
		near.Close()
		return
	}
	l.conns = append(l.conns, near, far)
	for _, pair := range [][2]net.Conn{{near, far}, {far, near}} {
		go func() {
			_, _ = io.Copy(pair[0], pair[1])
			pair[0].Close()
		}()
	}
}

func (l *link) set(up bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.down = !up; l.down {
		for _, c := range l.conns {
			c.Close()
		}
	}
}
