//go:build unix

package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// running is a helmlatch process that a test interrupts at a point where it is known to be blocked.
type running struct {
	*exec.Cmd
	t      *testing.T
	stdin  io.Writer
	pipe   io.ReadCloser
	stdout *bufio.Reader
	stderr bytes.Buffer
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func start(t *testing.T, args ...string) *running {
	t.Helper()
	p := &running{Cmd: exec.CommandContext(t.Context(), "helmlatch", args...), t: t}
	p.stdin, p.pipe, p.Stderr = must(p.StdinPipe()), must(p.StdoutPipe()), &p.stderr
	p.stdout = bufio.NewReader(p.pipe)
	must(0, p.Start())
	return p
}

// interrupt sends the signal, checks how the process ends, and returns the rest of its standard output.
func (p *running) interrupt(signal os.Signal) string {
	p.t.Helper()
	must(0, p.Process.Signal(signal))
	out := must(io.ReadAll(p.stdout))
	_ = p.Wait()
	if code := p.ProcessState.ExitCode(); code != 2 || !strings.Contains(p.stderr.String(), "helmlatch: interrupted") {
		p.t.Errorf("%s on %s: exit code %d, and %q", p.Args[1], signal, code, &p.stderr)
	}
	return string(out)
}

func TestInterruptWhileReadingStandardInput(t *testing.T) {
	for _, command := range []string{"check", "graph", "stamp"} {
		for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
			p := start(t, command, "-")
			// This is more than a pipe can buffer, so the write returns only once the command is reading.
			must(io.WriteString(p.stdin, rangedRelease+strings.Repeat("# more\n", 300_000)))
			if out := p.interrupt(signal); out != "" {
				t.Errorf("%s printed %q", command, out)
			}
		}
	}
}

func TestFilesChangeTogetherWhateverEndsTheReport(t *testing.T) {
	t.Chdir(t.TempDir())
	// The long paths fill the pipe of standard output, so the command cannot finish unread.
	paths := make([]string, 200)
	for _, end := range []func(*running){
		func(p *running) { p.interrupt(os.Interrupt) },
		func(p *running) { _, _ = p.pipe.Close(), p.Wait() },
	} {
		for i := range paths {
			paths[i] = fmt.Sprint(strings.Repeat("./", 480), i, ".yaml")
			must(0, os.WriteFile(paths[i], []byte(rangedRelease), 0o600))
		}
		p := start(t, append([]string{"stamp", "--write"}, paths...)...)
		must(p.stdout.ReadString('\n'))
		for _, path := range paths {
			if text := string(must(os.ReadFile(path))); !strings.Contains(text, "readyExpr") {
				t.Fatalf("the report has begun, and a file is %q", text)
			}
		}
		end(p)
		if left := must(os.ReadDir(".")); len(left) != len(paths) {
			t.Errorf("the folder has %d files", len(left))
		}
	}
}

func TestInterruptEndsGitAndRemovesTheExport(t *testing.T) {
	tools, temp := t.TempDir(), t.TempDir()
	t.Chdir(t.TempDir())
	must(0, os.WriteFile("web.yaml", []byte(rangedRelease), 0o600))
	for _, args := range []string{"init", "add .", "commit -m first"} {
		git := exec.CommandContext(t.Context(), "git", strings.Fields(args)...)
		git.Env = append(os.Environ(), gitVariables()...)
		must(git.Output())
	}
	// This git hangs in the export, with a named pipe open that shows when it starts and ends.
	alive := filepath.Join(tools, "alive")
	must(0, syscall.Mkfifo(alive, 0o600))
	script := fmt.Sprintf("#!/bin/sh\n[ $1 = cat-file ] && exec sleep 3600 3>'%s'\nexec '%s' \"$@\"\n", alive, must(exec.LookPath("git")))
	must(0, os.WriteFile(filepath.Join(tools, "git"), []byte(script), 0o700))
	t.Setenv("PATH", tools+":"+os.Getenv("PATH"))
	t.Setenv("TMPDIR", temp)

	p := start(t, "check", "--base", "HEAD", "web.yaml")
	pipe := must(os.Open(alive))
	defer pipe.Close()
	if exports := must(os.ReadDir(temp)); len(exports) != 1 {
		t.Errorf("before the interrupt, the temporary folder has %v", exports)
	}
	out := p.interrupt(syscall.SIGTERM)
	must(io.ReadAll(pipe))
	if left := must(os.ReadDir(temp)); len(left) > 0 || out != "" {
		t.Errorf("it left %v, and printed %q", left, out)
	}
}
