// Package gitrev copies a Git commit into a folder, without touching the
// repository's work tree or index.
package gitrev

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/helmlatch/helmlatch/internal/lib/interrupt"
)

// Top returns the top folder of the work tree that holds dir.
func Top(ctx context.Context, dir string) (string, error) {
	out, err := git(ctx, dir, "rev-parse", "--show-toplevel")
	if err != nil {
		return "", fmt.Errorf("find the Git repository of %s: %w", dir, err)
	}
	return filepath.FromSlash(strings.TrimSuffix(out, "\n")), nil
}

// command runs Git on the repository that holds dir. A hook gets variables that would take any folder for the top of the hook's own.
func command(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Env = dir, slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_INDEX_FILE"
	})
	cmd.WaitDelay = time.Second // A child of git may keep its output open.
	return cmd
}

func git(ctx context.Context, dir string, args ...string) (string, error) {
	return output(command(ctx, dir, args...))
}

func output(cmd *exec.Cmd) (string, error) {
	defer interrupt.Hold()()
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		return "", errors.New(strings.TrimPrefix(strings.TrimSpace(string(exit.Stderr)), "fatal: "))
	}
	return string(out), err
}
