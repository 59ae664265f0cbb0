package repo

import (
	"bytes"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/lib/confine"
	"github.com/helmlatch/helmlatch/internal/yamlfile"
)

// A search for strays reads up to maxStrays files, and the first strayBytes of each.
const maxStrays, strayBytes = 2000, 1 << 20

// stray is an object in a file that an entry point does not apply.
type stray struct {
	// Ref has no namespace if the file gives none.
	graph.Ref
	// File is named as in reports, and Disk is the same file as Reach has it.
	File, Disk string
}

// strays returns the objects with one of some names that a kustomization.yaml seems to have
// left out: those beside a file that was built, or one folder below. Further off lie the files
// that people apply by hand.
func (l *loader) strays(used, names map[string]bool) (found []stray) {
	dirs := map[string]bool{}
	for name := range used {
		if yamlfile.IsYAML(name) {
			name = filepath.Dir(name)
		}
		dirs[name] = true
	}
	var files []string
	var list func(dir string, below bool)
	list = func(dir string, below bool) {
		entries, _ := os.ReadDir(dir) // A folder that cannot be listed shows no slip.
		for _, entry := range entries {
			switch name := filepath.Join(dir, entry.Name()); {
			case used[name] || dirs[name] || entry.Name()[0] == '.' || l.excludedBelow(dir, name):
			case entry.IsDir() && !below && !strings.Contains(entry.Name(), "bootstrap"):
				list(name, true)
			case entry.Type().IsRegular() && yamlfile.IsYAML(name):
				files = append(files, name)
			}
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(dirs)) {
		list(dir, false)
	}
	for _, file := range files[:min(len(files), maxStrays)] {
		text := readStart(file)
		docs, _ := yamlfile.Read(file, text, yamlfile.Options{})
		for _, d := range docs {
			// A Secret in the clear is a model for one that a person creates.
			if names[d.Name] && (d.Kind != "Secret" || bytes.Contains(text, []byte("ENC["))) {
				ref := graph.Ref{Kind: flux.QualifiedKind(d.APIVersion, d.Kind), ID: graph.ID{Namespace: d.Namespace, Name: d.Name}}
				found = append(found, stray{ref, l.name(file), file})
			}
		}
	}
	return found
}

// readStart returns what can be read of a file, up to strayBytes.
func readStart(name string) []byte {
	f, err := confine.Open(name)
	if err != nil {
		return nil
	}
	defer f.Close()
	text, _ := io.ReadAll(io.LimitReader(f, strayBytes))
	return text
}
