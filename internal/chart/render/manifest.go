package render

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"sort"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/tidwall/gjson"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	"k8s.io/apimachinery/pkg/runtime"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/kio"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
	"sigs.k8s.io/yaml"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/chart/apis"
	"github.com/helmlatch/helmlatch/internal/chart/fault"
	"github.com/helmlatch/helmlatch/internal/chart/postrender"
	"github.com/helmlatch/helmlatch/internal/lib/lists"
)

// fileAnnotation is on every object while Helm post-renders it. So a patch may add to annotations that the chart lacks.
const fileAnnotation = "postrenderer.helm.sh/postrender-filename"

// addCRDs adds what helm-controller applies of crds/, which no post-renderer sees.
func (r *rendering) addCRDs(chart *chartv2.Chart) error {
	if r.Spec.Install.CRDs == helmv2.Skip {
		return nil
	}
	for _, file := range chart.CRDObjects() {
		if err := guard(file.Filename, file.File.Data); err != nil {
			return err
		}
		documents := utilyaml.NewYAMLOrJSONDecoder(bytes.NewReader(file.File.Data), 4096)
		for {
			var document runtime.RawExtension
			if err := documents.Decode(&document); errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				return fault.New(fault.BadChart, "%s does not parse: %v", file.Filename, err)
			}
			for _, o := range objectsIn(document.Raw) {
				if o.InCRDs, o.Hook = true, nil; apis.IsCRD(o.API) {
					r.Objects = append(r.Objects, o)
				}
			}
		}
	}
	return nil
}

// objectsIn returns the object that a document is, or the items of a List.
func objectsIn(document []byte) (objects []Object) {
	head := gjson.GetManyBytes(document, "apiVersion", "kind", "metadata")
	if strings.HasSuffix(head[1].Str, "List") && gjson.GetBytes(document, "items").IsArray() {
		for _, item := range gjson.GetBytes(document, "items").Array() {
			objects = append(objects, objectsIn([]byte(item.Raw))...)
		}
		return objects
	}
	o := Object{API: apis.Of(head[0].Str, head[1].Str), ID: graph.ID{Namespace: head[2].Get("namespace").Str, Name: head[2].Get("name").Str}, json: document}
	if events := head[2].Get("annotations." + gjson.Escape(releasev1.HookAnnotation)); events.Exists() {
		o.Hook = lists.Map(strings.Split(strings.ToLower(events.Str), ","), strings.TrimSpace)
	}
	return []Object{o}
}

// addManifest post-renders the output of the templates. The release's strategy says whether that includes the hooks.
func (r *rendering) addManifest(files map[string]string) error {
	r.Outcomes = make([]postrender.Outcome, len(postrender.Entries(r.Spec.PostRenderers)))
	if err := r.guardManifest(files); err != nil {
		return err
	}
	strategy := r.Spec.PostRenderStrategy
	if strategy != helmv2.PostRenderStrategySeparate && strategy != helmv2.PostRenderStrategyNoHooks {
		var documents []File
		for _, name := range slices.Sorted(maps.Keys(files)) {
			parts := releaseutil.SplitManifests(files[name])
			keys := slices.Collect(maps.Keys(parts))
			sort.Sort(releaseutil.BySplitManifestsOrder(keys))
			for _, key := range keys {
				documents = append(documents, File{name, []byte(parts[key])})
			}
		}
		return r.postRender(documents)
	}
	sortedHooks, sorted, err := releaseutil.SortManifests(files, nil, releaseutil.InstallOrder)
	if err != nil {
		return err
	}
	hooks := lists.Map(sortedHooks, func(h *releasev1.Hook) File { return File{h.Path, []byte(h.Manifest)} })
	if strategy == helmv2.PostRenderStrategySeparate && len(hooks) > 0 {
		if err := r.postRender(hooks); err != nil {
			return err
		}
		hooks = nil
	}
	for _, h := range hooks {
		document, err := yaml.YAMLToJSON(h.Data)
		if err != nil {
			return err
		}
		r.Objects = append(r.Objects, objectsIn(document)...)
	}
	return r.postRender(lists.Map(sorted, func(m releaseutil.Manifest) File { return File{m.Name, []byte(m.Content)} }))
}

func (r *rendering) postRender(documents []File) error {
	manifest, err := r.annotate(documents)
	if err != nil {
		return err
	}
	manifest, outcomes, err := postrender.Apply(manifest, r.Spec.PostRenderers)
	for i, outcome := range outcomes {
		if r.Outcomes[i] = max(r.Outcomes[i], outcome); outcome == postrender.Failed {
			return fault.New(fault.PostRenderFailed, "%v", err)
		}
	}
	var objects resmap.ResMap
	if err == nil {
		objects, err = postrender.Parse(manifest)
	}
	if err != nil {
		return fmt.Errorf("its objects are not valid: %w", err)
	}
	for _, object := range objects.Resources() {
		document, err := r.finish(object)
		if err != nil {
			return fmt.Errorf("its %s %s is not valid: %w", object.GetKind(), object.GetName(), err)
		}
		r.Objects = append(r.Objects, objectsIn(document)...)
	}
	return nil
}

// annotate joins documents into the stream that Helm gives a post-renderer.
func (r *rendering) annotate(documents []File) ([]byte, error) {
	var all []*kyaml.RNode
	for _, d := range documents {
		if strings.HasPrefix(path.Base(d.Name), "_") {
			continue
		}
		objects, err := kio.ParseAll(string(d.Data))
		for _, object := range objects {
			r.noteSecret(object)
			err = errors.Join(err, object.PipeE(kyaml.SetAnnotation(fileAnnotation, d.Name)))
		}
		if err != nil {
			return nil, fmt.Errorf("%s does not give valid YAML: %w", d.Name, unquoted(err))
		}
		all = append(all, objects...)
	}
	text, err := kio.StringAll(all)
	return []byte(text), err
}

// finish adds commonMetadata and the labels that name the release, and returns the object as JSON.
func (r *rendering) finish(object *resource.Resource) ([]byte, error) {
	origin := map[string]string{helmv2.GroupVersion.Group + "/name": r.ID.Name, helmv2.GroupVersion.Group + "/namespace": r.Namespace}
	var steps []kyaml.Filter
	for _, labels := range []map[string]string{r.Spec.CommonMetadata.Labels, origin} {
		for name, value := range labels {
			steps = append(steps, kyaml.SetLabel(name, value))
		}
	}
	for name, value := range r.Spec.CommonMetadata.Annotations {
		steps = append(steps, kyaml.SetAnnotation(name, value))
	}
	for _, step := range append(steps, kyaml.ClearAnnotation(fileAnnotation)) {
		if err := object.PipeE(step); err != nil {
			return nil, unquoted(err)
		}
	}
	if err := kyaml.ClearEmptyAnnotations(&object.RNode); err != nil {
		return nil, unquoted(err)
	}
	return object.MarshalJSON()
}

// unquoted drops the copy of the YAML that kyaml puts in an error about the shape of a node.
func unquoted(err error) error {
	if _, quotes := errors.AsType[*kyaml.InvalidNodeKindError](err); quotes {
		return errors.New("an object or its metadata is not a map")
	}
	return err
}
