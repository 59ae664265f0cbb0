package render

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"helm.sh/helm/v4/pkg/chart/common"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/chart/apis"
)

// Questions is what templates asked about the cluster. A cluster that gives the same answers gets the same objects.
type Questions struct {
	// Has lists the arguments of .Capabilities.APIVersions.Has.
	Has []string
	// Reads counts the reads of .Capabilities.APIVersions, and Calls those of its Has.
	Reads, Calls int
	// Lookup is true if a template looked for an object.
	Lookup bool
	// Time is true if a template may have read the clock.
	Time bool
}

// SameAnswers reports whether the templates could not have told two sets apart.
func (q Questions) SameAnswers(a, b apis.Set) bool {
	if q.Reads != q.Calls && !slices.Equal(a.Names, b.Names) { // A template took the list as a whole.
		return false
	}
	return !slices.ContainsFunc(q.Has, func(name string) bool { return a.Has(name) != b.Has(name) })
}

// Lacking returns the API groups that the templates asked for, and that a set has nothing of.
func (q Questions) Lacking(served apis.Set) (groups []string) {
	for _, name := range q.Has {
		if group, _, _ := strings.Cut(name, "/"); !served.Has(name) && served.Lacks(group) && !slices.Contains(groups, group) {
			groups = append(groups, group)
		}
	}
	return groups
}

func (q *Questions) lookup(_, _, _, _ string) (map[string]any, error) {
	q.Lookup = true
	return map[string]any{}, nil
}

// functions returns those of Helm's that ask a question, each made to note it.
func (q *Questions) functions() template.FuncMap {
	asking, plain := template.FuncMap{"lookup": q.lookup}, sprig.TxtFuncMap()
	// The ones for dates take the present for an argument that is no time.
	for _, name := range []string{"now", "ago", "durationRound", "date", "dateInZone", "date_in_zone", "htmlDate", "htmlDateInZone"} {
		f := reflect.ValueOf(plain[name])
		asking[name] = reflect.MakeFunc(f.Type(), func(args []reflect.Value) []reflect.Value {
			q.Time = true
			return f.Call(args)
		}).Interface()
	}
	return asking
}

// current is the state behind capabilities, which cannot carry it: a template's deepCopy drops unexported fields.
var current struct {
	served apis.Set
	asked  *Questions
}

// capabilities is Helm's, but notes what it is asked.
type capabilities struct{ common.Capabilities }

func (r *rendering) capabilities() (*capabilities, error) {
	version, err := common.ParseKubeVersion(r.KubeVersion)
	if err != nil {
		return nil, err
	}
	// As from a cluster, and unlike helm template, a suffix such as -eks-1 stays, and makes it a prerelease.
	version = &common.KubeVersion{Version: version.Version, Major: version.Major, Minor: version.Minor}
	// crds/ is applied before the templates are rendered.
	var own []graph.API
	for _, o := range r.Objects {
		own = append(own, apis.Served(o.API, o.json)...)
	}
	current.served, current.asked = r.Request.APIs.With(own...), &r.Asked
	return &capabilities{common.Capabilities{
		KubeVersion: *version, APIVersions: current.served.Names, HelmVersion: common.DefaultCapabilities.HelmVersion,
	}}, nil
}

// APIVersions takes the place of the field: a template looks for a method first.
func (*capabilities) APIVersions() versionSet {
	current.asked.Reads++
	return current.served.Names
}

func (c *capabilities) MarshalJSON() ([]byte, error) {
	current.asked.Reads++
	return json.Marshal(c.Capabilities)
}

type versionSet []string

func (versionSet) Has(name string) bool {
	if current.asked.Calls++; !slices.Contains(current.asked.Has, name) {
		current.asked.Has = append(current.asked.Has, name)
	}
	return current.served.Has(name)
}
