package gitrev

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/helmlatch/helmlatch/internal/lib/confine"
	"github.com/helmlatch/helmlatch/internal/lib/interrupt"
)

// Export writes the files of the commit ref into the existing folder dest.
// It writes the stored bytes, which are what Flux sees: git archive would leave
// out export-ignore files, and a checkout would run filters. Only a file that is
// unchanged to Git is written as the work tree has it, so that it is unchanged here too.
func Export(ctx context.Context, top, ref, dest string) error {
	defer interrupt.Hold()()
	commit, err := git(ctx, top, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	if err != nil && ref == "HEAD" { // The first commit is still to be made.
		return ctx.Err()
	} else if err != nil {
		return fmt.Errorf("%q is not a commit of %s (a shallow clone must fetch it first)", ref, top)
	}
	listing, err := git(ctx, top, "ls-tree", "-r", "-z", "--long", "--full-tree", strings.TrimSpace(commit))
	if err != nil {
		return fmt.Errorf("list the files of %s: %w", ref, err)
	}
	root, err := os.OpenRoot(dest)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()

	var blobs []entry
	for line := range strings.SplitSeq(listing, "\x00") {
		header, path, _ := strings.Cut(line, "\t")
		fields := strings.Fields(header)
		// Git refuses to check out a .git, but a commit can be made to hold one.
		if len(fields) != 4 || confine.InGit(path) {
			continue
		}
		e := entry{mode: fields[0], object: fields[2], size: fields[3], path: filepath.FromSlash(path)}
		if e.mode != submoduleMode {
			blobs = append(blobs, e)
		} else if err := exportSubmodule(ctx, top, e, root); err != nil {
			return err
		}
	}
	if err = writeBlobs(ctx, top, blobs, root); err == nil {
		err = copyConverted(ctx, top, blobs, root)
	}
	if err != nil {
		return fmt.Errorf("copy the files of %s: %w", ref, err)
	}
	return nil
}

const (
	symlinkMode   = "120000"
	submoduleMode = "160000"
)

type entry struct{ mode, object, size, path string }

// exportSubmodule leaves a submodule empty if it is empty in the work tree too.
func exportSubmodule(ctx context.Context, top string, e entry, root *os.Root) error {
	if err := root.MkdirAll(e.path, 0o700); err != nil {
		return err
	}
	checkout := filepath.Join(top, e.path)
	if _, err := os.Stat(filepath.Join(checkout, ".git")); err == nil {
		return Export(ctx, checkout, e.object, filepath.Join(root.Name(), e.path))
	}
	return nil
}

func writeBlobs(ctx context.Context, top string, blobs []entry, root *os.Root) error {
	var request bytes.Buffer
	for _, e := range blobs {
		request.WriteString(e.object + "\n")
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	cmd := command(ctx, top, "cat-file", "--batch")
	cmd.Stdin = &request
	pipe, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = pipe.Close() }) // A child of git may keep it open.
	answers := bufio.NewReader(pipe)
	for _, e := range blobs {
		if err := writeBlob(answers, e, root); err != nil {
			cancel()
			_ = cmd.Wait()
			return fmt.Errorf("%s: %w", e.path, err)
		}
	}
	return cmd.Wait()
}

// writeBlob reads one answer of git cat-file: a header line, the content and a line end.
func writeBlob(answers *bufio.Reader, e entry, root *os.Root) error {
	var object string
	var size int64
	if _, err := fmt.Fscanf(answers, "%s blob %d\n", &object, &size); err != nil {
		return fmt.Errorf("the repository lacks the object %s", e.object)
	}
	if err := root.MkdirAll(filepath.Dir(e.path), 0o700); err != nil {
		return err
	}
	var err error
	if e.mode == symlinkMode {
		var target strings.Builder
		if _, err = io.CopyN(&target, answers, size); err == nil {
			err = root.Symlink(target.String(), e.path)
		}
	} else {
		var f *os.File
		if f, err = root.OpenFile(e.path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600); err == nil {
			_, err = io.CopyN(f, answers, size)
			err = errors.Join(err, f.Close())
		}
	}
	if err != nil {
		return err
	}
	_, err = answers.Discard(1)
	return err
}

// copyConverted copies the files that differ from their blobs only by what a checkout does, such as core.autocrlf.
func copyConverted(ctx context.Context, top string, blobs []entry, root *os.Root) error {
	var resized []entry
	var request bytes.Buffer
	for _, e := range blobs {
		name := filepath.Join(top, e.path)
		info, err := os.Lstat(name)
		// Git reads a name from each line, and unquotes it.
		if err == nil && info.Mode().IsRegular() && strconv.FormatInt(info.Size(), 10) != e.size && e.mode != symlinkMode &&
			!strings.ContainsAny(e.path, "\"\r\n") && confine.Check(name) == nil {
			resized = append(resized, e)
			request.WriteString(filepath.ToSlash(e.path) + "\n")
		}
	}
	cmd := command(ctx, top, "hash-object", "--stdin-paths")
	cmd.Stdin = &request
	objects, _ := output(cmd) // The files after one that it cannot read stay as they are stored.
	for i, object := range strings.Fields(objects) {
		if e := resized[i]; object == e.object {
			data, err := os.ReadFile(filepath.Join(top, e.path))
			if err = errors.Join(err, root.WriteFile(e.path, data, 0o600)); err != nil {
				return err
			}
		}
	}
	return nil
}
