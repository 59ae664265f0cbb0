// Package limits holds the bounds on a release that both its decoder and the
// rules heed. docs/limits.md states them.
package limits

import "strings"

const (
	// Dependencies bounds the entries of one object, and so the work and the ledger space that
	// one write can take. With a gate for each, a release still fits into etcd.
	Dependencies = 512
	// ReadyExpr is the bytes of one readyExpr that is compiled, and ReadyExprs of all that are in a release.
	ReadyExpr, ReadyExprs = 2 << 10, 32 << 10
	// Patches is how many of a release's patches are parsed.
	Patches = 1024
	// Name is the bytes kept of a name or a version. No valid one is as long.
	Name = 320
	// Message is the bytes kept of a message that quotes a user's text.
	Message = 600
)

// Cut returns text, or if it has more bytes than limit, a copy of its start.
func Cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "..."
}
