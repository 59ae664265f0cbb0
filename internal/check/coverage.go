package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/internal/repo/config"
	"github.com/helmlatch/helmlatch/internal/repo/coverage"
	"github.com/helmlatch/helmlatch/policy"
)

// Coverage says how much of the input the clusters came by.
type Coverage struct {
	// ReleaseFiles counts the files that hold a HelmRelease or a patch for one.
	ReleaseFiles int
	// Unreached lists those of them that no cluster reached, and Places sums them up by folder.
	Unreached, Places []string
	// Unapplied lists the files with a Flux Kustomization that no cluster reached, and UnappliedPlaces sums them up.
	Unapplied, UnappliedPlaces []string
	// Whole is set if the input is a repository, of which it is worth saying that all was reached.
	Whole bool
}

// survey is which HelmRelease files of the input some cluster reached. Its paths are absolute.
type survey struct {
	config           *config.File
	files, unreached []string
	// unapplied has the files of Flux Kustomizations that no cluster reached.
	unapplied []string
	reached   map[string]bool
	// sources is the line of the configuration that would supply the absent sources, if there are any.
	sources string
}

// survey searches the folders among the arguments.
func (in *Input) survey(ctx context.Context) (_ *survey, err error) {
	c, paths := &survey{config: in.config, reached: map[string]bool{}}, in.request.Paths
	if in.config == nil {
		return c, nil
	}
	if len(paths) == 0 {
		paths = []string{"."}
	}
	var dirs []string
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.IsDir() && path != "-" {
			dirs = append(dirs, config.Real(path))
		}
	}
	for _, cluster := range in.Clusters {
		maps.Copy(c.reached, cluster.Visited.Files)
	}
	if c.files, c.unapplied, err = coverage.Survey(ctx, dirs, in.config.Excludes, c.reached); errors.Is(err, coverage.ErrTooMany) {
		in.notef("note: %v", err)
		err = nil
	}
	c.unreached = slices.DeleteFunc(slices.Clone(c.files), func(name string) bool { return c.reached[name] })
	return c, err
}

// coverage names the files from the working directory.
func (c *survey) coverage(whole bool) Coverage {
	if len(c.files)+len(c.unapplied) == 0 {
		return Coverage{}
	}
	cwd := config.Real(".")
	names := func(paths []string) (names []string) {
		for _, path := range paths {
			relative, _ := filepath.Rel(cwd, path) // It fails across the drives of Windows.
			names = append(names, filepath.ToSlash(cmp.Or(relative, path)))
		}
		return names
	}
	return Coverage{
		Whole: whole, ReleaseFiles: len(c.files), Unreached: names(c.unreached), Places: names(coverage.Places(c.config.Dir, c.unreached, c.reached)),
		Unapplied: names(c.unapplied), UnappliedPlaces: names(coverage.Places(c.config.Dir, c.unapplied, c.reached)),
	}
}

// requireChecked refuses to pass an input of which no HelmRelease was checked, unless the report has an error to show.
func (c *survey) requireChecked(r *Result) error {
	if len(c.files) == 0 || slices.ContainsFunc(r.Clusters, func(c Summary) bool { return c.Releases > 0 }) ||
		slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Severity == policy.Error }) {
		return nil
	}
	var globs []string
	literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`, "}", `\}`, "!", `\!`)
	for _, place := range coverage.Places(c.config.Dir, c.files, c.reached) {
		glob := literal.Replace(c.config.Relative(place))
		if _, isFile := slices.BinarySearch(c.files, place); !isFile {
			glob += "/**"
		}
		globs = append(globs, fmt.Sprintf("%q", glob))
	}
	advice := "if Flux starts from a folder that was not found, `clusters: [DIR]`\n" +
		"if they reach a cluster through another source, " + cmp.Or(c.sources, "`sources: {Kind/namespace/name: DIR}`")
	return fmt.Errorf("the input holds HelmReleases, and none was checked. Add to %s:\n%s\nif no cluster applies them as they are, `exclude: [%s]`",
		c.config.Name, advice, strings.Join(globs, ", "))
}
