package gitrev

import (
	"context"
	"path/filepath"
	"strings"
)

// Tracked lists the files, links and submodules that the index of the work tree at top has at or below dir, from dir.
func Tracked(ctx context.Context, top, dir string) (names []string, err error) {
	prefix, err := filepath.Rel(top, dir)
	if err != nil {
		return nil, err
	}
	// Some file systems ignore letter case.
	out, err := git(ctx, top, "ls-files", "-z", "--", ":(icase,literal)"+filepath.ToSlash(prefix))
	depth := 0
	if prefix != "." {
		depth = len(strings.Split(prefix, string(filepath.Separator)))
	}
	for name := range strings.SplitSeq(out, "\x00") {
		if elements := strings.Split(name, "/"); name != "" && len(elements) >= depth {
			names = append(names, filepath.ToSlash(filepath.Join(append([]string{"."}, elements[depth:]...)...)))
		}
	}
	return names, err
}
