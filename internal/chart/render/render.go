// Package render turns a chart and a release into objects, as helm-controller
// does at an install. It runs in a worker process, one call at a time.
package render

import (
	"encoding/json"
	"fmt"
	"strings"
	"text/template"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	"helm.sh/helm/v4/pkg/chart/common"
	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/chart/apis"
	"github.com/helmlatch/helmlatch/internal/chart/fault"
	"github.com/helmlatch/helmlatch/internal/chart/postrender"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/flux/limits"
	"github.com/helmlatch/helmlatch/internal/lib/secret"
)

// Request is all that a rendering depends on.
type Request struct {
	Release
	Chart       Package
	KubeVersion string
	APIs        apis.Set
	// Whole asks for the JSON of every object.
	Whole bool
}

// Release is a HelmRelease, with the data that its valuesFrom names.
type Release struct {
	graph.ID
	Spec Spec
	// Data has what the cluster would hold of the ConfigMaps and Secrets, by Kind/name and key.
	Data map[string]map[string]string
	// Hidden lists texts that no message may quote, beside the values of the Secrets in Data.
	Hidden []string
}

// Spec is the part of a HelmRelease's spec that decides its objects.
type Spec struct {
	ReleaseName        string                    `json:"releaseName"`
	TargetNamespace    string                    `json:"targetNamespace"`
	Values             json.RawMessage           `json:"values"`
	ValuesFrom         []meta.ValuesReference    `json:"valuesFrom"`
	PostRenderers      []helmv2.PostRenderer     `json:"postRenderers"`
	PostRenderStrategy helmv2.PostRenderStrategy `json:"postRenderStrategy"`
	CommonMetadata     helmv2.CommonMetadata     `json:"commonMetadata"`
	Install            Action                    `json:"install"`
	Upgrade            Action                    `json:"upgrade"`
}

// Action is what an install and an upgrade have in common.
type Action struct {
	CRDs                    helmv2.CRDsPolicy `json:"crds"`
	DisableHooks            bool              `json:"disableHooks"`
	DisableSchemaValidation bool              `json:"disableSchemaValidation"`
}

// Response is what a chart gave. With a Fault, it has what was known by then.
type Response struct {
	// Needs lists the dependencies that a chart's folder lacks. If it has any, nothing was rendered.
	Needs []Dependency
	Fault *fault.Error
	// Name, Version and KubeVersions are those of Chart.yaml.
	Name, Version, KubeVersions string
	Objects                     []Object
	graph.APIs
	// Entries has each patch and image entry of the post-renderers.
	Entries []Entry
	// Asked is what the chart wanted to know of the cluster.
	Asked Questions
	// RemoteSchema is a URL that a values schema refers to, for which that schema was not applied.
	RemoteSchema string
}

// Object is an object of a release.
type Object struct {
	graph.API
	graph.ID
	// Hook lists the events of a hook. InCRDs is true of an object in crds/.
	Hook   []string
	InCRDs bool
	// Nested is true of Flux objects, and of what they may read. Only those have JSON, unless Request.Whole is set.
	Nested bool
	JSON   []byte
}

// Entry is what an entry of a post-renderer did, without its changes.
type Entry struct {
	postrender.Effect
	// Candidates are the names or images that an unmatched entry may have meant.
	Candidates []string
}

type rendering struct {
	*Request
	*Response
	// secrets has the values that came from Secrets, and rendered the values that went into them.
	secrets  *secret.Set
	rendered []string
}

// hide returns a name that the chart gave, bounded and without secrets.
func (r *rendering) hide(name string) string { return limits.Cut(r.secrets.Hide(name), limits.Message) }

// Do renders a release. It reads no file, environment variable or network.
func Do(request *Request) *Response {
	r := &rendering{Request: request, Response: &Response{}, secrets: secret.Of(request.Secrets()...)}
	if err := r.run(); err != nil {
		r.Fault = fault.From(err, fault.ValuesRefused)
		cause := r.allSecrets().Hide(r.Fault.Cause)
		r.Fault.Cause = limits.Cut(strings.Join(strings.Fields(cause), " "), limits.Message)
	}
	return r.Response
}

func (r *rendering) run() (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("it makes Helm crash: %v", cause)
		}
	}()
	chart, err := r.load()
	if err != nil || len(r.Needs) > 0 {
		return err
	}
	values, err := r.values()
	if err != nil {
		return err
	}
	if err := chartutil.ProcessDependencies(chart, values); err != nil {
		return err
	}
	if err := r.addCRDs(chart); err != nil {
		return err
	}
	files, err := r.execute(chart, values)
	if err != nil {
		return err
	}
	if err := r.addManifest(files); err != nil {
		return err
	}
	r.summarize()
	return nil
}

// execute returns the output of each template.
func (r *rendering) execute(chart *chartv2.Chart, values common.Values) (map[string]string, error) {
	cluster, err := r.capabilities()
	if err != nil {
		return nil, err
	}
	if r.KubeVersions != "" && !chartutil.IsCompatibleRange(r.KubeVersions, cluster.KubeVersion.String()) {
		return nil, fault.New(fault.KubeVersionRefused, "it needs Kubernetes %s, which excludes %s", r.KubeVersions, r.KubeVersion)
	}
	release := helmv2.HelmRelease{Spec: helmv2.HelmReleaseSpec{ReleaseName: r.Spec.ReleaseName, TargetNamespace: r.Spec.TargetNamespace}}
	release.Namespace, release.Name = r.ID.Namespace, r.ID.Name
	options := common.ReleaseOptions{Name: flux.ShortenReleaseName(release.GetReleaseName()), Namespace: release.GetReleaseNamespace(), Revision: 1, IsInstall: true}
	// Helm's own validation would follow a schema's references to files and URLs.
	const skipSchema = true
	top, err := commonutil.ToRenderValuesWithSchemaValidation(chart, values, options, &cluster.Capabilities, skipSchema)
	if err != nil {
		return nil, err
	}
	if !r.Spec.Install.DisableSchemaValidation && !r.Spec.Upgrade.DisableSchemaValidation {
		coalesced, _ := top["Values"].(common.Values)
		if err := r.validate(chart, coalesced); err != nil {
			return nil, err
		}
	}
	top["Capabilities"] = cluster
	files, err := engine.Engine{CustomTemplateFuncs: template.FuncMap{"lookup": r.Asked.lookup}}.Render(chart, top)
	for name := range files {
		if strings.HasSuffix(name, "NOTES.txt") {
			delete(files, name)
		}
	}
	return files, err
}
