// Package cachedir keeps files between runs. They only save work, so any failure to read or write one is a miss.
// Files arrive by rename, and their readers check them, so runs share a folder with no lock.
package cachedir

import (
	"crypto/rand"
	"io/fs"
	"os"
	"path"
	"strings"
	"sync"
	"time"
)

const (
	// maxFile is the size in bytes of the largest file that is kept.
	maxFile = 64 << 20
	// tempFolder holds the files that are being written.
	tempFolder = "tmp"
	// day is also how exactly a file's time tells when it was last read.
	day = 24 * time.Hour
)

// Dir is the folder. A nil Dir keeps nothing. It is safe for concurrent use.
type Dir struct {
	root *os.Root
	// foreign has its paths in lower case, since some file systems ignore case.
	foreign map[string]bool
	program func() ([]byte, error)
}

// Open makes the folder if need be, and returns nil if there can be none. foreign lists the
// slash-separated paths in it that someone else has put there. Nothing at or below them is read or changed.
func Open(dir string, foreign []string) *Dir {
	_ = os.MkdirAll(dir, 0o700) // OpenRoot tells whether it is there.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil
	}
	d := &Dir{root: root, foreign: map[string]bool{}, program: sync.OnceValues(programSum)}
	for _, name := range foreign {
		d.foreign[strings.ToLower(name)] = true
	}
	return d
}

// owns is false of a nil Dir too.
func (d *Dir) owns(name string) bool {
	for name = strings.ToLower(name); d != nil && !d.foreign[name]; name = path.Dir(name) {
		if name == "." {
			return true
		}
	}
	return false
}

// Read returns the file at a slash-separated path, or nil.
func (d *Dir) Read(name string) []byte {
	if !d.owns(name) {
		return nil
	}
	info, err := d.root.Lstat(name)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxFile {
		return nil
	}
	if now := time.Now(); now.Sub(info.ModTime()) > day {
		_ = d.root.Chtimes(name, now, now)
	}
	data, _ := d.root.ReadFile(name) // What is cut short fails its reader's check.
	return data
}

// Write replaces the file at a slash-separated path, if it can.
func (d *Dir) Write(name string, data []byte) {
	temp := path.Join(tempFolder, "helmlatch-"+rand.Text()+".part")
	if !d.owns(name) || !d.owns(temp) || len(data) > maxFile {
		return
	}
	_, _ = d.root.MkdirAll(tempFolder, 0o700), d.root.MkdirAll(path.Dir(name), 0o700) // Writing tells whether they are there.
	if d.root.WriteFile(temp, data, 0o600) != nil || d.root.Rename(temp, name) != nil {
		_ = d.root.Remove(temp)
	}
}

// Close removes what killed runs left, and the results that have long been unused. It looks for them once a day.
func (d *Dir) Close() {
	if d == nil {
		return
	}
	defer d.root.Close()
	const mark = tempFolder + "/helmlatch-trimmed"
	if info, err := d.root.Lstat(mark); err == nil && time.Since(info.ModTime()).Abs() < day {
		return
	}
	d.Write(mark, nil)
	d.remove(tempFolder+"/helmlatch-*.part", time.Hour)
	for _, kind := range []Kind{Builds, Renderings} {
		d.remove(string(kind)+"/*"+resultSuffix, maxUnused)
	}
}

// remove takes a pattern, since the folder may be one that has other uses.
func (d *Dir) remove(pattern string, unused time.Duration) {
	names, _ := fs.Glob(d.root.FS(), pattern) // The pattern is valid.
	for _, name := range names {
		if info, err := d.root.Lstat(name); err == nil && d.owns(name) && time.Since(info.ModTime()) > unused {
			_ = d.root.Remove(name)
		}
	}
}
