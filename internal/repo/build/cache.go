package build

import (
	"crypto/sha256"
	"slices"

	"sigs.k8s.io/yaml"

	"github.com/helmlatch/helmlatch/internal/lib/cachedir"
	"github.com/helmlatch/helmlatch/internal/lib/memo"
	"github.com/helmlatch/helmlatch/internal/repo/artifact"
	"github.com/helmlatch/helmlatch/internal/yamlfile"
	"github.com/helmlatch/helmlatch/policy"
)

// cacheSize is about how many bytes of text a Cache keeps. Beyond it, work is done again.
const cacheSize = 256 << 20

// Cache lets builds share the work that has the same input, across clusters and
// commits. Each build still makes its own plan, so its problems, positions and
// lists of files are its own. The zero Cache shares nothing.
type Cache struct {
	room memo.Room
	disk *cachedir.Dir

	// A node belongs to one reading of one commit.
	lookups memo.Table[lookup, outcome[*artifact.Node]]
	files   memo.Table[*artifact.Node, outcome[[]byte]]

	// The rest is keyed by content.
	measures  memo.Table[text, measure]
	documents memo.Table[parseKey, documents]
	yamls     memo.Table[text, outcome[[]byte]]
	streams   memo.Table[text, Result]
	runs      memo.Table[cachedir.Key, output]
}

// NewCache returns a Cache that shares kustomize's output with other runs through disk, which may be nil.
func NewCache(disk *cachedir.Dir) *Cache {
	return &Cache{room: memo.Room{Size: cacheSize}, disk: disk}
}

type outcome[V any] struct {
	value V
	err   error
}

func outcomeOf[V any](value V, err error) outcome[V] { return outcome[V]{value, err} }

// text identifies some content, with the name that positions in it have.
type text struct {
	name   string
	digest [sha256.Size]byte
}

func textOf(name string, data []byte) text { return text{name, sha256.Sum256(data)} }

type lookup struct {
	dir  *artifact.Node
	path string
}

func (c *Cache) lookup(dir *artifact.Node, path string) (*artifact.Node, error) {
	found := c.lookups.Get(&c.room, lookup{dir, path}, len(path), func() outcome[*artifact.Node] { return outcomeOf(dir.Lookup(path)) })
	return found.value, found.err
}

func (c *Cache) read(file *artifact.Node) ([]byte, error) {
	read := c.files.Get(&c.room, file, 0, func() outcome[[]byte] {
		data, err := file.Read()
		c.room.Take(len(data))
		return outcomeOf(data, err)
	})
	return read.value, read.err
}

type measure struct {
	size     yamlfile.Size
	problems []policy.Finding
}

// measure is yamlfile.Measure.
func (c *Cache) measure(name string, data []byte) (size yamlfile.Size, problems []policy.Finding) {
	m := c.measures.Get(&c.room, textOf(name, data), 0, func() (m measure) {
		m.size, m.problems = yamlfile.Measure(name, data)
		return m
	})
	return m.size, slices.Clone(m.problems)
}

type parseKey struct {
	text
	options yamlfile.Options
}

type documents struct {
	docs     []*yamlfile.Document
	problems []policy.Finding
}

// parse is yamlfile.Read.
func (c *Cache) parse(name string, data []byte, o yamlfile.Options) ([]*yamlfile.Document, []policy.Finding) {
	d := c.documents.Get(&c.room, parseKey{textOf(name, data), o}, len(data), func() (d documents) {
		d.docs, d.problems = yamlfile.Read(name, data, o)
		return d
	})
	return slices.Clone(d.docs), slices.Clone(d.problems)
}

// YAML returns an object's JSON as the YAML in which Flux substitutes variables. The caller must not change it.
func (c *Cache) YAML(object []byte) ([]byte, error) {
	written := c.yamls.Get(&c.room, textOf("", object), len(object), func() outcome[[]byte] { return outcomeOf(yaml.JSONToYAML(object)) })
	return written.value, written.err
}

// rememberYAML takes what YAML gave in another run, or nil.
func (c *Cache) rememberYAML(object, text []byte) {
	if text != nil {
		c.yamls.Get(&c.room, textOf("", object), len(object), func() outcome[[]byte] { return outcomeOf(text, nil) })
	}
}

// Stream is File for text that has no name.
func (c *Cache) Stream(data []byte) Result {
	var result Result
	result.Add(c.streams.Get(&c.room, textOf("", data), 2*len(data), func() Result { return File("", data) }))
	return result
}
