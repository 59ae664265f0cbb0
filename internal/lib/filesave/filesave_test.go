//go:build unix

package filesave

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/helmlatch/helmlatch/internal/lib/interrupt"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// folder has the files a, b and c, of which b has the hard link h.
func folder(t *testing.T) (changes []Change) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"a", "b", "c"} {
		must(t, os.WriteFile(name, []byte("old"), 0o600))
		changes = append(changes, Change{name, []byte("old"), []byte("newer")})
	}
	must(t, os.Link("b", "h"))
	return changes
}

func wantFiles(t *testing.T, want string) {
	t.Helper()
	names, _ := filepath.Glob("*")
	for i, name := range names {
		content, _ := os.ReadFile(name)
		names[i] += "=" + string(content)
	}
	if got := strings.Join(names, " "); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestOwnerModeAndLinksStay(t *testing.T) {
	changes := folder(t)
	uid, gid := os.Getuid(), os.Getgid()
	if uid == 0 {
		uid, gid = 1234, 5678
	}
	must(t, os.Chown("a", uid, gid), os.Chmod("a", 0o664), os.Symlink("a", "s"))
	changes[0].Name = "s"
	must(t, all(t.Context(), append(changes, Change{"h", []byte("old"), []byte("newer")})))
	wantFiles(t, "a=newer b=newer c=newer h=newer s=newer")
	info, err := os.Lstat("a")
	must(t, err)
	if got := describe(info); got != (attributes{mode: 0o664, uid: uid, gid: gid}) {
		t.Errorf("got %+v", got)
	}
}

func TestAnEditUpToTheLastMomentIsKept(t *testing.T) {
	files, err := prepareAll(t.Context(), folder(t))
	must(t, err, os.WriteFile("c", []byte("mine"), 0o600))
	if err := commitAll(files); !errors.Is(err, errChanged) {
		t.Errorf("got %v", err)
	}
	files[2].discard()
	wantFiles(t, "a=old b=old c=mine h=old")
}

func TestNothingChangesIfOneFileCannot(t *testing.T) {
	for want, spoil := range map[string]func(*testing.T, []Change){
		"read-only":              func(t *testing.T, _ []Change) { must(t, os.Chmod("c", 0o400)) },
		"has changed since":      func(_ *testing.T, changes []Change) { changes[2].Old = []byte("ol") },
		"need different edits":   func(_ *testing.T, changes []Change) { changes[2].Name, changes[2].New = "h", nil },
		"writing c: write":       func(t *testing.T, changes []Change) { noRoomFor(t, &changes[2]) },
		"writing b: write b: fi": func(t *testing.T, changes []Change) { noRoomFor(t, &changes[1]) },
	} {
		t.Run(want, func(t *testing.T) {
			changes := folder(t)
			spoil(t, changes)
			if err := all(t.Context(), changes); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v", err)
			}
			wantFiles(t, "a=old b=old c=old h=old")
		})
	}
}

// noRoomFor makes a write fail halfway, as a full disk does.
func noRoomFor(t *testing.T, c *Change) {
	var usual syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: usual.Max}))
	t.Cleanup(func() { must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual)) })
	c.New = make([]byte, 2<<20)
}

func TestAnInterruptChangesNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := all(ctx, folder(t)); !errors.Is(err, interrupt.Err) {
		t.Errorf("got %v", err)
	}
	wantFiles(t, "a=old b=old c=old h=old")
}
