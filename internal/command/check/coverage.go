package check

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/internal/command/check/report"
	"github.com/helmlatch/helmlatch/internal/repo"
	"github.com/helmlatch/helmlatch/internal/repo/config"
	"github.com/helmlatch/helmlatch/internal/repo/coverage"
)

// Coverage is which HelmRelease files of the input some cluster reached. Its paths are absolute.
type Coverage struct {
	config           *config.File
	files, unreached []string
	reached          map[string]bool
	// sources is the line of the configuration that is known to reach more, if there is one.
	sources string
}

// Cover searches the folders among paths. With coverage.ErrTooMany, the result is partial.
func Cover(ctx context.Context, file *config.File, paths []string, clusters []*repo.Cluster) (*Coverage, error) {
	c := &Coverage{config: file, reached: map[string]bool{}}
	var dirs []string
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.IsDir() && path != "-" {
			dirs = append(dirs, config.Real(path))
		}
	}
	for _, cluster := range clusters {
		maps.Copy(c.reached, cluster.Reach.Files)
	}
	var err error
	c.files, err = coverage.Survey(ctx, dirs, file.Excludes)
	c.unreached = slices.DeleteFunc(slices.Clone(c.files), func(name string) bool { return c.reached[name] })
	return c, err
}

// Report names the files from the working directory.
func (c *Coverage) Report() report.Coverage {
	if len(c.files) == 0 {
		return report.Coverage{}
	}
	cwd := config.Real(".")
	names := func(paths []string) (names []string) {
		for _, path := range paths {
			relative, _ := filepath.Rel(cwd, path) // It fails across the drives of Windows.
			names = append(names, filepath.ToSlash(cmp.Or(relative, path)))
		}
		return names
	}
	return report.Coverage{
		ReleaseFiles: len(c.files), Unreached: names(c.unreached), Places: names(coverage.Places(c.config.Dir, c.unreached, c.reached)),
	}
}

// RequireChecked refuses to pass an input of which no HelmRelease was checked, unless the report has an error to show.
func (c *Coverage) RequireChecked(r *report.Report) error {
	if len(c.files) == 0 || slices.ContainsFunc(r.Clusters, func(c report.Cluster) bool { return c.Releases > 0 }) || errorsIn(r.Findings) > 0 {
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
		"if they reach a cluster through another source, `sources: {Kind/namespace/name: DIR}`"
	if c.sources != "" {
		advice = "to check them, " + c.sources
	}
	return fmt.Errorf("the input holds HelmReleases, and none was checked. Add to %s:\n%s\nif no cluster applies them as they are, `exclude: [%s]`",
		c.config.Name, advice, strings.Join(globs, ", "))
}

func errorsIn(findings []report.Finding) (n int) {
	for _, f := range findings {
		if f.Severity == report.Error {
			n++
		}
	}
	return n
}
