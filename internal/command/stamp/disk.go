package stamp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/helmlatch/helmlatch/internal/lib/filesave"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
	"github.com/helmlatch/helmlatch/internal/yamledit"
	"github.com/helmlatch/helmlatch/internal/yamlfile"
)

// Read stamps the files at paths, of which "-" is stdin. The error is for those that cannot be read.
func (m *Manifests) Read(paths []string, stdin io.Reader) error {
	var errs []error
	for _, path := range paths {
		name, data, err := read(path, stdin)
		if err == nil {
			err = m.add(name, data)
		}
		errs = append(errs, err)
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	// The empty output of a failed command must not pass for a manifest.
	if !slices.ContainsFunc(m.files, func(f file) bool { return slices.ContainsFunc(f.docs, (*yamlfile.Document).IsObject) }) {
		return errors.New("the input holds no Kubernetes object")
	}
	return nil
}

func read(path string, stdin io.Reader) (name string, data []byte, err error) {
	if path == "-" {
		data, err = yamlfile.ReadAll(stdin)
		return "<stdin>", data, err
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return "", nil, fmt.Errorf("%s is a folder: name its files, or pipe in the output of kustomize build", path)
	}
	data, err = yamlfile.ReadFile(path)
	return path, data, err
}

// Save writes each file that has changed, and prints its path. It starts only once all have their new text.
func (m *Manifests) Save(ctx context.Context, console *termtext.Console) error {
	var changes []filesave.Change
	for _, f := range m.files {
		if len(f.edits) == 0 {
			continue
		}
		data, err := yamledit.EditFile(f.data, f.docs, f.edits)
		switch {
		case errors.Is(err, yamledit.ErrJSON):
			return fmt.Errorf("%s: %w: use -o json, and redirect it to another file", f.name, err)
		case errors.Is(err, yamledit.ErrLayout):
			return fmt.Errorf("%s: %w: leave out --write to see the result", f.name, err)
		case err != nil:
			return fmt.Errorf("%s: %w", f.name, err)
		}
		changes = append(changes, filesave.Change{Name: f.name, Old: f.data, New: data})
	}
	return filesave.Save(ctx, changes, m.Action.DryRun, func(path string) { console.Printf("%s %s", m.Action.verb(), path) })
}
