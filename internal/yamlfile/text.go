package yamlfile

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/helmlatch/helmlatch/internal/lib/confine"
)

// ByteOrderMark is that of UTF-8.
const ByteOrderMark = "\uFEFF"

// ReadFile is os.ReadFile for at most MaxFileSize bytes, of a path that confine allows.
func ReadFile(path string) ([]byte, error) {
	if err := confine.Check(path); err != nil {
		return nil, err
	}
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() <= MaxFileSize {
		return os.ReadFile(path) // It knows the size, and so allocates once.
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := ReadAll(f)
	if errors.Is(err, ErrTooLarge) {
		return nil, &fs.PathError{Op: "read", Path: path, Err: err}
	}
	return data, err
}

// ReadAll is io.ReadAll for at most MaxFileSize bytes.
func ReadAll(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxFileSize+1))
	if len(data) > MaxFileSize {
		return nil, ErrTooLarge
	}
	return data, err
}

// Text returns a file as UTF-8 with LF line ends and no byte order mark.
// Bytes that are not valid UTF-8 stay, so that the parser reports their line.
func Text(data []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // Neither decoder fails.
	if bytes.Equal(text, data) {
		text = data // Callers keep data, so this frees the copy.
	}
	// Files that were joined with cat keep their marks.
	return replace(replace(replace(text, "\r\n", "\n"), "\r", "\n"), "\n"+ByteOrderMark, "\n")
}

// replace is bytes.ReplaceAll without the copy when nothing matches.
func replace(data []byte, old, with string) []byte {
	if !bytes.Contains(data, []byte(old)) {
		return data
	}
	return bytes.ReplaceAll(data, []byte(old), []byte(with))
}

// IsYAML reports whether a file has an extension that kustomize-controller takes for YAML.
func IsYAML(name string) bool {
	return strings.HasSuffix(name, ".yaml") || strings.HasSuffix(name, ".yml")
}
