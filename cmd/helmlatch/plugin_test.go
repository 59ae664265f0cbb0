package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

func TestHelpAndCompletionAsAFluxPlugin(t *testing.T) {
	run := func(program string, args ...string) string {
		var out strings.Builder
		root := newRootCommand()
		nameAsPlugin(root, filepath.Join("plugins", program))
		root.SetOut(&out)
		root.SetErr(&out)
		root.SetArgs(args)
		testenv.Must(t, root.Execute())
		return out.String()
	}
	for _, program := range []string{"flux-helmlatch", "flux-helmlatch.exe", "helmlatch"} {
		isPlugin := program != "helmlatch"
		help := run(program, "check", "--help")
		for _, text := range []string{"\n  flux helmlatch check [PATH", "| flux helmlatch check -\n"} {
			if strings.Contains(help, text) != isPlugin {
				t.Errorf("%s, %q:\n%s", program, text, help)
			}
		}
		if got := run(program, "__complete", "c"); !strings.HasPrefix(got, "check\t") || strings.Contains(got, "completion\t") == isPlugin {
			t.Errorf("%s completes:\n%s", program, got)
		}
	}
}

func TestPluginManifestListsThePluginsArchives(t *testing.T) {
	const name, url = "flux-helmlatch_1.2.0-rc.1_", "https://github.com/helmlatch/helmlatch/releases/download/v1.2.0-rc.1/"
	dir := t.TempDir()
	writeFiles(t, dir, map[string]string{name + "checksums.txt": "aa  " + name + "windows_arm64.zip\nbb  " + name + "linux_amd64.tar.gz\n" +
		"cc  " + name + "linux_amd64.tar.gz.sbom.json\ndd  helmlatch_1.2.0-rc.1_linux_amd64.tar.gz\n"})
	result := shell(t, "../..", `hack/plugin-manifest.sh "$FILE"`, "FILE="+filepath.Join(dir, name+"checksums.txt"))
	testenv.Must(t, result.Err())
	type platform struct{ OS, Arch, URL, Checksum string }
	type version struct {
		Version   string
		Platforms []platform
	}
	want := []version{{"1.2.0-rc.1", []platform{
		{"linux", "amd64", url + name + "linux_amd64.tar.gz", "sha256:bb"}, {"windows", "arm64", url + name + "windows_arm64.zip", "sha256:aa"},
	}}}
	if diff := cmp.Diff(want, decodeYAML[struct{ Versions []version }](t, result.Stdout).Versions); diff != "" {
		t.Error(diff)
	}
}
