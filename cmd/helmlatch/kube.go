package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/mitchellh/go-wordwrap"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/cluster"
)

// kubeFlags are kubectl's flags for choosing a cluster and a namespace.
type kubeFlags struct {
	kubeconfig string
	overrides  clientcmd.ConfigOverrides
	// connection has the flags that choose a cluster or a user.
	connection *pflag.FlagSet
	// namespace is what -n says, and empty without it.
	namespace     string
	allNamespaces bool
}

// addKubeFlags adds -n and kubectl's connection flags, of which the help only names the less common.
func addKubeFlags(cmd *cobra.Command, namespaceUsage string) *kubeFlags {
	k := &kubeFlags{connection: pflag.NewFlagSet("connection", pflag.ContinueOnError)}
	names := clientcmd.RecommendedConfigOverrideFlags("")
	// --cluster and --namespace are helmlatch's own.
	names.ContextOverrideFlags.ClusterName.LongName, names.ContextOverrideFlags.Namespace.LongName = "", ""
	names.ClusterOverrideFlags.APIServer.ShortName = "s"
	names.CurrentContext.Description = "name of the kubeconfig context to use"
	clientcmd.BindOverrideFlags(&k.overrides, k.connection, names)
	var hidden []string
	k.connection.VisitAll(func(f *pflag.Flag) {
		if f.Name != clientcmd.FlagContext {
			f.Hidden, hidden = true, append(hidden, "--"+f.Name)
		}
	})
	k.connection.StringVar(&k.kubeconfig, "kubeconfig", "", "path to the kubeconfig file")
	cmd.Flags().AddFlagSet(k.connection)
	cmd.Flags().StringVarP(&k.namespace, "namespace", "n", "", namespaceUsage)
	list := strings.ReplaceAll(wordwrap.WrapString(strings.Join(hidden, ", "), 78), "\n", "\n  ")
	cmd.SetUsageTemplate(cmd.UsageTemplate() + "\nConnection flags, as in kubectl:\n  " + list + "\n")
	return k
}

// refuseUnused refuses a connection flag without --cluster, where the result would pass for that cluster's.
func (k *kubeFlags) refuseUnused(cluster bool) (err error) {
	k.connection.VisitAll(func(f *pflag.Flag) {
		if f.Changed && !cluster {
			err = fmt.Errorf("--%s needs --cluster", f.Name)
		}
	})
	return err
}

// withAllNamespaces adds -A.
func (k *kubeFlags) withAllNamespaces(cmd *cobra.Command) *kubeFlags {
	cmd.Flags().BoolVarP(&k.allNamespaces, "all-namespaces", "A", false, "act on the releases of every namespace")
	return k
}

func (k *kubeFlags) loader() clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = k.kubeconfig
	k.overrides.Context.Namespace = k.namespace
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &k.overrides)
}

// restConfig returns the connection to the chosen cluster.
func (k *kubeFlags) restConfig() (*rest.Config, error) {
	config, err := k.loader().ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, fmt.Errorf("no cluster is configured: set KUBECONFIG or pass --kubeconfig")
	}
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	// client-go ignores these flags when it falls back on a pod's service account.
	if as := k.overrides.AuthInfo; as.Impersonate != "" {
		config.Impersonate = rest.ImpersonationConfig{UserName: as.Impersonate, UID: as.ImpersonateUID, Groups: as.ImpersonateGroups}
	} else if config.Impersonate.UserName == "" && (as.ImpersonateUID != "" || len(as.ImpersonateGroups) > 0) {
		return nil, errors.New("--as-group and --as-uid need --as")
	}
	if config.Timeout, err = clientcmd.ParseTimeout(k.overrides.Timeout); err != nil {
		return nil, fmt.Errorf("--request-timeout: %w", err)
	}
	config.UserAgent = "helmlatch/" + buildVersion()
	config.QPS = -1 // The API server's priority and fairness does the limiting.
	return config, nil
}

// scope returns the namespace of a command that covers the whole cluster unless -n narrows it, or "" for all.
func (k *kubeFlags) scope() string {
	if k.allNamespaces {
		return ""
	}
	return k.namespace
}

// narrowForTenant makes the context's namespace stand for -n, if the user may list the releases there but not in all namespaces.
// It reports no error, since the read that follows meets the same one.
func (k *kubeFlags) narrowForTenant(cmd *cobra.Command) {
	config, err := k.restConfig()
	if err != nil || k.namespace != "" || k.allNamespaces {
		return
	}
	client, err := cluster.NewClient(config)
	if err != nil {
		return
	}
	list := func(namespace string) error {
		_, err := client.Read(cmd.Context(), cluster.In(graph.KindRelease, namespace), metav1.ListOptions{Limit: 1}, func([]byte) error { return nil })
		return err
	}
	if own := k.currentNamespace(); apierrors.IsForbidden(list("")) && list(own) == nil {
		k.namespace = own
		consoleOf(cmd).Notef("you may not list all namespaces, so this covers that of your context, %s", own)
	}
}

// currentNamespace returns -n, or else the namespace of the kubeconfig's context. restConfig reports a kubeconfig that cannot be read.
func (k *kubeFlags) currentNamespace() string {
	namespace, _, _ := k.loader().Namespace()
	return cmp.Or(namespace, "default")
}
