package filesave

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

var (
	errChanged     = errors.New("it has changed since it was read")
	errHalfWritten = errors.New("it could not be changed back")
)

// attributes are what a new file must be given to stand in for an old one.
type attributes struct {
	mode     fs.FileMode
	uid, gid int
	// inPlace is set if no new file can: the old one has hard links, or the system has no such owners.
	inPlace bool
}

type file struct {
	Change
	info fs.FileInfo
	attributes
	// path is Name with its links resolved, so that a link stays a link.
	path string
	// staged is a file beside it with the new content, unless it is written in place.
	staged string
}

func inspect(c Change) (*file, error) {
	path, err := filepath.EvalSymlinks(c.Name)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	// A rename would ask only for the folder's permission.
	if !info.Mode().IsRegular() || info.Mode().Perm()&0o200 == 0 {
		return nil, errors.New("it is read-only, or not a regular file")
	}
	f := &file{Change: c, path: path, info: info, attributes: describe(info)}
	handle, err := f.openUnchanged()
	if err != nil {
		return nil, err
	}
	return f, handle.Close()
}

// openUnchanged opens the file for writing, if it is still as it was read.
func (f *file) openUnchanged() (*os.File, error) {
	handle, err := os.OpenFile(f.path, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	content, readErr := io.ReadAll(io.LimitReader(handle, int64(len(f.Old))+1))
	info, err := handle.Stat()
	if err = errors.Join(readErr, err); err == nil {
		if describe(info) == f.attributes && bytes.Equal(content, f.Old) {
			return handle, nil
		}
		err = errChanged
	}
	return nil, errors.Join(err, handle.Close())
}

// stage writes the new content beside the file, if a rename can then replace it.
func (f *file) stage() error {
	if f.inPlace {
		return nil
	}
	temporary, err := os.CreateTemp(filepath.Dir(f.path), ".helmlatch-*")
	if err != nil {
		return err
	}
	f.staged = temporary.Name()
	// Only root may give a file away. A write in place keeps the owner.
	if temporary.Chown(f.uid, f.gid) != nil {
		defer f.discard()
		return temporary.Close()
	}
	_, err = temporary.Write(f.New)
	if err = errors.Join(err, temporary.Chmod(f.mode), temporary.Sync(), temporary.Close()); err != nil {
		f.discard()
	}
	return err
}

func (f *file) discard() {
	if f.staged != "" {
		_ = os.Remove(f.staged) // Nothing more can be done about it.
		f.staged = ""
	}
}

// commit changes the file, or leaves it as it was.
func (f *file) commit() error {
	handle, err := f.openUnchanged()
	if err != nil {
		return err
	}
	defer handle.Close() // What was written has been synced.
	if f.staged != "" {
		if err = os.Rename(f.staged, f.path); err == nil {
			f.staged = ""
		}
		return err
	}
	if err = overwrite(handle, f.New); err != nil && overwrite(handle, f.Old) != nil {
		return fmt.Errorf("%w, and %w", err, errHalfWritten)
	}
	return err
}

// overwrite truncates last, so that the room for the old content is not given up.
func overwrite(handle *os.File, content []byte) error {
	if _, err := handle.WriteAt(content, 0); err != nil {
		return err
	}
	return errors.Join(handle.Truncate(int64(len(content))), handle.Sync())
}

// undo changes a file back, unless someone has edited it since.
func (f *file) undo() error {
	f.Old, f.New = f.New, f.Old
	if err := f.stage(); err != nil {
		return err
	}
	return f.commit()
}
