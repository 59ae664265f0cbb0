package artifact

import (
	"errors"
	"io/fs"
	"time"
)

// FS returns the files below a folder, with links followed. Equal nodes give equal values.
// It serves fs.Stat, fs.ReadFile and fs.ReadDir, whose errors complete a sentence as Lookup's do.
func (n *Node) FS() fs.FS { return files{n} }

type files struct{ top *Node }

func (files) Open(string) (fs.File, error) { return nil, errors.ErrUnsupported }

func (f files) Stat(name string) (fs.FileInfo, error) {
	n, err := f.top.Lookup(name)
	if err != nil {
		return nil, err
	}
	return info{n.base, n.mode}, nil
}

func (f files) ReadFile(name string) ([]byte, error) {
	n, err := f.top.Lookup(name)
	if err != nil {
		return nil, err
	}
	return n.Read()
}

// ReadDir leaves out the links that lead nowhere.
func (f files) ReadDir(name string) (entries []fs.DirEntry, err error) {
	dir, err := f.top.Lookup(name)
	if err != nil {
		return nil, err
	}
	children, err := dir.Children()
	for _, child := range children {
		if target, err := child.Resolve(); err == nil {
			entries = append(entries, fs.FileInfoToDirEntry(info{child.base, target.mode}))
		}
	}
	return entries, err
}

type info struct {
	name string
	mode fs.FileMode
}

func (i info) Name() string      { return i.name }
func (i info) Mode() fs.FileMode { return i.mode }
func (i info) IsDir() bool       { return i.mode.IsDir() }
func (info) Size() int64         { return 0 }
func (info) ModTime() time.Time  { return time.Time{} }
func (info) Sys() any            { return nil }
