package main

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/helmlatch/helmlatch/internal/check"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
	"github.com/helmlatch/helmlatch/internal/repo/config"
)

// inputFlags say how to render manifests, for every command that reads them.
type inputFlags struct{ check.Request }

// addInputFlags adds --config, --root, --source and --var.
func addInputFlags(cmd *cobra.Command) *inputFlags {
	in := &inputFlags{check.Request{Flags: config.Flags{Sources: pairs{}, Vars: pairs{}}}}
	cmd.Flags().StringVar(&in.ConfigFile, "config", "", "`FILE` with the repository's settings (default: "+config.FileName+" at its root)")
	cmd.Flags().StringVar(&in.Flags.Root, "root", "", "`DIR` under which the paths of Kustomizations resolve (default: found)")
	cmd.Flags().Var(pairs(in.Flags.Sources), "source", "folder with the files of another source, as `Kind/namespace/name=DIR` (repeatable)")
	cmd.Flags().Var(pairs(in.Flags.Vars), "var", "postBuild variable that the manifests do not define, as `NAME=VALUE` (repeatable)")
	cobra.CheckErr(cmd.MarkFlagDirname("root"))
	return in
}

// pairs is a repeatable flag. Unlike pflag's, its values may hold commas and quotes.
type pairs map[string]string

func (p pairs) String() string { return "" }

func (p pairs) Type() string { return "KEY=VALUE" }

func (p pairs) Set(text string) error {
	key, value, ok := strings.Cut(text, "=")
	if !ok || key == "" {
		return errors.New("want a name, = and a value")
	}
	p[key] = value
	return nil
}

// request says what the flags and arguments ask to be read. Objects with no namespace get namespace, or "default".
func (in *inputFlags) request(cmd *cobra.Command, args []string, namespace string) check.Request {
	announceTerminalInput(cmd, args)
	r := in.Request
	r.Paths, r.Stdin, r.Namespace, r.Secrets = args, cmd.InOrStdin(), namespace, secretsOf(cmd)
	r.Log = tuneCollector(args, &stderrLog{cmd: cmd})
	return r
}

// requestWith is request for a command that has --cluster.
func (in *inputFlags) requestWith(cmd *cobra.Command, args []string, kube *kubeFlags, cluster bool) (r check.Request, err error) {
	if err := kube.refuseUnused(cluster); err != nil {
		return r, err
	}
	if in.Charts != nil && cluster && len(args) == 0 {
		return r, errors.New("--charts renders the charts of manifests: in a live cluster, each release's inventory tells what it installed")
	}
	if !cluster {
		return in.request(cmd, args, kube.namespace), nil
	}
	kube.narrowForTenant(cmd)
	r = in.request(cmd, args, kube.namespace)
	kubeconfig, _ := kube.loader().RawConfig() // Inside a pod there is none.
	r.Live = &check.Live{Connect: kube.restConfig, Name: cmp.Or(kube.overrides.CurrentContext, kubeconfig.CurrentContext, "cluster"), Namespace: kube.scope()}
	return r, nil
}

// announceTerminalInput keeps a command that waits for typing from seeming to hang.
func announceTerminalInput(cmd *cobra.Command, args []string) {
	if slices.Contains(args, "-") && termtext.IsTerminal(cmd.InOrStdin()) {
		cmd.PrintErrln("reading manifests from the terminal; end them with Ctrl-D")
	}
}

// stderrLog prints notes, and counts what has been rendered: in one line on a terminal, and now and then in a log.
type stderrLog struct {
	cmd   *cobra.Command
	next  time.Time
	shown bool
}

func (l *stderrLog) Note(line string) { l.cmd.PrintErrln(termtext.Clean(line)) }

func (l *stderrLog) Progress(activity, things string, done, total int) {
	now, terminal := time.Now(), termtext.IsTerminal(l.cmd.ErrOrStderr())
	if now.Before(l.next) {
		return
	}
	format, pause := "%s: %d of %d %s\n", 10*time.Second
	if terminal {
		format, pause = "\r%s: %d of %d %s\x1b[K", 200*time.Millisecond
	}
	// A quick run shows nothing.
	if !l.next.IsZero() {
		l.cmd.PrintErrf(format, termtext.Clean(activity), done, total, things)
		l.shown = terminal
	}
	l.next = now.Add(pause)
}

func (l *stderrLog) Rendered() {
	if l.shown {
		l.cmd.PrintErr("\r\x1b[K")
	}
	l.next, l.shown = time.Time{}, false
}
