//go:build !unix

package filesave

import "io/fs"

// describe asks for a write in place, which alone keeps a Windows file's owner and access list.
func describe(info fs.FileInfo) attributes { return attributes{mode: info.Mode(), inPlace: true} }
