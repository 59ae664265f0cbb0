package testenv

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/helmlatch/helmlatch/internal/server/registration"
)

// Namespace is where the shipped manifests put helmlatch.
const Namespace = "helmlatch-system"

// Options adjust an install. The zero value is config/default with one replica.
type Options struct {
	// Replicas is the number of processes. With NoReplicas, none is started.
	Replicas int
	// Kustomization is the folder to apply, absolute or relative to the checkout.
	Kustomization string
	// Chart, if set, is the folder of a chart that Helm installs in place of that.
	Chart string
	// ByURL gives the webhooks of a Kustomization a url in place of their Service.
	ByURL bool
	// Flags for serve follow, and so override, those of the Deployment.
	Flags []string
	// Binary is another helmlatch to run.
	Binary string
}

// NoReplicas installs the manifests and starts no process.
const NoReplicas = -1

// Install is helmlatch in a Cluster.
type Install struct {
	Replicas []*Replica
	// Objects are the manifests as applied.
	Objects []*unstructured.Unstructured

	cluster  *Cluster
	balancer *balancer
	command  []string
}

// Install applies the manifests, starts the replicas and returns once the API server
// reaches them. That takes a few dry runs, so tests compare metrics before and after.
func (c *Cluster) Install(ctx context.Context, o Options) (*Install, error) {
	b, err := newBalancer()
	if err != nil {
		return nil, err
	}
	in := &Install{cluster: c, balancer: b}
	c.installs = append(c.installs, in)
	if err := in.Apply(ctx, o); err != nil {
		return nil, err
	}
	if o.Replicas == NoReplicas {
		return in, in.awaitCalls(ctx, "the webhooks are in force", func(calls webhookCalls) bool { return calls.all > 0 })
	}
	return in, in.AddReplicas(ctx, o)
}

// AddReplicas starts the replicas of the options, and waits as Ready does.
func (in *Install) AddReplicas(ctx context.Context, o Options) error {
	if err := in.prepareCommand(ctx, o); err != nil {
		return err
	}
	for range max(o.Replicas, 1) {
		in.Replicas = append(in.Replicas, &Replica{install: in})
	}
	return in.Start(ctx)
}

// Apply applies the Kustomization or the Chart of the options, over what is there. It touches no replica.
func (in *Install) Apply(ctx context.Context, o Options) error {
	c := in.cluster
	apply, dir := in.applyKustomization, cmp.Or(o.Kustomization, "config/default")
	if o.Chart != "" {
		apply, dir = in.applyChart, o.Chart
	}
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(c.root, dir)
	}
	if err := apply(ctx, dir, o); err != nil {
		return err
	}
	crds := envtest.CRDInstallOptions{Paths: []string{filepath.Join(c.root, "config", "crd")}, MaxTime: patience, PollInterval: pollInterval}
	if err := envtest.ReadCRDFiles(&crds); err != nil {
		return err
	}
	return envtest.WaitForCRDs(c.Config, crds.CRDs, crds)
}

func (in *Install) applyKustomization(ctx context.Context, dir string, o Options) error {
	built := in.cluster.Kubectl(ctx, "", "kustomize", dir)
	err := built.Err()
	if err != nil {
		return err
	}
	if in.Objects, err = Objects(built.Stdout); err != nil {
		return err
	}
	for _, object := range in.Objects {
		if err := in.redirect(object, o.ByURL); err != nil {
			return err
		}
	}
	return in.Reapply(ctx)
}

// Reapply applies the manifests again, as each reconcile of Flux does.
func (in *Install) Reapply(ctx context.Context) error {
	for _, object := range in.Objects {
		if err := apply(ctx, in.cluster.Admin, object); err != nil {
			return err
		}
	}
	return nil
}

// redirect leads the API server's calls to the balancer. It resolves a Service of the type ExternalName
// itself, so the webhooks keep their Service. helmlatch's own certificates hold no IP addresses.
func (in *Install) redirect(object *unstructured.Unstructured, byURL bool) error {
	if object.GetKind() == "Service" && object.GetName() == "helmlatch-webhook" {
		return unstructured.SetNestedStringMap(object.Object, map[string]string{"type": "ExternalName", "externalName": "localhost"}, "spec")
	}
	path := registration.Validate
	if object.GetKind() == "MutatingWebhookConfiguration" {
		path = registration.Mutate
	}
	var err error
	webhooks, _ := object.Object["webhooks"].([]any)
	for _, webhook := range webhooks {
		fields, _ := webhook.(map[string]any)
		if port := in.balancer.port(); byURL {
			unstructured.RemoveNestedField(fields, "clientConfig", "service")
			err = errors.Join(err, unstructured.SetNestedField(fields, fmt.Sprint("https://localhost:", port, path), "clientConfig", "url"))
		} else {
			err = errors.Join(err, unstructured.SetNestedField(fields, int64(port), "clientConfig", "service", "port"))
		}
	}
	return err
}

// prepareCommand takes the arguments and the identity from the Deployment.
func (in *Install) prepareCommand(ctx context.Context, o Options) error {
	c := in.cluster
	var deployment appsv1.Deployment
	if err := c.Admin.Get(ctx, client.ObjectKey{Namespace: Namespace, Name: "helmlatch"}, &deployment); err != nil {
		return err
	}
	pod := deployment.Spec.Template.Spec
	kubeconfig, err := c.TokenKubeconfig(ctx, Namespace, pod.ServiceAccountName)
	if err != nil {
		return err
	}
	if o.Binary == "" {
		if o.Binary, err = c.binary(ctx); err != nil {
			return err
		}
	}
	in.command = []string{o.Binary}
	for _, arg := range pod.Containers[0].Args {
		in.command = append(in.command, strings.ReplaceAll(arg, "$(POD_NAMESPACE)", Namespace))
	}
	in.command = slices.Concat(in.command, []string{"--kubeconfig=" + kubeconfig, "--shutdown-delay=0s"}, o.Flags)
	return nil
}

// Start starts every replica that is not running, all at once, and waits as Ready does.
func (in *Install) Start(ctx context.Context) error {
	errs := make(chan error)
	for _, r := range in.Replicas {
		go func() { errs <- r.Start(ctx) }()
	}
	var err error
	for range in.Replicas {
		err = errors.Join(err, <-errs)
	}
	if err != nil {
		return err
	}
	return in.Ready(ctx)
}

// Ready waits until the API server gets an answer from each webhook that a new release passes.
func (in *Install) Ready(ctx context.Context) error {
	want := 0.0
	for _, object := range in.Objects {
		if strings.HasSuffix(object.GetKind(), "WebhookConfiguration") {
			want++
		}
	}
	err := in.awaitCalls(ctx, "the webhooks answer", func(calls webhookCalls) bool { return calls.answered >= want })
	if err != nil {
		return fmt.Errorf("%w\n%s", err, in.Logs())
	}
	return nil
}

// Remove takes helmlatch out of the cluster, so that it can be installed again. The
// namespace and the CRD stay, and so does what was stamped on releases.
func (in *Install) Remove(ctx context.Context) error {
	in.halt()
	doomed := []client.Object{
		&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: Namespace, Name: "helmlatch-claims"}},
		&coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: Namespace, Name: "helmlatch"}},
	}
	for _, object := range in.Objects {
		if kind := object.GetKind(); kind != "Namespace" && kind != "CustomResourceDefinition" {
			doomed = append(doomed, object.DeepCopy())
		}
	}
	for _, object := range doomed {
		if err := in.cluster.Admin.Delete(ctx, object); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return in.awaitCalls(ctx, "the webhooks are gone", func(calls webhookCalls) bool { return calls.all == 0 })
}

// Logs returns what every replica has written so far.
func (in *Install) Logs() string {
	var logs strings.Builder
	for i, r := range in.Replicas {
		fmt.Fprintf(&logs, "--- replica %d\n%s", i, r.Logs())
	}
	return logs.String()
}

// Kill kills every replica.
func (in *Install) Kill() {
	for _, r := range in.Replicas {
		r.Kill()
	}
}

func (in *Install) halt() {
	in.Kill()
	in.balancer.close()
}
