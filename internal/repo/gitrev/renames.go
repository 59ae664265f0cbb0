package gitrev

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/helmlatch/helmlatch/internal/lib/interrupt"
)

// Renames maps each file of the commit ref that the work tree lacks to its new
// name, or to "" if it was deleted. The names start at top.
func Renames(ctx context.Context, top, ref string) (map[string]string, error) {
	objects, err := git(ctx, top, "rev-parse", "--git-path", "objects")
	if err != nil {
		return nil, err
	}
	scratch, err := interrupt.TempDir(ctx, "helmlatch-index-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	// Git compares only the files of an index, so those that were never added get one of their own.
	withIndex := func(args ...string) (string, error) {
		cmd := command(ctx, top, args...)
		cmd.Env = append(cmd.Env, "GIT_INDEX_FILE="+filepath.Join(scratch, "index"), "GIT_OBJECT_DIRECTORY="+scratch, "GIT_ALTERNATE_OBJECT_DIRECTORIES="+strings.TrimSpace(objects))
		return output(cmd)
	}
	// It fails on a nested repository that has no commit, and still adds the rest.
	_, _ = withIndex("add", "--intent-to-add", "--ignore-errors", ".")
	out, err := withIndex("diff", "--find-renames", "--diff-filter=DR", "--name-status", "-z", "--end-of-options", ref, "--")
	if err != nil {
		return nil, fmt.Errorf("find the files renamed since %s: %w", ref, err)
	}
	renames := map[string]string{}
	for fields := strings.Split(out, "\x00"); len(fields) > 2; {
		if fields[0] == "D" {
			renames[fields[1]], fields = "", fields[2:]
		} else {
			renames[fields[1]], fields = fields[2], fields[3:]
		}
	}
	return renames, nil
}
