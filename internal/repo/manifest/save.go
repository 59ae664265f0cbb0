package manifest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/helmlatch/helmlatch/internal/lib/interrupt"
)

// Why EditFile refuses a file.
var (
	ErrJSON     = errors.New("an edit would turn JSON into YAML")
	ErrLayout   = errors.New("the document cannot be edited without losing its comments or layout")
	errEncoding = errors.New("an edit keeps only UTF-8: save the file as that")
)

// EditFile is Rewrite for a text that is to replace data: it keeps the line ends
// and the byte order mark, and refuses to lose anything.
func EditFile(data []byte, docs []*Document, edits []Edit) ([]byte, error) {
	if !utf8.Valid(data) {
		return nil, errEncoding
	}
	if text := Text(data); json.Valid(text) || splitJSON("", text) != nil {
		return nil, ErrJSON
	}
	text, losses, err := Rewrite(data, docs, edits)
	if err != nil {
		return nil, err
	}
	if len(losses) > 0 {
		return nil, fmt.Errorf("line %d: %w", losses[0].Line, ErrLayout)
	}
	return savedLike(data, text), nil
}

var savedLine = regexp.MustCompile(`[^\r\n]*(?:\r\n?|\n)|[^\r\n]+`)

// savedLike undoes Text. New lines end as the first line of data does.
func savedLike(data, text []byte) []byte {
	unmarked := bytes.TrimPrefix(data, []byte(byteOrderMark))
	saved, lines := savedLine.FindAllString(string(unmarked), -1), slices.Collect(strings.Lines(string(text)))
	end := "\n"
	if len(saved) > 1 {
		end = saved[0][len(strings.TrimRight(saved[0], "\r\n")):]
	}
	for i, line := range lines {
		lines[i] = strings.Replace(line, "\n", end, 1)
	}
	// A file may mix its line ends.
	if old := Text(data); len(saved) <= maxSplicedLines && strings.ReplaceAll(string(old), "\n", end) != string(unmarked) {
		for _, block := range match(slices.Collect(strings.Lines(string(old))), slices.Collect(strings.Lines(string(text)))).GetMatchingBlocks() {
			copy(lines[block.B:], saved[block.A:block.A+block.Size])
		}
	}
	return slices.Concat(data[:len(data)-len(unmarked)], []byte(strings.Join(lines, "")))
}

// Change is a file's content before and after its edits.
type Change struct {
	Name     string
	Old, New []byte
}

// Save writes the files, and calls saved with the name of each. It starts only
// if all can be replaced, and an interrupt stops it between two files.
func Save(ctx context.Context, changes []Change, dryRun bool, saved func(name string)) error {
	for _, c := range changes {
		if err := c.replaceable(); err != nil && !dryRun {
			return fmt.Errorf("writing %s: %w", c.Name, err)
		}
	}
	interrupt.TakeOver()
	for i, c := range changes {
		if !dryRun {
			if err := replaceFile(c.Name, c.New); err != nil {
				return fmt.Errorf("writing %s: %w", c.Name, err)
			}
		}
		saved(c.Name)
		if ctx.Err() != nil {
			return fmt.Errorf("%w after %d of %d files; the others are unchanged", interrupt.Err, i+1, len(changes))
		}
	}
	return nil
}

func (c Change) replaceable() error {
	info, err := os.Stat(c.Name)
	if err != nil {
		return err
	}
	// A rename would ask only for the folder's permission.
	if !info.Mode().IsRegular() || info.Mode().Perm()&0o200 == 0 {
		return errors.New("it is read-only, or not a regular file")
	}
	now, err := ReadFile(c.Name)
	if err == nil && !bytes.Equal(now, c.Old) {
		err = errors.New("it has changed since it was read")
	}
	return err
}

// replaceFile leaves the old content or the new, whatever happens. A link stays a link.
func replaceFile(path string, data []byte) error {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	temporary, err := os.CreateTemp(filepath.Dir(path), ".helmlatch-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(temporary.Name()) }() // It is gone already after the rename.
	_, err = temporary.Write(data)
	if err := errors.Join(err, temporary.Chmod(info.Mode().Perm()), temporary.Sync(), temporary.Close()); err != nil {
		return err
	}
	return os.Rename(temporary.Name(), path)
}
