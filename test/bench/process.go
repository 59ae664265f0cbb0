//go:build unix

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

// A job is a command to time, and what shows that it did its work.
type job struct {
	args []string
	// code is its exit code, and prints a part of its output.
	code   int
	prints string
	// before, if set, readies each run, and is not timed.
	before func() error
}

// cost is what a job took.
type cost struct {
	// cpu includes that of the job's own child processes.
	wall, cpu time.Duration
	peak      int64
	output    string
}

// race runs the jobs in turn, several times, so that a busy moment hits them
// alike. It returns the median cost of each.
func race(ctx context.Context, runs int, jobs ...job) ([]cost, error) {
	costs := make([]cost, len(jobs))
	walls, cpus, peaks := make([][]time.Duration, len(jobs)), make([][]time.Duration, len(jobs)), make([][]int64, len(jobs))
	for range runs {
		for i, j := range jobs {
			c, err := j.run(ctx)
			if err != nil {
				return nil, err
			}
			walls[i], cpus[i], peaks[i] = append(walls[i], c.wall), append(cpus[i], c.cpu), append(peaks[i], c.peak)
			costs[i] = cost{median(walls[i]), median(cpus[i]), median(peaks[i]), c.output}
		}
	}
	return costs, nil
}

// measureMode makes this program the parent of a job. A process starts with the
// peak memory of its parent, and that of the main one is large.
const measureMode = "measure"

func (j job) run(ctx context.Context) (cost, error) {
	self, err := os.Executable()
	if err == nil && j.before != nil {
		err = j.before()
	}
	if err != nil {
		return cost{}, err
	}
	cmd := exec.CommandContext(ctx, self, append([]string{measureMode}, j.args...)...)
	result := testenv.Run(cmd)
	if err := result.Err(); err != nil {
		return cost{}, err
	}
	c, code := cost{output: result.Stdout}, 0
	if _, err := fmt.Sscan(result.Stderr, &code, &c.wall, &c.cpu, &c.peak); err != nil {
		return cost{}, fmt.Errorf("reading %q: %w", result.Stderr, err)
	}
	if code != j.code || !strings.Contains(c.output, j.prints) {
		return cost{}, fmt.Errorf("%.200s: want exit code %d and %q, got %d and\n%.2000s", strings.Join(j.args, " "), j.code, j.prints, code, c.output)
	}
	return c, nil
}

// measureChild runs a command with all its output on standard output, and
// writes its exit code, times and peak memory to standard error.
func measureChild(ctx context.Context, args []string) error {
	cmd := command(ctx, args...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stdout
	start := time.Now()
	if err := cmd.Run(); cmd.ProcessState == nil {
		return err
	}
	wall := time.Since(start)
	peak := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	_, err := fmt.Fprintln(os.Stderr, cmd.ProcessState.ExitCode(), int64(wall), int64(cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()), peak)
	return err
}

// footprint is the memory of a running process.
type footprint struct {
	peak int64
	// mapped is the part that holds pages of its executable, which the kernel may take back.
	mapped int64
}

// footprintOf needs Linux.
func footprintOf(pid int) (f footprint, err error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return f, err
	}
	for name, bytes := range map[string]*int64{"VmHWM:": &f.peak, "RssFile:": &f.mapped} {
		_, rest, _ := strings.Cut(string(status), name)
		if _, err := fmt.Sscan(rest, bytes); err != nil {
			return f, fmt.Errorf("reading %s of process %d: %w", name, pid, err)
		}
		*bytes <<= 10
	}
	return f, nil
}

func command(ctx context.Context, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, args[0], args[1:]...)
}
