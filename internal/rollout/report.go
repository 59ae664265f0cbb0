package rollout

import "slices"

// Report is where a rollout stands.
type Report struct {
	Releases []*Status
	// Commit lists the Kustomizations that may yet add releases to a selection.
	Commit []Wait
	// Offline is why the cluster could not be read. The rest is then the last that was known.
	Offline error
}

// Outcome sums a finished report up as RolledOut, TimedOut or Failed.
func (r Report) Outcome() Outcome {
	switch {
	case slices.ContainsFunc(r.Releases, func(s *Status) bool { return s.Outcome == TimedOut }):
		return TimedOut
	case slices.ContainsFunc(r.Releases, func(s *Status) bool { return s.Outcome.Bad() }),
		slices.ContainsFunc(r.Commit, func(w Wait) bool { return w.On.Outcome.Bad() }):
		return Failed
	case len(r.Commit) > 0:
		return TimedOut
	}
	return RolledOut
}

// Finished reports whether there is nothing left to wait for.
func (r Report) Finished() bool {
	unfinished := func(s *Status) bool { return s.Outcome == "" }
	return !slices.ContainsFunc(r.Releases, unfinished) && r.Outcome() != TimedOut
}
