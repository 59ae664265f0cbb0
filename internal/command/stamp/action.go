// Package stamp does the mutating webhook's work, or undoes it, on files and on stored releases.
package stamp

import "github.com/helmlatch/helmlatch/internal/flux/stamp"

// Action is what to do to each release.
type Action struct {
	// Remove strips what helmlatch generated, instead of generating it.
	Remove bool
	// DryRun says what would change, with the API server's verdict on a stored release, and changes nothing.
	DryRun bool
	stamp.Options
}

// patch returns the change to a release. stored is the release itself if it is in a cluster, or else nil.
func (a Action) patch(release, stored []byte) (stamp.Result, error) {
	if a.Remove {
		return stamp.Remove(release)
	}
	return stamp.Patch(release, stored, a.Options)
}

func (a Action) verb() string {
	switch {
	case a.Remove && a.DryRun:
		return "would strip"
	case a.Remove:
		return "stripped"
	case a.DryRun:
		return "would stamp"
	}
	return "stamped"
}
