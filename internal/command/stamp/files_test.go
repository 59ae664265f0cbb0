package stamp_test

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	stampcmd "github.com/helmlatch/helmlatch/internal/command/stamp"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
	"github.com/helmlatch/helmlatch/policy"
)

// Lines that start with "+" are those that stamping adds.
const release = `# The shop's front.
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
    name: web      # not "frontend"
    namespace: apps
    annotations:
        helmlatch.io/depends-on: |
            - {name: db, version: ^2}
+        helmlatch.io/post-renderers-digest: DIGEST

spec:
    chartRef: { kind: OCIRepository, name: web }

    dependsOn:
        - name: cache
+        - name: db
+          namespace: apps
+          readyExpr: |-
+            // helmlatch: needs apps/db ^2
+            CEL
+            CEL

    postRenderers: []
    values:
        mode: 0755
        greeting: "👋"
        long: >
            folded over
            two lines
---
apiVersion: v1
kind: ConfigMap
data: {on:   yes}
`

var unstamped = regexp.MustCompile(`(?m)^\+.*\n`).ReplaceAllString(release, "")

func save(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "web.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func write(action stampcmd.Action, dryRun bool, paths ...string) error {
	action.DryRun = dryRun
	manifests := stampcmd.Manifests{Action: action}
	if err := manifests.Read(paths, nil); err != nil {
		return err
	}
	return manifests.Save(context.Background(), &termtext.Console{Out: io.Discard})
}

func wantFile(t *testing.T, path, want string) {
	t.Helper()
	data, err := os.ReadFile(path)
	got := regexp.MustCompile(`(has\(dep|&& \[string)[^\r\n]*`).ReplaceAllString(string(data), "CEL")
	if got = regexp.MustCompile(`sha256:\w+`).ReplaceAllString(got, "DIGEST"); got != want || err != nil {
		t.Fatalf("got %v:\n%s\nwant:\n%s", err, got, want)
	}
}

func TestSaveChangesOnlyTheStamps(t *testing.T) {
	for name, saved := range map[string]func(string) string{
		"as it is":   func(text string) string { return text },
		"on Windows": func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") },
	} {
		t.Run(name, func(t *testing.T) {
			path := save(t, saved(unstamped))
			for _, step := range []struct {
				remove, dryRun bool
				want           string
			}{{dryRun: true, want: unstamped}, {want: strings.ReplaceAll(release, "\n+", "\n")}, {remove: true, want: unstamped}} {
				if err := write(stampcmd.Action{Remove: step.remove}, step.dryRun, path); err != nil {
					t.Fatal(err)
				}
				wantFile(t, path, saved(step.want))
			}
		})
	}
}

func TestSaveKeepsLinksAndPermissions(t *testing.T) {
	path, link := save(t, unstamped), filepath.Join(t.TempDir(), "link.yaml")
	for _, err := range []error{os.Chmod(path, 0o640), os.Symlink(path, link), write(stampcmd.Action{}, false, link)} {
		if err != nil {
			t.Fatal(err)
		}
	}
	wantFile(t, path, strings.ReplaceAll(release, "\n+", "\n"))
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o640 {
		t.Errorf("the file is %v, %v", info, err)
	}
}

func TestSaveWritesNoFileUnlessItCanWriteAll(t *testing.T) {
	for want, text := range map[string]string{
		"invalid YAML":   "a: [",
		"JSON into YAML": `{"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease", "metadata": {"name": "a"}, "spec": {"postRenderers": []}}`,
		"only UTF-8":     "\xff\xfe" + strings.Join(strings.Split(strings.ReplaceAll(unstamped, "👋", ""), ""), "\x00") + "\x00",
		"SOPS":           strings.Replace(unstamped, "---", "sops: {mac: x}\n---", 1),
	} {
		sound, other := save(t, unstamped), save(t, text)
		if err := write(stampcmd.Action{}, false, sound, other); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
		wantFile(t, sound, unstamped)
		wantFile(t, other, text)
	}
}

func TestProblems(t *testing.T) {
	for _, c := range []struct{ old, with, fault, warning string }{
		{},
		{old: "^2", with: "latest", fault: "not a version range"},
		{old: "^2", with: "'${DB}'", fault: "unresolved variable"},
		{old: "    namespace: apps\n", warning: "pass -n"},
		{old: "    chartRef: { kind: OCIRepository, name: web }\n", warning: "if it is a patch"},
		{old: "kind: HelmRelease", with: "kind: Helmrelease", warning: "no kind Helmrelease"},
		{old: "[]", with: "[{newer: {}}]", warning: "does not know"},
		{old: "[]", with: "[{kustomize: {patches: [{patch: 'a: ${B}'}]}}]", warning: "will be stale"},
	} {
		var manifests stampcmd.Manifests
		if err := manifests.Read([]string{"-"}, strings.NewReader(strings.Replace(unstamped, c.old, c.with, 1))); err != nil {
			t.Fatal(err)
		}
		says := func(problems []policy.Finding, want string) bool {
			return want == "" && len(problems) == 0 || want != "" && len(problems) == 1 && strings.Contains(problems[0].Message, want)
		}
		if !says(manifests.Faults, c.fault) || !says(manifests.Warnings, c.warning) {
			t.Errorf("%+v: got the faults %v and the warnings %v", c, manifests.Faults, manifests.Warnings)
		}
	}
}

func TestYAMLJoinsFiles(t *testing.T) {
	const first, second = "apiVersion: v1\nkind: Namespace", "apiVersion: v1\nkind: Secret\n"
	var manifests stampcmd.Manifests
	if err := manifests.Read([]string{save(t, first), save(t, second), save(t, "---\n"+second)}, nil); err != nil {
		t.Fatal(err)
	}
	if got, err := manifests.YAML(); string(got) != first+"\n---\n"+second+"---\n"+second || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}
