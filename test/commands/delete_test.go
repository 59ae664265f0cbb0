package commands_test

import (
	"bufio"
	"io"
	"strings"
	"testing"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

const (
	hold    = `{"metadata":{"finalizers":["finalizers.fluxcd.io"]}}`
	release = `{"metadata":{"finalizers":null}}`
	order   = "1. NS/web\n2. NS/api\n3. NS/db\n"
)

// chain is web -> api -> db, with the webhook on: it would refuse a deletion out of order.
func chain(t *testing.T) namespace {
	t.Helper()
	suite.WithHelmlatch(t)
	n := newNamespace(t)
	n.apply(fixture.Release{Name: "db"}, fixture.Release{Name: "api", Needs: []string{"db ^1"}}, fixture.Release{Name: "web", Needs: []string{"api"}})
	return n
}

// running is a command whose standard error the test follows.
type running struct {
	t      *testing.T
	stdin  io.Writer
	stderr *bufio.Reader
	wait   func() int
}

func (n namespace) start(args ...string) running {
	n.T.Helper()
	cmd := suite.Helmlatch(n.T, append(args, "-n", n.Name)...)
	stdin, err := cmd.StdinPipe()
	testenv.Must(n.T, err)
	stderr, err := cmd.StderrPipe()
	testenv.Must(n.T, err)
	testenv.Must(n.T, cmd.Start())
	return running{n.T, stdin, bufio.NewReader(stderr), func() int {
		_ = cmd.Wait() // The exit code says it all.
		return cmd.ProcessState.ExitCode()
	}}
}

func (r running) await(text string) {
	r.t.Helper()
	var seen []byte
	for !strings.HasSuffix(string(seen), text) {
		b, err := r.stderr.ReadByte()
		if err != nil {
			r.t.Fatalf("the command ended without %q:\n%s", text, seen)
		}
		seen = append(seen, b)
	}
}

func (r running) wantExit(want int) {
	r.t.Helper()
	rest, _ := io.ReadAll(r.stderr)
	if got := r.wait(); got != want {
		r.t.Fatalf("exit code %d, want %d\n%s", got, want, rest)
	}
}

func TestDeleteGoesDependentsFirst(t *testing.T) {
	for _, args := range []string{"db web api", "db --with-dependents", "--all"} {
		t.Run(args, func(t *testing.T) {
			n := chain(t)
			n.want(n.CLI(0, strings.Fields("delete --dry-run "+args)...).Stdout, order)
			n.WantReleases("api", "db", "web")
			n.want(n.CLI(0, strings.Fields("delete --yes "+args)...).Stdout, order+"deleted NS/web\ndeleted NS/api\ndeleted NS/db\n")
			n.WantReleases()
			n.CLI(0, "delete", "--all")
		})
	}
}

func TestDeleteWaitsForEach(t *testing.T) {
	n := chain(t)
	n.patch("web", hold)
	n.patch("api", hold)
	command := n.start("delete", "--all", "--yes")
	for _, step := range [][2]string{{"web", "api"}, {"api", "db"}} {
		command.await("waiting for " + n.Name + "/" + step[0] + ": held by finalizers.fluxcd.io")
		if n.Release(step[1]).DeletionTimestamp != nil {
			t.Fatalf("%s was deleted while %s was there", step[1], step[0])
		}
		n.patch(step[0], release)
	}
	command.wantExit(0)
	n.WantReleases()
}

func TestDeleteTimesOutAndCanBeRunAgain(t *testing.T) {
	n := chain(t)
	n.patch("web", hold)
	testenv.Must(t, suite.Admin.Delete(t.Context(), n.Release("web")))
	result := n.CLI(3, "delete", "api", "db", "--yes", "--timeout=1s")
	fixture.WantText(t, result.Stdout, "/web (already being deleted)")
	fixture.WantText(t, result.Stderr, "timed out", n.Name+"/web")
	n.WantReleases("api", "db", "web")

	n.patch("web", release)
	n.CLI(0, "delete", "api", "db", "--yes")
	n.WantReleases()
}

func TestDeleteStrandsNothing(t *testing.T) {
	n := chain(t)
	fixture.WantText(t, n.CLI(1, "delete", "db", "--yes").Stderr, "/db is needed by "+n.Name+"/api", "--with-dependents")

	other := newNamespace(t)
	other.apply(fixture.Release{Name: "report", Needs: []string{n.Name + "/db ^1"}}, fixture.Release{Name: "bystander"})
	fixture.WantText(t, n.CLI(1, "delete", "--all", "--yes").Stderr, "/db is needed by "+other.Name+"/report")
	n.WantReleases("api", "db", "web")

	n.CLI(0, "delete", "--all", "--yes", "--with-dependents")
	n.WantReleases()
	other.WantReleases("bystander")
}

func TestDeleteAsksFirst(t *testing.T) {
	n := chain(t)
	for _, answer := range []string{"", "\n", "n\n", "yeah, no\n"} {
		fixture.WantText(t, run(t, 2, answer, "delete", n.Name+"/web").Stderr, "[y/N]", "nothing was deleted")
	}
	n.WantReleases("api", "db", "web")
	run(t, 0, "Y\r\n", "delete", n.Name+"/web")
	n.WantReleases("api", "db")
}

func TestDeleteTakesNoMoreThanWasConfirmed(t *testing.T) {
	n := chain(t)
	command := n.start("delete", "--all")
	command.await("[y/N]")
	n.apply(fixture.Release{Name: "late"})
	_, err := io.WriteString(command.stdin, "y\n")
	testenv.Must(t, err)
	command.await("have changed")
	command.wantExit(2)
	n.WantReleases("api", "db", "late", "web")
}

func TestDeleteAsATenant(t *testing.T) {
	n := chain(t)
	result := n.CLI(0, "delete", "--all", "--yes", n.tenant("get, list, delete"))
	fixture.WantText(t, result.Stderr, "dependents were looked for only in "+n.Name)
	n.WantReleases()
}

func TestDeleteACycleStoredBeforeTheInstall(t *testing.T) {
	suite.WithoutHelmlatch(t)
	n := newNamespace(t)
	n.apply(fixture.Release{Name: "a", Needs: []string{"b"}}, fixture.Release{Name: "b", Needs: []string{"a"}})
	suite.WithHelmlatch(t)
	fixture.WantText(t, n.CLI(0, "delete", "--all", "--yes").Stdout, "in a cycle with")
	n.WantReleases()
}
