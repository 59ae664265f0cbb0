package graph

import (
	"fmt"
	"math"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// Declared is what a manifest says about a release's version: one version, a
// range, or nothing that can be told before it is deployed. The zero value is
// unknown.
type Declared struct {
	// Unresolvable is true if Flux can never find a chart for it. Reason says why.
	Unresolvable bool
	// StrayDigest is true if a digest stands in the tag or the version, where Flux takes none.
	StrayDigest bool

	text   string
	set    VersionSet
	exact  *semver.Version
	reason string
	// digest and movingTag tell apart the unknown versions that cannot change
	// and those that surely can.
	digest, movingTag bool
}

// ParseVersion parses a chart version or an OCI tag as leniently as Helm does.
// A tag cannot hold "+", so "_" stands for it.
func ParseVersion(text string) (*semver.Version, error) {
	return semver.NewVersion(strings.ReplaceAll(text, "_", "+"))
}

// DeclareTag declares the one version that an OCI tag names. Even "2" names
// one: helm-controller refuses a chart whose version is not that of its tag.
func DeclareTag(tag string) Declared {
	v, err := ParseVersion(tag)
	if err != nil || v.Patch() == math.MaxUint64 {
		reason := fmt.Sprintf("its tag %.128q is not a semantic version", tag)
		withDigest := strings.Contains(tag, "@")
		return Declared{reason: reason, movingTag: !Unresolved(tag), Unresolvable: withDigest, StrayDigest: withDigest}
	}
	return Declared{text: tag, set: only(v), exact: v}
}

// DeclareDigest declares a chart that is pinned by an OCI digest. A tag beside
// the digest selects nothing, but names the version if it is one.
func DeclareDigest(tag string) Declared {
	if d := DeclareTag(tag); d.Known() {
		return d
	}
	return Declared{reason: "its chart is named by a digest alone", digest: true}
}

// DeclareRange declares the versions that Flux may pick for a chart version,
// which it reads as a range: "1.2" is any 1.2.x, and "" is any version.
func DeclareRange(text string) Declared {
	if text == "" {
		text = "*"
	}
	if _, err := semver.StrictNewVersion(strings.TrimPrefix(text, "v")); err == nil {
		return DeclareTag(text)
	}
	r, err := ParseRange(text)
	if err != nil {
		if d := DeclareTag(text); d.Known() {
			return d
		}
		_, refused := semver.NewConstraint(text) // Flux has fewer limits than ParseRange.
		return Declared{
			reason:       fmt.Sprintf("its version %.128q is neither a version nor a range", text),
			Unresolvable: refused != nil && !Unresolved(text) && !strings.ContainsAny(text, "${"),
			StrayDigest:  strings.Contains(text, "@"),
		}
	}
	if r.set.Empty() {
		return Declared{reason: fmt.Sprintf("no version meets its own range %.512q", text), Unresolvable: true}
	}
	d := Declared{text: r.text, set: r.set}
	if all := append(r.set.Releases(), r.set.prereleases...); len(all) == 1 && r.set.SubsetOf(only(all[0].From)) {
		d.exact = all[0].From
	}
	return d
}

// DeclareUnknown declares no version. The reason is a clause about the
// release, such as "its chart comes from a GitRepository".
func DeclareUnknown(reason string) Declared { return Declared{reason: reason} }

// Known reports whether a version or a range is declared.
func (d Declared) Known() bool { return d.text != "" }

// String returns the version or range as it was written, or "" if it is unknown.
func (d Declared) String() string { return d.text }

// Set returns the versions that may be deployed. It is empty if they are unknown.
func (d Declared) Set() VersionSet { return d.set }

// Exact returns the version if there is exactly one, and nil otherwise.
func (d Declared) Exact() *semver.Version { return d.exact }

// Reason says why the version is unknown.
func (d Declared) Reason() string {
	if !d.Known() && d.reason == "" {
		return "it declares no chart"
	}
	return d.reason
}

// Pinned reports whether the chart stays the same until a manifest changes,
// and whether that can be told at all.
func (d Declared) Pinned() (pinned, certain bool) {
	return d.exact != nil || d.digest, d.Known() || d.digest || d.movingTag
}

// Unresolved reports whether text still holds a Flux ${variable} or a value
// that SOPS encrypted, so that what the cluster will see cannot be told.
func Unresolved(text string) bool {
	return strings.Contains(text, "${") || strings.HasPrefix(text, "ENC[")
}
