package testenv

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const fieldManager = "testenv"

func newScheme() (*runtime.Scheme, error) {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(clientscheme.AddToScheme, apiextensionsv1.AddToScheme,
		helmv2.AddToScheme, kustomizev1.AddToScheme, sourcev1.AddToScheme)
	return scheme, builder.AddToScheme(scheme)
}

// ServiceAccount returns a service account's user name, for As and ConfigAs. It need not exist.
func ServiceAccount(namespace, name string) string {
	return "system:serviceaccount:" + namespace + ":" + name
}

// ConfigAs returns a configuration that impersonates user, who may do anything.
// Set its WarningHandler to collect admission warnings.
func (c *Cluster) ConfigAs(user string) *rest.Config {
	config := rest.CopyConfig(c.Config)
	config.Impersonate = rest.ImpersonationConfig{UserName: user, Groups: []string{"system:masters"}}
	if account, ok := strings.CutPrefix(user, "system:serviceaccount:"); ok {
		namespace, _, _ := strings.Cut(account, ":")
		config.Impersonate.Groups = append(config.Impersonate.Groups, "system:serviceaccounts", "system:serviceaccounts:"+namespace)
	}
	return config
}

// As returns a client that writes as user with the given field manager.
func (c *Cluster) As(user, manager string) (client.Client, error) {
	return c.Client(c.ConfigAs(user), manager)
}

// Client returns a client like Admin for another configuration and field manager.
func (c *Cluster) Client(config *rest.Config, manager string) (client.Client, error) {
	return client.New(config, client.Options{Scheme: c.Admin.Scheme(), Mapper: c.Admin.RESTMapper(), FieldOwner: manager})
}

// Token returns a real token of an existing service account, which may do only what RBAC grants it.
func (c *Cluster) Token(ctx context.Context, namespace, name string) (string, error) {
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(30 * 24 * 3600))}}
	if err := c.Admin.SubResource("token").Create(ctx, account, request); err != nil {
		return "", fmt.Errorf("requesting a token for %s/%s: %w", namespace, name, err)
	}
	return request.Status.Token, nil
}

// TokenKubeconfig writes a kubeconfig with such a token, and returns its path.
func (c *Cluster) TokenKubeconfig(ctx context.Context, namespace, name string) (string, error) {
	token, err := c.Token(ctx, namespace, name)
	if err != nil {
		return "", err
	}
	path := filepath.Join(c.dir, namespace+"."+name+".kubeconfig")
	return path, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: c.Config.Host, CertificateAuthorityData: c.Config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}, path)
}

// EnsureNamespaces creates those of the namespaces that do not exist.
func (c *Cluster) EnsureNamespaces(ctx context.Context, names ...string) error {
	for _, name := range names {
		err := c.Admin.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
		if client.IgnoreAlreadyExists(err) != nil {
			return err
		}
	}
	return nil
}

// Command prepares a program to run as admin, with the cluster's kubectl first on its PATH.
func (c *Cluster) Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(os.Environ(),
		"KUBECONFIG="+c.Kubeconfig,
		"KUBECACHEDIR="+filepath.Join(c.dir, "cache"),
		"PATH="+c.Assets+string(filepath.ListSeparator)+os.Getenv("PATH"))
	return cmd
}

// Daemon is Command for a server, which does not outlive the test's process.
func (c *Cluster) Daemon(ctx context.Context, program string, args ...string) *exec.Cmd {
	return c.Command(ctx, "sh", append([]string{"-c", supervised, "sh", program}, args...)...)
}

// Kubectl runs kubectl as admin, with stdin as its input.
func (c *Cluster) Kubectl(ctx context.Context, stdin string, args ...string) Result {
	cmd := c.Command(ctx, filepath.Join(c.Assets, "kubectl"), args...)
	cmd.Stdin = strings.NewReader(stdin)
	return Run(cmd)
}

// CLI runs helmlatch as admin. For input or streamed output, use Binary and Command.
func (c *Cluster) CLI(ctx context.Context, args ...string) Result {
	binary, err := c.binary(ctx)
	if err != nil {
		return Result{Code: -1, Stderr: err.Error(), command: "helmlatch"}
	}
	return Run(c.Command(ctx, binary, args...))
}

// Objects decodes a stream of YAML or JSON documents.
func Objects(manifests string) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	decoder := yaml.NewYAMLOrJSONDecoder(strings.NewReader(manifests), 4096)
	for {
		var raw runtime.RawExtension
		if err := decoder.Decode(&raw); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, err
		}
		if len(raw.Raw) == 0 {
			continue
		}
		object := &unstructured.Unstructured{}
		if err := object.UnmarshalJSON(raw.Raw); err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
}

// Apply applies the documents server-side, with force and in order, and stops at the first error.
func Apply(ctx context.Context, c client.Client, manifests string, opts ...client.ApplyOption) error {
	objects, err := Objects(manifests)
	if err != nil {
		return err
	}
	for _, object := range objects {
		if err := apply(ctx, c, object, opts...); err != nil {
			return err
		}
	}
	return nil
}

func apply(ctx context.Context, c client.Client, object *unstructured.Unstructured, opts ...client.ApplyOption) error {
	opts = append([]client.ApplyOption{client.ForceOwnership}, opts...)
	if err := c.Apply(ctx, client.ApplyConfigurationFromUnstructured(object.DeepCopy()), opts...); err != nil {
		return fmt.Errorf("applying %s %s: %w", object.GetKind(), client.ObjectKeyFromObject(object), err)
	}
	return nil
}
