package effects

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/helmlatch/helmlatch/internal/lib/field"
)

// path leads to a field. It goes by the name of an item where that is unique, since merges and webhooks move items.
type path []step

type step struct {
	key    string
	inList bool
	name   string
	index  int
	// byIndex marks an item that an operation chose among others by its index.
	byIndex bool
}

func (p path) key(key string) path { return append(slices.Clip(p), step{key: key}) }

func (p path) item(names map[string]int, item gjson.Result, index int) path {
	s := step{inList: true, index: index}
	if name := nameOf(item); names[name] == 1 {
		s.name = name
	}
	return append(slices.Clip(p), s)
}

// under reports whether p is other, or leads through it.
func (p path) under(other path) bool {
	return len(p) >= len(other) && slices.EqualFunc(p[:len(other)], other, func(a, b step) bool {
		if a.name != "" && b.name != "" {
			return a.name == b.name
		}
		return a.inList == b.inList && a.key == b.key && a.index == b.index
	})
}

// in returns the value at p, and p with the indexes that its items have there.
func (p path) in(value gjson.Result) (gjson.Result, path) {
	p = slices.Clone(p)
	for i, s := range p {
		if !s.inList {
			value = member(value, s.key)
			continue
		}
		items := itemsOf(value)
		if s.name != "" {
			s.index = slices.IndexFunc(items, func(item gjson.Result) bool { return nameOf(item) == s.name })
		}
		if value = (gjson.Result{}); s.index >= 0 && s.index < len(items) {
			value, p[i].index = items[s.index], s.index
		}
	}
	return value, p
}

func (p path) pointer() (pointer string) {
	for _, s := range p {
		if s.inList {
			pointer = field.Join(pointer, s.index)
		} else {
			pointer = field.Join(pointer, s.key)
		}
	}
	return pointer
}

// String returns such as spec.containers[name=app].image.
func (p path) String() string {
	var b strings.Builder
	for _, s := range p {
		switch {
		case s.name != "":
			fmt.Fprintf(&b, "[name=%s]", cut(s.name))
		case s.inList:
			fmt.Fprintf(&b, "[%d]", s.index)
		case strings.ContainsAny(s.key, "./"):
			fmt.Fprintf(&b, "[%s]", cut(s.key))
		default:
			b.WriteString("." + cut(s.key))
		}
	}
	return strings.TrimPrefix(b.String(), ".")
}

// member takes a key as it is, where gjson's Get would read a pattern, and would look into a string.
func member(object gjson.Result, key string) gjson.Result {
	if !object.IsObject() {
		return gjson.Result{}
	}
	return object.Get(gjson.Escape(key))
}

func itemsOf(list gjson.Result) []gjson.Result {
	if !list.IsArray() {
		return nil
	}
	return list.Array()
}

func nameOf(item gjson.Result) string { return member(item, "name").Str }

// namesOf counts the items of each name.
func namesOf(items []gjson.Result) map[string]int {
	names := map[string]int{}
	for _, item := range items {
		if name := nameOf(item); name != "" {
			names[name]++
		}
	}
	return names
}
