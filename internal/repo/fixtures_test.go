package repo_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	"github.com/spf13/pflag"
	"github.com/tidwall/gjson"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/repo"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata")

// TestFixtures runs each archive in testdata. A section named "$ ARGS" holds
// what those arguments render to, "NAME -> TARGET" is a link, the rest are files.
// SERVER stands for the address of a server. No run may call it, or change a file.
func TestFixtures(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txtar")
	if len(files) == 0 {
		t.Fatal("no fixtures")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			file, _ := filepath.Abs(file)
			archive, err := txtar.ParseFile(file)
			if err != nil {
				t.Fatal(err)
			}
			server := tripwire(t)
			t.Chdir(extract(t, archive, server))
			before := snapshot(t)
			for i, section := range archive.Files {
				if line, ok := strings.CutPrefix(section.Name, "$"); ok {
					got := strings.ReplaceAll(run(t, line), server, "SERVER")
					if diff := cmp.Diff(string(section.Data), got); diff != "" && !*update {
						t.Errorf("%s (-want +got):\n%s", section.Name, diff)
					}
					archive.Files[i].Data = []byte(got)
				}
			}
			if diff := cmp.Diff(before, snapshot(t)); diff != "" {
				t.Errorf("rendering changed the files:\n%s", diff)
			}
			if *update {
				if err := os.WriteFile(file, txtar.Format(archive), 0o600); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}

// tripwire returns an address at which any connection fails the test.
func tripwire(t *testing.T) string {
	t.Helper()
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ConnState = func(net.Conn, http.ConnState) { t.Error("rendering used the network") }
	server.Start()
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func extract(t *testing.T, archive *txtar.Archive, server string) string {
	t.Helper()
	dir := t.TempDir()
	for _, f := range archive.Files {
		if strings.HasPrefix(f.Name, "$") {
			continue
		}
		name, target, isLink := strings.Cut(f.Name, " -> ")
		name = filepath.Join(dir, name)
		err := os.MkdirAll(filepath.Dir(name), 0o700)
		if isLink {
			err = errors.Join(err, os.Symlink(target, name))
		} else {
			data := bytes.ReplaceAll(f.Data, []byte("SERVER"), []byte(server))
			err = errors.Join(err, os.WriteFile(name, data, 0o700)) // A plugin must be able to run.
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func snapshot(t *testing.T) (files []string) {
	t.Helper()
	err := filepath.Walk(".", func(name string, info fs.FileInfo, err error) error {
		if err == nil {
			files = append(files, fmt.Sprint(name, info.Size(), info.ModTime()))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func run(t *testing.T, line string) string {
	t.Helper()
	var o repo.Options
	line, stdin, redirected := strings.Cut(line, " <")
	if redirected {
		data, err := os.ReadFile(stdin)
		if err != nil {
			t.Fatal(err)
		}
		o.Stdin = bytes.NewReader(data)
	}
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.StringVar(&o.Root, "root", "", "")
	flags.StringVarP(&o.Namespace, "namespace", "n", "", "")
	flags.StringToStringVar(&o.Vars, "var", nil, "")
	flags.StringToStringVar(&o.Sources, "source", nil, "")
	if err := flags.Parse(strings.Fields(line)); err != nil {
		t.Fatal(err)
	}
	return describe(repo.Load(t.Context(), flags.Args(), o))
}

func describe(clusters []*repo.Cluster, err error) string {
	if err != nil {
		return fmt.Sprintln("error:", err)
	}
	var out strings.Builder
	note := func(when bool, format string, args ...any) {
		if when {
			fmt.Fprintf(&out, format, args...)
		}
	}
	for _, c := range clusters {
		out.WriteString("cluster " + c.Path)
		note(c.Discovered != "", " (%s)", c.Discovered)
		note(c.Skipped > 0, ", %d skipped", c.Skipped)
		for o := range c.Inventory.Manifests() {
			if o.JSON == nil || o.Kind != "HelmRelease" && o.Kind != "Kustomization" {
				continue
			}
			version, labels := gjson.GetBytes(o.JSON, "spec.chart.spec.version"), gjson.GetBytes(o.JSON, "metadata.labels")
			values := gjson.GetBytes(o.Whole(), "spec.values")
			fmt.Fprintf(&out, "\n  %s %s/%s", o.Kind, o.Namespace, o.Name)
			note(version.Exists(), " %s", version)
			note(labels.Exists(), " %s", labels)
			var owners []graph.ID
			for _, applied := range c.Inventory.Copies(o.Ref()) {
				if applied.Owner.Name != "" && !slices.Contains(owners, applied.Owner.ID) {
					owners = append(owners, applied.Owner.ID)
				}
			}
			note(len(owners) > 0, " by %v", owners)
			note(values.Exists(), " values %s", values)
			for i, name := range gjson.GetBytes(o.JSON, "spec.dependsOn.#.name").Array() {
				fmt.Fprintf(&out, "\n    needs %s at %s", name, o.Locate(fmt.Sprintf("/spec/dependsOn/%d/name", i)))
			}
		}
		for _, p := range c.Problems {
			note(!p.Failed(), "\n  incomplete %s: %s", p.Position, p.Message)
			note(p.Failed(), "\n  failed %s: %s", p.Position, p.Message)
		}
		out.WriteString("\n")
	}
	return out.String()
}
