//go:build !unix

package filesave

import (
	"io/fs"
	"path/filepath"
)

// describe asks for a write in place, which alone keeps a Windows file's owner and access list.
func describe(path string, info fs.FileInfo) (identity, attributes) {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	return identity{path: path}, attributes{mode: info.Mode(), inPlace: true}
}
