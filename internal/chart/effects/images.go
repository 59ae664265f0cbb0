package effects

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/fluxcd/pkg/apis/kustomize"

	"github.com/helmlatch/helmlatch/internal/chart/postrender"
)

// setImage replays an image entry. One that has given its images a new name no longer matches them.
func (r *replay) setImage(e *entry) {
	image := *e.Image
	places, err := r.placesOf(image.Name)
	if err == nil && len(places) == 0 && image.NewName != "" {
		image.Name = regexp.QuoteMeta(image.NewName)
		if places, err = r.placesOf(image.Name); err == nil && r.markSatisfied(e, image, places) {
			return
		}
	}
	if err == nil {
		_, err = postrender.SetImage(r.manifest, image)
	}
	switch {
	case err != nil:
		r.say(Undecided, e, "is refused by kustomize on the manifest")
	case len(places) == 0:
		r.unmatchedImage(e)
	}
	for _, p := range places {
		m := p.object.mark(e, p.path)
		for _, later := range r.entries[e.position+1:] {
			if later.Image != nil && later.Image.NewName == e.Image.Name {
				m.doubt = later.name + " gives other images the name that it matches"
			}
		}
	}
}

// place is a field that holds an image.
type place struct {
	object *object
	path   path
}

func (r *replay) placesOf(name string) ([]place, error) {
	return r.changedBy(kustomize.Image{Name: name, NewName: postrender.ProbeName})
}

// changedBy returns the images that an entry would change.
func (r *replay) changedBy(image kustomize.Image) (places []place, err error) {
	r.work += 4 * r.size
	changed, err := postrender.SetImage(r.manifest.DeepCopy(), image)
	for _, after := range changed {
		if before, err := r.manifest.GetById(after.CurId()); err == nil {
			for _, d := range compare(jsonOf(after), jsonOf(before), nil, false) {
				places = append(places, place{r.object(before), d.path})
			}
		}
	}
	return places, err
}

// markSatisfied marks the images that have the entry's new name and tag, and reports whether there is one.
// The others of that name are then the chart's own.
func (r *replay) markSatisfied(e *entry, image kustomize.Image, places []place) (found bool) {
	others, _ := r.changedBy(image) // The same name has just been tried.
	unsatisfied := map[string]bool{}
	for _, p := range others {
		unsatisfied[p.object.String()+p.path.pointer()] = true
	}
	for _, p := range places {
		if !unsatisfied[p.object.String()+p.path.pointer()] {
			p.object.mark(e, p.path)
			found = true
		}
	}
	return found
}

func (r *replay) unmatchedImage(e *entry) {
	name := cmp.Or(e.Image.NewName, e.Image.Name)
	for _, other := range r.entries {
		renames := other != e && other.Image != nil && other.Image.Name == name && other.Image.NewName != ""
		if renames || other.position > e.position && (other.deletes || strings.Contains(other.Patch.Patch, "image")) {
			r.say(Undecided, e, "matches no image, but "+other.name+" may have changed or deleted what it matched")
			return
		}
	}
	r.say(Unmatched, e, "matches no image: none has the name "+cut(e.Image.Name))
}
