package restamp

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"unicode/utf8"

	"github.com/helmlatch/helmlatch/internal/repo/manifest"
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
	if !slices.ContainsFunc(m.files, func(f file) bool { return slices.ContainsFunc(f.docs, (*manifest.Document).IsObject) }) {
		return errors.New("the input holds no Kubernetes object")
	}
	return nil
}

func read(path string, stdin io.Reader) (name string, data []byte, err error) {
	if path == "-" {
		data, err = manifest.ReadAll(stdin)
		return "<stdin>", data, err
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return "", nil, fmt.Errorf("%s is a folder: name its files, or pipe in the output of kustomize build", path)
	}
	data, err = manifest.ReadFile(path)
	return path, data, err
}

// Save writes each file that has changed, and tells saved of it. It starts only once all have their new text.
func (m *Manifests) Save(dryRun bool, saved func(path string)) error {
	changed := slices.DeleteFunc(slices.Clone(m.files), func(f file) bool { return len(f.edits) == 0 })
	for i, f := range changed {
		text, losses, err := manifest.Rewrite(f.data, f.docs, f.edits)
		if err != nil {
			return err
		}
		if len(losses) > 0 {
			return fmt.Errorf("%w: leave out --write to see the result", losses[0])
		}
		if changed[i].data, err = f.savedLike(text); err != nil {
			return fmt.Errorf("%s: %w", f.name, err)
		}
	}
	for _, f := range changed {
		if !dryRun {
			if err := replaceFile(f.name, f.data); err != nil {
				return fmt.Errorf("writing %s: %w", f.name, err)
			}
		}
		saved(f.name)
	}
	return nil
}

// savedLike gives text the file's line ends and byte order mark, so that a diff shows only the stamps.
func (f file) savedLike(text []byte) ([]byte, error) {
	const mark = "\uFEFF"
	original, marked := bytes.CutPrefix(f.data, []byte(mark))
	switch start := bytes.TrimSpace(original); {
	case !utf8.Valid(original):
		return nil, errors.New("--write keeps only UTF-8: save the file as that")
	case bytes.HasPrefix(start, []byte("{")), bytes.HasPrefix(start, []byte("[")):
		return nil, errors.New("--write would turn JSON into YAML: use -o json, and redirect it to another file")
	}
	if 2*bytes.Count(original, []byte("\r\n")) > bytes.Count(original, []byte("\n")) {
		text = bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
	}
	if marked {
		text = append([]byte(mark), text...)
	}
	return text, nil
}

// replaceFile leaves the old content or the new, whatever happens. A link stays a link.
func replaceFile(path string, data []byte) error {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	// A rename would ask only for the folder's permission.
	if !info.Mode().IsRegular() || info.Mode().Perm()&0o200 == 0 {
		return errors.New("it is read-only, or not a regular file")
	}
	temporary, err := os.CreateTemp(filepath.Dir(path), ".helmlatch-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(temporary.Name()) }() // It is gone already after the rename.
	_, err = temporary.Write(data)
	if err := errors.Join(err, temporary.Chmod(info.Mode().Perm()), temporary.Sync(), temporary.Close()); err != nil {
		return err
	}
	return os.Rename(temporary.Name(), path)
}
