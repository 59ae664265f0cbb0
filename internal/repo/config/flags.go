package config

import (
	"cmp"
	"maps"

	"github.com/helmlatch/helmlatch/internal/repo/layout"
)

// Flags are the settings of the command line, which win over the file's.
type Flags struct {
	Root          string
	Sources, Vars map[string]string
	Policies      []string
}

// Any reports whether a flag is set.
func (flags Flags) Any() bool {
	return flags.Root != "" || len(flags.Sources)+len(flags.Vars)+len(flags.Policies) > 0
}

// yield drops what flags replace, so that its paths need not exist.
func (f *File) yield(flags Flags) {
	if flags.Root != "" {
		f.Root = ""
	}
	if len(flags.Policies) > 0 {
		f.Policies = nil
	}
	for name := range flags.Sources {
		given, _ := layout.ParseSource(name) // Rendering refuses a wrong one.
		maps.DeleteFunc(f.Sources, func(name, _ string) bool {
			own, _ := layout.ParseSource(name)
			return own == given
		})
	}
}

func (f *File) take(flags Flags) {
	f.Root, f.Policies = cmp.Or(flags.Root, f.Root), append(f.Policies, flags.Policies...)
	f.Sources, f.Vars = union(f.Sources, flags.Sources), union(f.Vars, flags.Vars)
}

func union(under, over map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, under)
	maps.Copy(all, over)
	return all
}

// IsWhole reports whether a command's arguments stand for all clusters of the repository.
func (f *File) IsWhole(args []string) bool {
	dir := f.cwd
	if len(args) == 1 {
		dir = Real(args[0])
	}
	switch {
	case len(args) > 1 || len(args) == 1 && args[0] == "-":
		return false
	case dir == layout.Bounds{}.Top(dir):
		return true
	case f.found:
		return dir == f.Dir
	}
	return dir == f.cwd || f.Exists && layout.Within(dir, f.Dir)
}
