// Package render turns a chart and a release into objects, as helm-controller
// does. It runs in a worker process, one call at a time.
package render

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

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
	"github.com/helmlatch/helmlatch/internal/lib/lists"
	"github.com/helmlatch/helmlatch/internal/lib/secret"
)

// Request is all that a rendering depends on. It and Response are plain data, which go between processes as gob.
type Request struct {
	Release
	Chart       Package
	KubeVersion string
	APIs        apis.Set
	// Revision is that of an upgrade, or 0 for an install.
	Revision int
	// Earlier, if set, is a chart to compare with. It asks for Response.Unused in place of the objects.
	Earlier *Package
}

// Release is a HelmRelease, with the data that its valuesFrom names.
type Release struct {
	graph.ID
	Spec Spec
	// Data has what the cluster would hold of the ConfigMaps and Secrets, by Kind/name and key.
	Data map[string]map[string]string
	// Hidden lists texts that no message may quote, beside the values of the Secrets in Data.
	Hidden []string
	// Private is set if a Secret or a flag has gone into it.
	Private bool
	// HasStandIns is set if some values are variables, encrypted or StandIn.
	HasStandIns bool
	// HasGap is set if entries of valuesFrom were left out, since they are not known. Those from ValuesFrom[Gap] on override them.
	HasGap bool
	Gap    int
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
	// Outcomes has what each of postrender.Entries did. If one is Unmatched, Images has the names of the objects' images.
	Outcomes []postrender.Outcome
	Images   []string
	// Asked is what the chart wanted to know of the cluster.
	Asked Questions
	// Refusals has what the values schemas refuse, the certain ones first.
	Refusals []Refusal
	// Invalid has what an API server would refuse in the objects' metadata.
	Invalid []Invalid
	// UnreadSchemas has the URLs that a schema refers to, if they could change what it refuses.
	UnreadSchemas []string
	// Unused has the paths of the values that Request.Earlier names, and that the chart cannot read.
	Unused [][]string
}

// Object is an object of a release.
type Object struct {
	graph.API
	graph.ID
	// Hook lists the events of a hook. InCRDs is true of an object in crds/.
	Hook   []string
	InCRDs bool
	// Nested is true of Flux objects, and of what they may read.
	Nested bool
	// Packed is its JSON, compressed: see Unpack.
	Packed []byte
	json   []byte
}

type rendering struct {
	*Request
	*Response
	// secrets has the values that came from Secrets, and rendered those that the chart has put into its own Secrets.
	secrets  *secret.Set
	rendered []string
}

// hide returns a name that the chart gave, bounded and without secrets.
func (r *rendering) hide(name string) string { return limits.Cut(r.secrets.Hide(name), limits.Message) }

// Do renders a release. It reads no file, environment variable or network.
func Do(request *Request) *Response {
	r := &rendering{Request: request, Response: &Response{}, secrets: secret.Of(request.Secrets()...)}
	// A user name in a Secret is often the release's name too. Hidden there, objects would lose the names that others know them by.
	r.secrets.Spare(strings.Join([]string{r.Namespace, r.ID.Name, r.Spec.TargetNamespace, r.Spec.ReleaseName}, " "))
	for _, text := range r.Hidden {
		r.secrets.Add(text)
	}
	err, secrets := r.run(), sync.OnceValue(r.allSecrets)
	if err != nil {
		r.Fault, r.Objects = fault.From(err, fault.ValuesRefused), nil
		r.Fault.Cause = quotable(secrets(), r.Fault.Cause)
	}
	for i, refusal := range r.Refusals {
		r.Refusals[i].Cause = quotable(secrets(), refusal.Cause)
	}
	for i, invalid := range r.Invalid {
		r.Invalid[i].What = quotable(secrets(), invalid.What)
		for j, name := range invalid.Objects {
			invalid.Objects[j] = quotable(secrets(), name)
		}
	}
	r.UnreadSchemas = lists.Map(r.UnreadSchemas, r.hide)
	slices.Sort(r.UnreadSchemas)
	r.UnreadSchemas = slices.Compact(r.UnreadSchemas)
	return r.Response
}

// quotable returns a cause on one line, bounded and without secrets.
func quotable(secrets *secret.Set, cause string) string {
	line := strings.Join(strings.Fields(secrets.Hide(cause)), " ")
	if len(line) <= limits.Message {
		return line
	}
	// Helm names the template first, then each include on the way, and last what went wrong.
	const head = limits.Message / 3
	return limits.Cut(line, head) + strings.ToValidUTF8(line[len(line)-(limits.Message-head):], "")
}

func (r *rendering) run() (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("it makes Helm crash: %v", cause)
		}
	}()
	chart, err := r.Chart.load(r.Response)
	if err != nil || len(r.Needs) > 0 {
		return err
	}
	if err := r.guardValues(); err != nil {
		return err
	}
	values, err := r.values(r.Spec.ValuesFrom)
	if err != nil {
		return err
	}
	if r.Earlier != nil {
		earlier, err := r.Earlier.load(&Response{})
		if err == nil {
			r.listUnused(values, nil, vocabularyOf(earlier, values), vocabularyOf(chart, values), nil)
		}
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
		return withoutQuotedSecrets(err, files)
	}
	r.summarize()
	return r.pack()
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
	options := common.ReleaseOptions{Name: flux.ShortenReleaseName(release.GetReleaseName()), Namespace: release.GetReleaseNamespace(), Revision: max(1, r.Revision)}
	if chartutil.ValidateReleaseName(options.Name) != nil && !graph.Unresolved(release.GetReleaseName()) {
		return nil, &fault.Error{Reason: fault.ValuesRefused, Cause: "Helm refuses the name of the release", Fix: "give spec.releaseName only lower-case letters, digits, - and ."}
	}
	options.IsInstall, options.IsUpgrade = r.Revision == 0, r.Revision > 0
	// Helm's own validation would follow a schema's references to files and URLs.
	const skipSchema = true
	top, err := commonutil.ToRenderValuesWithSchemaValidation(chart, values, options, &cluster.Capabilities, skipSchema)
	if err != nil {
		return nil, err
	}
	if !r.Spec.Install.DisableSchemaValidation && !r.Spec.Upgrade.DisableSchemaValidation {
		coalesced, _ := top["Values"].(common.Values)
		known := knownValues{all: coalesced, hasStandIns: r.HasStandIns}
		if r.HasGap {
			known.overGap, _ = r.values(r.Spec.ValuesFrom[r.Gap:]) // They are a part of what has been merged.
		}
		if err := r.checkValues(chart, known); err != nil {
			return nil, err
		}
	}
	top["Capabilities"] = cluster
	files, err := engine.Engine{CustomTemplateFuncs: r.Asked.functions()}.Render(chart, top)
	for name := range files {
		if strings.HasSuffix(name, "NOTES.txt") {
			delete(files, name)
		}
	}
	return files, err
}
