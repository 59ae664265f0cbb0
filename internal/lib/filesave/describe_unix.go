//go:build unix

package filesave

import (
	"io/fs"
	"syscall"
)

func describe(info fs.FileInfo) attributes {
	stat := info.Sys().(*syscall.Stat_t)
	return attributes{mode: info.Mode(), uid: int(stat.Uid), gid: int(stat.Gid), inPlace: stat.Nlink > 1}
}
