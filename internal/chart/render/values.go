package render

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	fluxchartutil "github.com/fluxcd/pkg/chartutil"
	"github.com/go-logr/logr"
	"helm.sh/helm/v4/pkg/chart/common"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/helmlatch/helmlatch/internal/chart/fault"
	"github.com/helmlatch/helmlatch/internal/chart/postrender"
	"github.com/helmlatch/helmlatch/internal/lib/secret"
)

// Secrets returns the texts that no message may quote, sorted.
func (r Release) Secrets() []string {
	secrets := slices.Clone(r.Hidden)
	for name, data := range r.Data {
		if strings.HasPrefix(name, "Secret/") {
			secrets = slices.AppendSeq(secrets, maps.Values(data))
		}
	}
	slices.Sort(secrets)
	return slices.Compact(secrets)
}

// noteSecret remembers the values of a rendered Secret, which kustomize may quote.
func (r *rendering) noteSecret(object *kyaml.RNode) {
	if object.YNode().Kind != kyaml.MappingNode || object.GetKind() != "Secret" {
		return
	}
	for _, name := range []string{"data", "stringData"} {
		if field := object.Field(name); field != nil {
			r.rendered = append(r.rendered, secret.Scalars(field.Value.YNode())...)
		}
	}
}

// withoutQuotedSecrets is for an error that names a template whose output has a Secret. If that does not parse, noteSecret never sees it.
func withoutQuotedSecrets(err error, files map[string]string) error {
	failure := fault.From(err, fault.ValuesRefused)
	for name, text := range files {
		if strings.Contains(failure.Cause, name) && secret.InYAML([]byte(text)) {
			failure.Cause = secret.HideQuotes(failure.Cause)
		}
	}
	return failure
}

// allSecrets has what went into the rendered Secrets too, and into the patches on them.
func (r *rendering) allSecrets() *secret.Set {
	all := secret.Of(slices.Concat(r.Secrets(), r.rendered)...)
	for _, e := range postrender.Entries(r.Spec.PostRenderers) {
		if text := []byte(e.Patch.Patch); secret.InYAML(text) {
			all.AddYAML(text)
		}
	}
	return all
}

// values merges entries of valuesFrom, and spec.values.
func (r *rendering) values(from []meta.ValuesReference) (common.Values, error) {
	inline := helmv2.HelmRelease{Spec: helmv2.HelmReleaseSpec{Values: &apiextensionsv1.JSON{Raw: r.Spec.Values}}}.GetValues()
	values, err := fluxchartutil.ChartValuesFromReferences(context.Background(), logr.Discard(), dataClient{data: r.Data}, r.Namespace, inline, from...)
	failure, ok := errors.AsType[*fluxchartutil.ErrValuesReference](err)
	if !ok {
		return values, err
	}
	if failure.Kind == "Secret" {
		failure.Err = nil // A parser quotes parts of the text.
	}
	return nil, fault.New(fault.BadValues, "%v", failure)
}

// dataClient answers the one call that chartutil makes.
type dataClient struct {
	client.Client
	data map[string]map[string]string
}

func (c dataClient) Get(_ context.Context, key client.ObjectKey, object client.Object, _ ...client.GetOption) error {
	found := false
	switch o := object.(type) {
	case *corev1.ConfigMap:
		o.Data, found = c.data["ConfigMap/"+key.Name]
	case *corev1.Secret:
		var data map[string]string
		data, found = c.data["Secret/"+key.Name]
		o.Data = map[string][]byte{}
		for name, value := range data {
			o.Data[name] = []byte(value)
		}
	}
	if !found {
		return apierrors.NewNotFound(schema.GroupResource{}, key.Name)
	}
	return nil
}
