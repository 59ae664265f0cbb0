package effects

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"

	"github.com/helmlatch/helmlatch/internal/chart/postrender"
	"github.com/helmlatch/helmlatch/internal/lib/field"
)

// maxSteps bounds the depth of an operation's path.
const maxSteps = 100

// operation is one of a JSON patch.
type operation struct {
	kind, path, from string
	value            gjson.Result
}

func operationOf(raw jsonpatch.Operation) operation {
	// kustomize drops whatever stands before the first slash.
	rooted := func(pointer string, _ error) string { return pointer[strings.Index(pointer+"/", "/"):] }
	op := operation{kind: raw.Kind(), path: rooted(raw.Path()), from: rooted(raw.From()), value: gjson.Parse("null")}
	if value := raw["value"]; value != nil {
		op.value = gjson.ParseBytes(*value)
	}
	return op
}

// edit replays the operations of one entry on one object.
type edit struct {
	*replay
	entry  *entry
	object *object
	text   []byte
	err    error
}

func (r *replay) operate(e *entry) {
	for _, selected := range r.selected(e) {
		x := &edit{replay: r, entry: e, object: r.object(selected), text: postrender.JSON(selected)}
		for _, raw := range e.Operations {
			if r.work += len(x.text); r.work > maxWork {
				return
			}
			x.do(operationOf(raw))
		}
		if x.err != nil || selected.UnmarshalJSON(x.text) != nil {
			x.undecided("has an operation that cannot be followed")
		}
	}
}

func (x *edit) do(op operation) {
	if op.kind == "test" {
		return // It is about the chart's output, which is gone.
	}
	to := x.locate(op.path)
	switch op.kind {
	case "add":
		x.put(to, op.value, true)
	case "replace":
		x.put(to, op.value, false)
	case "remove":
		x.remove(to)
	case "copy", "move":
		from := x.locate(op.from)
		switch {
		case !to.inList() && to.value.Exists():
			x.object.mark(x.entry, to.path)
			if op.kind == "copy" && !equal(to.value, from.value) {
				x.undecided("copies a value that has changed since, or was never copied to " + to.path.String())
			}
		case from.value.Exists():
			x.put(to, from.value, true)
		default:
			x.undecided("takes a value from " + cut(op.from) + ", where there is none now")
		}
		if op.kind == "move" {
			x.remove(x.locate(op.from))
		}
	default:
		x.err = fmt.Errorf("unknown op %s", op.kind)
	}
}

func (x *edit) undecided(cause string) { x.say(Undecided, x.entry, cause+" in "+x.object.String()) }

// location is how far a pointer leads into an object.
type location struct {
	// path ends at the first step that leads to nothing, and rest has the steps after that one.
	path          path
	rest          []string
	parent, value gjson.Result
	// appends is true if the last step of path is "-".
	appends bool
}

func (l location) inList() bool { return l.parent.IsArray() && len(l.rest) == 0 }

func (l location) list() path { return l.path[:len(l.path)-1] }

func (x *edit) locate(pointer string) location {
	l := location{value: gjson.ParseBytes(x.text), rest: field.Steps(pointer)}
	if len(l.rest) == 0 || len(l.rest) > maxSteps {
		x.err = fmt.Errorf("a path of %d steps", len(l.rest))
		return location{path: path{}.key(pointer)}
	}
	for len(l.rest) > 0 && (l.value.IsObject() || l.value.IsArray()) {
		key := l.rest[0]
		if l.parent, l.rest = l.value, l.rest[1:]; l.parent.IsObject() {
			l.path, l.value = l.path.key(key), member(l.parent, key)
			continue
		}
		items := l.parent.Array()
		i, err := strconv.Atoi(key)
		if i < 0 {
			i += len(items)
		}
		if l.value, l.appends = (gjson.Result{}), key == "-"; err != nil || i < 0 || i >= len(items) {
			i = len(items)
		} else {
			l.value = items[i]
		}
		x.editsItemOf(l.path, l.appends)
		l.path = l.path.item(namesOf(items), l.value, i)
		// The only item of a list has nowhere to move to.
		l.path[len(l.path)-1].byIndex = len(items) > 1 || i > 0
	}
	return l
}

// editsItemOf records that an operation may change an item that was added earlier. Without a name, that item cannot be found again.
func (x *edit) editsItemOf(list path, appends bool) {
	for _, m := range x.object.marks {
		if !appends && m.item.Exists() && nameOf(m.item) == "" && len(m.path) == len(list) && m.path.under(list) {
			m.doubt = x.entry.name + " goes on to change an item of " + list.String()
		}
	}
}

// put sets a value, and makes the maps that lead to it, which a later entry may have removed.
func (x *edit) put(l location, value gjson.Result, inserts bool) {
	if inserts && l.inList() {
		x.insert(l, value)
		return
	}
	nested, marked := any(json.RawMessage(value.Raw)), l.path
	for _, step := range slices.Backward(l.rest) {
		if _, err := strconv.Atoi(step); err == nil || step == "-" {
			nested = []any{nested}
		} else {
			nested = map[string]any{step: nested}
		}
	}
	if l.parent.IsArray() && l.value.Exists() {
		x.apply("replace", l.path, nested)
	} else {
		x.apply("add", l.path, nested)
	}
	if l.inList() && nameOf(value) != nameOf(l.value) {
		marked = l.list()
	}
	x.object.mark(x.entry, marked)
}

// insert adds an item unless the list has it. One with its name is put back as it was added.
func (x *edit) insert(l location, value gjson.Result) {
	items, list := l.parent.Array(), l.list()
	if !l.appends {
		x.object.reorder(list, x.entry)
	}
	x.object.mark(x.entry, list).item = value
	if slices.ContainsFunc(items, func(item gjson.Result) bool { return equal(item, value) }) {
		return
	}
	for i, item := range slices.Backward(items) {
		if nameOf(value) != "" && nameOf(item) == nameOf(value) {
			x.apply("replace", list.item(nil, item, i), json.RawMessage(value.Raw))
			return
		}
	}
	x.apply("add", list.item(nil, value, len(items)), json.RawMessage(value.Raw))
}

func (x *edit) remove(l location) {
	if l.inList() {
		x.object.reorder(l.list(), x.entry)
		x.undecided("removes an item by its index, which leaves no trace, from " + l.list().String())
		return
	}
	p := l.path
	for _, step := range l.rest {
		p = p.key(step)
	}
	if x.object.mark(x.entry, p); len(l.rest) == 0 && l.value.Exists() {
		x.apply("remove", p, nil)
	}
}

func (x *edit) apply(kind string, p path, value any) {
	text, _ := json.Marshal([]map[string]any{{"op": kind, "path": p.pointer(), "value": value}}) // The value was decoded from JSON.
	if patch, _ := jsonpatch.DecodePatch(text); x.err == nil {
		x.text, x.err = patch.Apply(x.text)
	}
}
