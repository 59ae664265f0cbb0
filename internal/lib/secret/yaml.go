package secret

import (
	"bytes"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/helmlatch/helmlatch/internal/lib/yamlguard"
)

var (
	secretKind = regexp.MustCompile(`\bkind\W{1,12}Secret(List)?\b`)
	dataKey    = regexp.MustCompile(`\bdata\\?["']?\s*:`)
	// A patch need not state its kind, and a stray --- can cut a Secret off from it.
	secretField = regexp.MustCompile(`(?m)stringData|secretGenerator|SecretGenerator|^kind\W+Secret\b|path\W{1,8}/data\b`)
)

// InYAML reports whether a YAML text, which need not parse, may hold a Secret's value: in a Secret, a secretGenerator or a patch.
func InYAML(text []byte) bool {
	has := func(word string) bool { return bytes.Contains(text, []byte(word)) }
	if !has("Secret") && !has("secretGenerator") && !has("stringData") && !has("/data") {
		return !has("kind") && dataKey.Match(text)
	}
	return secretField.Match(text) || secretKind.Match(text) && dataKey.Match(text)
}

var keyOrWord = regexp.MustCompile(`(?:apiVersion|kind|name|namespace|op|path): *[^\s,{}]+|[\w.-]+["']?:(?:\s|$)|([^\s,{}\[\]"']+)`)

// OfYAML returns a Set of the words of a text, if that may hold a Secret's value.
func OfYAML(text string) *Set {
	s := &Set{}
	if InYAML([]byte(text)) {
		s.AddYAML([]byte(text))
	}
	return s
}

// AddYAML adds each word of a YAML text, which need not parse, but for its keys and the names of its objects.
// The plain words of a comment are hidden only where all of the comment is quoted.
func (s *Set) AddYAML(text []byte) {
	comments := map[string]bool{}
	addComments(comments, parse(text))
	for line := range strings.Lines(string(text)) {
		start := len(line)
		if i := strings.Index(" "+line, " #"); i >= 0 && comments[strings.TrimSpace(line[i:])] {
			start = i
			s.Add(strings.TrimSpace(line[i:]))
		}
		for _, m := range keyOrWord.FindAllStringSubmatchIndex(line, -1) {
			if m[2] >= 0 && (m[2] < start || !isPlain(lower(line[m[2]:m[3]]))) {
				s.AddAs(line[m[2]:m[3]], Mask)
			}
		}
	}
}

func addComments(comments map[string]bool, n *yaml.Node) {
	for line := range strings.Lines(n.HeadComment + "\n" + n.LineComment + "\n" + n.FootComment) {
		comments[strings.TrimSpace(line)] = true
	}
	for _, child := range n.Content {
		addComments(comments, child)
	}
}

// parse returns an empty node for a text that is not YAML.
func parse(text []byte) *yaml.Node {
	var document yaml.Node
	if yamlguard.Check(text) != nil || yaml.Unmarshal(text, &document) != nil {
		return &yaml.Node{}
	}
	return &document
}

// scalarsIn returns the values of a text that is YAML, without the keys.
func scalarsIn(text string) []string { return Scalars(parse([]byte(text))) }

// Scalars returns the values below a node, without the keys.
func Scalars(n *yaml.Node) (values []string) {
	if n.Kind == yaml.ScalarNode {
		return []string{n.Value}
	}
	for i, child := range n.Content {
		if n.Kind != yaml.MappingNode || i%2 == 1 {
			values = append(values, Scalars(child)...)
		}
	}
	return values
}

var quotation = regexp.MustCompile("(?:the key )?(?:\"(?:[^\"\\\\]|\\\\.)*\"|`.*`|'\\w.*'|!\\S+)")

// HideQuotes returns a YAML parser's message without the values that it quotes, however it has cut or escaped them.
func HideQuotes(message string) string {
	return quotation.ReplaceAllStringFunc(message, func(quoted string) string {
		if strings.HasPrefix(quoted, "the key ") {
			return quoted
		}
		return Mask
	})
}
