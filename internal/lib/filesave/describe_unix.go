//go:build unix

package filesave

import (
	"io/fs"
	"syscall"
)

func describe(_ string, info fs.FileInfo) (identity, attributes) {
	stat := info.Sys().(*syscall.Stat_t)
	return identity{device: uint64(stat.Dev), inode: stat.Ino}, //nolint:unconvert // Its type depends on the system.
		attributes{mode: info.Mode(), uid: int(stat.Uid), gid: int(stat.Gid), inPlace: stat.Nlink > 1}
}
