package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/repo"
	"github.com/helmlatch/helmlatch/policy"
)

// maxRelated bounds the related locations of one finding.
const maxRelated = 10

// change is the step from a cluster's base to the cluster.
type change struct{ base, now *repo.Cluster }

// point moves a finding to the place that the change touched, and lists its
// other places as related. One with no such place stays where it is.
func (c change) point(f *Finding) {
	if c.now.Manifest(f.Object) == nil {
		return
	}
	places := slices.Concat([]policy.Place{{Object: f.Object, Field: f.Field}}, f.Causes, c.renamed(f.Related))
	var locations []End
	primary, shown := -1, map[graph.Ref]bool{}
	for _, place := range places {
		m := c.now.Manifest(place.Object)
		if m == nil || place.Field == "" && len(locations) > 0 {
			continue
		}
		pointer, touched := c.touched(place)
		location := End{Position: f.Position}
		if len(locations) > 0 {
			if !touched && (shown[place.Object] || !c.has(place)) {
				continue
			}
			location.Position = m.Locate(pointer)
		}
		if touched && primary < 0 {
			primary = len(locations)
		}
		location.Subject = field.Path(pointer) + " of " + place.Object.String()
		locations, shown[place.Object] = append(locations, location), true
	}
	f.Position = locations[max(primary, 0)].Position
	for _, l := range locations {
		same := func(other End) bool {
			return other.Position.File == l.Position.File && other.Position.Line == l.Position.Line
		}
		if !same(End{Position: f.Position}) && !slices.ContainsFunc(f.Also, same) && len(f.Also) < maxRelated {
			f.Also = append(f.Also, l)
		}
	}
}

// touched reports whether the change touched a place. It narrows the place's
// pointer down to the first field that differs.
func (c change) touched(place policy.Place) (pointer string, touched bool) {
	before := c.base.Manifest(place.Object)
	// An entry can move within its list, and may stand in the YAML of an annotation.
	if d, ok := entryAt(c.now, place); ok {
		return place.Field, !slices.ContainsFunc(c.base.Graph.Dependencies(place.Object), func(old graph.Edge) bool {
			sameRange := (old.Range == nil) == (d.Range == nil) && (d.Range == nil || old.Range.String() == d.Range.String())
			return old.ID == d.ID && (sameRange || !strings.HasSuffix(place.Field, "/version"))
		})
	}
	now := field.At(jsonOf(c.now.Manifest(place.Object)), place.Field)
	if before == nil {
		return place.Field, now.Exists()
	}
	return field.FirstDifference(field.At(jsonOf(before), place.Field), now, place.Field)
}

func (c change) has(place policy.Place) bool {
	_, isEntry := entryAt(c.now, place)
	return isEntry || field.At(jsonOf(c.now.Manifest(place.Object)), place.Field).Exists()
}

func entryAt(c *repo.Cluster, place policy.Place) (graph.Edge, bool) {
	for _, d := range c.Graph.Dependencies(place.Object) {
		if strings.HasPrefix(place.Field+"/", d.Field+"/") {
			return d, true
		}
	}
	return graph.Edge{}, false
}

// renamed returns the new name or namespace of each object that the change gave another.
func (c change) renamed(ids []graph.ID) (places []policy.Place) {
	for _, id := range ids {
		places = slices.Concat(places, c.successors(graph.Ref{Kind: graph.KindRelease, ID: id}), c.successors(graph.Ref{Kind: graph.KindKustomization, ID: id}))
	}
	return places
}

func (c change) successors(gone graph.Ref) (places []policy.Place) {
	if c.base.Inventory.Get(gone) == nil || c.now.Inventory.Get(gone) != nil {
		return nil
	}
	spec := field.At(c.base.Inventory.Get(gone).JSON, "/spec")
	for _, o := range c.now.Graph.Objects() {
		if o.Ref().Kind != gone.Kind || c.base.Inventory.Get(o.Ref()) != nil {
			continue
		}
		if o.Ref().Name == gone.Name {
			places = append(places, policy.Place{Object: o.Ref(), Field: "/metadata/namespace"})
		} else if _, differs := field.FirstDifference(spec, field.At(c.now.Inventory.Get(o.Ref()).JSON, "/spec"), ""); !differs {
			places = append(places, policy.Place{Object: o.Ref(), Field: "/metadata/name"})
		}
	}
	return places
}

// jsonOf leaves out what helmlatch does not read, such as values.
func jsonOf(o *inventory.Object) []byte {
	if o.JSON == nil {
		return fmt.Appendf(nil, `{"apiVersion":%q}`, o.APIVersion)
	}
	return o.JSON
}
