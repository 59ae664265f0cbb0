//go:build flux

package flux_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmlatch/helmlatch/internal/testing/charttest"
	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

const helmRepositoryManifest = `---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: charts, namespace: %s}
spec: {interval: 1h, url: %q}
`

// origin is what the real source-controller fetches from: a Git repository and a Helm repository, on loopback.
type origin struct {
	t *testing.T
	// checkout has the files of the last commit.
	checkout, charts string
	index            map[string][]indexEntry
}

type indexEntry struct {
	APIVersion string   `json:"apiVersion"`
	Name       string   `json:"name"`
	Version    string   `json:"version"`
	URLs       []string `json:"urls"`
}

// newRealRepo is newRepo with the real source-controller, which runs for this namespace alone and
// fetches every source in it. So those must be on loopback, which rules out fixture.Release.OCI.
func newRealRepo(t *testing.T) repo {
	t.Helper()
	n := fixture.NewNamespace(t, flux.Cluster)
	flux.sources.ignore(n.Name)
	o := &origin{t: t, checkout: t.TempDir(), charts: t.TempDir(), index: map[string][]indexEntry{}}
	o.git("init", "--initial-branch=main")
	o.git("commit", "--allow-empty", "--message=start")
	o.publish()

	git, err := exec.LookPath("git")
	testenv.Must(t, err)
	mux := http.NewServeMux()
	mux.Handle("/charts/", http.StripPrefix("/charts", http.FileServer(http.Dir(o.charts))))
	mux.Handle("/fleet/", &cgi.Handler{
		Path: git, Args: []string{"http-backend"}, Root: "/fleet", Env: []string{"GIT_HTTP_EXPORT_ALL=1", "GIT_PROJECT_ROOT=" + o.checkout},
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)

	startSourceController(n)
	testenv.Must(t, testenv.Apply(t.Context(), flux.Admin, fmt.Sprintf(helmRepositoryManifest, n.Name, server.URL+"/charts")))
	return syncFrom(repo{n, o}, server.URL+"/fleet")
}

func startSourceController(n fixture.Namespace) {
	n.T.Helper()
	free := httptest.NewServer(nil)
	free.Close()
	addr := free.Listener.Addr().String()
	c, err := startController(flux.Cluster, "source-controller", n.Name,
		"--storage-path="+n.T.TempDir(), "--storage-addr="+addr, "--storage-adv-addr="+addr)
	testenv.Must(n.T, err)
	n.T.Cleanup(c.stop)
	fixture.LogOnFailure(n.T, c.name, c.logs)
}

func (o *origin) git(args ...string) string {
	o.t.Helper()
	cmd := exec.CommandContext(o.t.Context(), "git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir, cmd.Env = o.checkout, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	result := testenv.Run(cmd)
	testenv.Must(o.t, result.Err())
	return strings.TrimSpace(result.Stdout)
}

// commit makes files the whole of the Git repository, and returns the commit's SHA.
func (o *origin) commit(files map[string]string) string {
	o.t.Helper()
	o.git("rm", "-r", "--ignore-unmatch", ".")
	writeFiles(o.t, o.checkout, files)
	o.git("add", ".")
	o.git("commit", "--allow-empty", "--message=change")
	return o.git("rev-parse", "HEAD")
}

// publish adds the charts of releases to the Helm repository.
func (o *origin) publish(releases ...fixture.Release) {
	o.t.Helper()
	files := map[string]string{}
	for _, r := range releases {
		if r.OCI {
			o.t.Fatalf("%s: no registry runs here", r.Name)
		}
		version := cmp.Or(r.Version, "1.0.0")
		name := r.Name + "-" + version + ".tgz"
		files[name] = string(charttest.Pack("", chartFiles(r.Name, version)))
		o.index[r.Name] = append(o.index[r.Name], indexEntry{"v2", r.Name, version, []string{name}})
	}
	entries, err := json.Marshal(o.index)
	testenv.Must(o.t, err)
	files["index.yaml"] = fmt.Sprintf("apiVersion: v1\nentries: %s\n", entries)
	writeFiles(o.t, o.charts, files)
}

// pushFiles makes files the whole of the repository, and returns the commit's SHA.
// The releases are those among them whose charts the real source-controller will need.
func (r repo) pushFiles(files map[string]string, releases ...fixture.Release) string {
	r.T.Helper()
	if r.origin == nil {
		sha, err := flux.sources.push(r.Key(syncName), files)
		testenv.Must(r.T, err)
		return sha
	}
	r.origin.publish(releases...)
	sha := r.origin.commit(files)
	r.request(&sourcev1.HelmRepository{ObjectMeta: metav1.ObjectMeta{Namespace: r.Name, Name: "charts"}})
	r.request(&sourcev1.GitRepository{ObjectMeta: metav1.ObjectMeta{Namespace: r.Name, Name: syncName}})
	return sha
}
