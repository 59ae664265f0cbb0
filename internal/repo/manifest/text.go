package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const byteOrderMark = "\uFEFF"

// ReadFile is os.ReadFile for at most MaxFileSize bytes.
func ReadFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	data, err := ReadAll(f)
	if errors.Is(err, ErrTooLarge) {
		return nil, &fs.PathError{Op: "read", Path: path, Err: err}
	}
	return data, err
}

// ReadAll is io.ReadAll for at most MaxFileSize bytes.
func ReadAll(r io.Reader) ([]byte, error) {
	var size int64
	if f, ok := r.(fs.File); ok {
		if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
			size = info.Size()
		}
	}
	if size > MaxFileSize {
		return nil, ErrTooLarge
	}
	var data []byte
	var err error
	if limited := io.LimitReader(r, MaxFileSize+1); size > 0 {
		buffer := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
		_, err = buffer.ReadFrom(limited)
		data = buffer.Bytes()
	} else {
		data, err = io.ReadAll(limited)
	}
	if len(data) > MaxFileSize {
		return nil, ErrTooLarge
	}
	return data, err
}

// Text returns a file as UTF-8 with LF line ends and no byte order mark. It
// returns data itself when that is so already.
func Text(data []byte) ([]byte, error) {
	if len(data) > 0 && data[0] >= byteOrderMark[0] {
		decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
		if err != nil {
			return nil, fmt.Errorf("cannot decode the text: %w", err)
		}
		data = decoded
	}
	if bytes.IndexByte(data[:min(len(data), 4)], 0) >= 0 {
		return nil, errors.New("the file is binary, UTF-32, or UTF-16 with no byte order mark: save it as UTF-8")
	}
	if bytes.IndexByte(data, '\r') >= 0 {
		data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
		data = replace(data, "\r", "\n")
	}
	if bytes.IndexByte(data, byteOrderMark[0]) >= 0 {
		// Files that were joined with cat keep their marks.
		data = replace(data, "\n"+byteOrderMark, "\n")
	}
	return data, nil
}

// replace is bytes.ReplaceAll without the copy when nothing matches.
func replace(data []byte, old, with string) []byte {
	if !bytes.Contains(data, []byte(old)) {
		return data
	}
	return bytes.ReplaceAll(data, []byte(old), []byte(with))
}
