package main

import (
	"cmp"
	"log"
	"log/slog"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/helmlatch/helmlatch/internal/lib/interrupt"
	"github.com/helmlatch/helmlatch/webhook"
)

func newServeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the admission webhook and the audit",
		Long: `Serve the two webhooks, and audit the cluster while this replica is the
elected one. config/default and the Helm chart run this command.`,
		Args: cobra.NoArgs,
	}
	var options webhook.Options
	flags := cmd.Flags()
	flags.StringVar(&options.WebhookAddr, "webhook-addr", ":9443", "address of the webhooks")
	flags.StringVar(&options.HealthAddr, "health-addr", ":9440", "address of /healthz and /readyz, or 0 for none")
	flags.StringVar(&options.MetricsAddr, "metrics-addr", ":8080", "address of /metrics, which takes HTTPS and a token, or 0 for none")
	flags.StringVar(&options.CertDir, "cert-dir", "", "serve the tls.crt and tls.key in `DIR`, and manage no certificate")
	flags.StringVar(&options.ClientCAFile, "client-ca-file", "", "answer only callers with a client certificate signed by a CA in `FILE`")
	flags.StringSliceVar(&options.ClientNames, "client-name", nil, "with --client-ca-file, answer only certificates with this common `NAME`; may be repeated")
	flags.StringSliceVar(&options.BatchManagers, "batch-managers", webhook.DefaultBatchManagers(), "field managers whose writes are part of a batch")
	flags.StringSliceVar(&options.BatchUsers, "batch-users", nil, "users whose writes are part of a batch")
	flags.DurationVar(&options.AuditInterval, "audit-interval", 5*time.Minute, "longest time between two audits")
	flags.DurationVar(&options.ShutdownDelay, "shutdown-delay", 10*time.Second, "how long to go on answering after SIGTERM")
	mode := addChoice(cmd, "mode", "", "whether to refuse and stamp, or only to report", "enforce", "audit")
	level := addChoice(cmd, "log-level", "", "least level that is logged", "info", "debug", "error")
	kube := addKubeFlags(cmd, `helmlatch's own namespace (default "`+ownNamespace+`")`)

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		config, err := kube.restConfig()
		if err != nil {
			return err
		}
		options.Namespace = cmp.Or(kube.namespace, ownNamespace)
		options.AuditOnly = mode.value == "audit"
		options.Log = takeOverLogs(cmd, level.value)
		collectAt(40) // A replica is short of memory before it is short of CPU.
		options.Log.Info("starting", "version", buildVersion(), "mode", mode.value)
		interrupt.TakeOver() // A signal starts the drain, which ends with exit code 0.
		return webhook.Run(cmd.Context(), config, options)
	}
	return cmd
}

const ownNamespace = "helmlatch-system"

// takeOverLogs returns a JSON logger, to which it also sends what libraries log.
func takeOverLogs(cmd *cobra.Command, level string) logr.Logger {
	// Debug is logr's V(1). From V(8) on, client-go would log whole objects.
	least := map[string]slog.Level{"debug": -1, "info": slog.LevelInfo, "error": slog.LevelError}[level]
	handler := slog.NewJSONHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: least,
		ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
			if attr.Key == slog.LevelKey && attr.Value.String() == (slog.LevelInfo-1).String() {
				return slog.String(slog.LevelKey, slog.LevelDebug.String())
			}
			return attr
		},
	})
	logger := logr.FromSlogHandler(handler)
	klog.SetLogger(logger)
	ctrllog.SetLogger(logger)
	log.SetFlags(0)
	log.SetOutput(slog.NewLogLogger(handler, slog.LevelInfo).Writer()) // net/http reports failed handshakes here.
	return logger
}
