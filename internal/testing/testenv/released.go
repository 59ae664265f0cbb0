package testenv

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
)

// Released is the commit that the Makefile names as RELEASED.
type Released struct {
	// Source is a folder with its files, and Binary the helmlatch built from them.
	Source, Binary string
}

// BuildReleased exports and builds that commit, in bin/. It needs a clone that has the commit.
func BuildReleased(ctx context.Context) (Released, error) {
	root, err := Root()
	if err != nil {
		return Released{}, err
	}
	makefile, err := os.ReadFile(filepath.Join(root, "Makefile"))
	if err != nil {
		return Released{}, err
	}
	named := regexp.MustCompile(`(?m)^RELEASED \?= (\S+)`).FindSubmatch(makefile)
	if named == nil {
		return Released{}, errors.New("the Makefile names no RELEASED commit")
	}
	commit := string(named[1])
	source, err := inBin("released-"+commit, func(dir string) (string, error) {
		if exists(filepath.Join(dir, "helmlatch")) {
			return dir, nil
		}
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return "", err
		}
		archive := filepath.Join(dir, "source.tar")
		for _, command := range [][]string{
			{"git", "-C", root, "archive", "-o", archive, commit},
			{"tar", "-x", "-f", archive, "-C", dir},
			{"go", "build", "-C", dir, "-buildvcs=false", "./cmd/helmlatch"},
		} {
			if _, err := output(ctx, command[0], command[1:]...); err != nil {
				return "", err
			}
		}
		return dir, nil
	})
	return Released{Source: source, Binary: filepath.Join(source, "helmlatch")}, err
}
