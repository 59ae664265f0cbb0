package render

import (
	"bytes"
	"cmp"
	"errors"
	"net/url"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"k8s.io/utils/lru"
)

const (
	schemaURL = "file:///values.schema.json"
	// unreadURL takes the place of each reference to another file. Helm would fetch it, and rendering fetches nothing.
	unreadURL = "unread:schema"
)

// valuesSchema is a chart's values.schema.json.
type valuesSchema struct {
	root *jsonschema.Schema
	// unread stands for the files at unreadURLs.
	unread     *jsonschema.Schema
	unreadURLs []string
}

// Compiling a schema takes longer than running the templates, and many releases share one chart.
var schemas = lru.New(8)

func compileSchema(text []byte) (*valuesSchema, error) {
	cached, _ := schemas.Get(string(text))
	if s, ok := cached.(*valuesSchema); ok {
		return s, nil
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	s := &valuesSchema{unreadURLs: redirectReferences(document)}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{"urn": acceptAll{}})
	if err := errors.Join(
		compiler.AddResource(schemaURL, document),
		compiler.AddResource(unreadURL, map[string]any{"unevaluatedProperties": true, "unevaluatedItems": true}),
	); err != nil {
		return nil, err
	}
	if s.unread, err = compiler.Compile(unreadURL); err != nil {
		return nil, err
	}
	s.root, err = compiler.Compile(schemaURL)
	if dialect, ok := errors.AsType[*jsonschema.LoadURLError](err); ok { // Its $schema is another file too.
		s.root, s.unreadURLs = s.unread, []string{dialect.URL}
	} else if err != nil {
		return nil, err
	}
	schemas.Add(string(text), s)
	return s, nil
}

// validate returns nil if the values pass, given whether the unread files accept all values or none.
func (s *valuesSchema) validate(values map[string]any, unreadAccepts bool) *jsonschema.ValidationError {
	if s.unread.Bool = nil; !unreadAccepts {
		s.unread.Bool = new(false)
	}
	failure, _ := errors.AsType[*jsonschema.ValidationError](s.root.Validate(values))
	return failure
}

// acceptAll is what Helm makes of a URN that the schema does not define.
type acceptAll struct{}

func (acceptAll) Load(string) (any, error) { return true, nil }

// redirectReferences points each $ref that leaves the document at unreadURL, and returns where they led.
func redirectReferences(document any) (files []string) {
	top, _ := url.Parse(schemaURL)
	own := map[string]bool{}
	eachSubschema(document, top, func(_ map[string]any, base *url.URL) { own[base.String()] = true })
	eachSubschema(document, top, func(schema map[string]any, base *url.URL) {
		// The library has the drafts' own schemas built in.
		if file := resolve(base, schema["$ref"]); file != nil && !own[file.String()] && file.Scheme != "urn" && file.Host != "json-schema.org" {
			file.User, file.RawQuery = nil, ""
			schema["$ref"], files = unreadURL, append(files, file.String())
		}
	})
	return files
}

// eachSubschema visits each map with the URL against which its references resolve.
func eachSubschema(node any, base *url.URL, visit func(schema map[string]any, base *url.URL)) {
	switch node := node.(type) {
	case map[string]any:
		base = cmp.Or(resolve(base, node["$id"]), resolve(base, node["id"]), base)
		visit(node, base)
		for _, member := range node {
			eachSubschema(member, base, visit)
		}
	case []any:
		for _, item := range node {
			eachSubschema(item, base, visit)
		}
	}
}

// resolve returns the file that a reference names, or nil if it names only a part of this one, or is no reference.
func resolve(base *url.URL, reference any) *url.URL {
	text, _ := reference.(string)
	file, err := base.Parse(text)
	if err != nil || text == "" || text[0] == '#' {
		return nil
	}
	file.Fragment, file.RawFragment = "", ""
	return file
}
