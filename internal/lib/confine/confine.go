// Package confine is the guard that every read of a repository's file passes. A pull request
// decides the files and links of a checkout, and CI keeps its token in .git or beside the checkout.
package confine

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// Why a path is refused. Each completes a sentence that starts with the path.
var (
	ErrGit  = errors.New("leads into .git, which is never read")
	ErrLink = errors.New("has a link that leads outside the checkout")
)

const separator = string(filepath.Separator)

// InGit reports whether any element of a path is .git. Some file systems ignore letter case.
func InGit(name string) bool {
	return slices.ContainsFunc(strings.Split(filepath.ToSlash(name), "/"), func(element string) bool { return strings.EqualFold(element, ".git") })
}

// Open is os.Open for a path that Check allows.
func Open(name string) (*os.File, error) {
	if err := Check(name); err != nil {
		return nil, err
	}
	return os.Open(name)
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// Peek lends up to limit bytes of a file to use, if it can be opened. The memory is used again, for searches that pass over most files.
func Peek(name string, limit int64, use func(text []byte)) {
	f, err := Open(name)
	if err != nil {
		return
	}
	defer f.Close()
	buffer, _ := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(buffer)
	buffer.Reset()
	_, _ = buffer.ReadFrom(io.LimitReader(f, limit)) // What was read is searched.
	use(buffer.Bytes())
}

// Check returns an *fs.PathError if a path leads into .git, or follows a link out of the
// checkout that holds the link. A path that does not exist is left for its reader to report.
func Check(name string) error {
	at := filepath.VolumeName(name) + separator
	if !filepath.IsAbs(name) {
		at = workingDirectory()
	}
	var left []string
	for element := range strings.SplitSeq(filepath.FromSlash(name[len(filepath.VolumeName(name)):]), separator) {
		dir := at
		at = filepath.Join(dir, element)
		if info, err := os.Lstat(at); err != nil || info.Mode()&fs.ModeSymlink == 0 {
			continue
		}
		if target, err := filepath.EvalSymlinks(at); err == nil {
			at, left = target, append(left, top(dir))
		}
	}
	switch {
	case InGit(at):
		return &fs.PathError{Op: "open", Path: name, Err: ErrGit}
	// A home folder may be a checkout too, with a link to the one that is being worked in.
	case slices.ContainsFunc(left, func(checkout string) bool { return checkout != "" && !within(checkout, at) }) && !within(top(workingDirectory()), at):
		return &fs.PathError{Op: "open", Path: name, Err: ErrLink}
	}
	return nil
}

func workingDirectory() string {
	dir, _ := os.Getwd() // Without one, no relative path can be read.
	dir, _ = filepath.EvalSymlinks(dir)
	return dir
}

// top returns the top of the checkout that holds dir, or "".
func top(dir string) string {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
	}
	return ""
}

func within(dir, name string) bool {
	return dir != "" && strings.HasPrefix(name+separator, dir+separator)
}
