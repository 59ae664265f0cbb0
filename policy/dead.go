package policy

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/field"
)

// DeadPart is a part of a valid policy that can never take effect, such as a
// pattern that no name matches, or a misspelt field in an expression.
type DeadPart struct {
	// Field is a JSON pointer.
	Field string
	Cause string
	// Certain is false for a field that a newer Flux may have.
	Certain bool
}

// String returns the field's path and the cause.
func (d DeadPart) String() string { return field.Path(d.Field) + ": " + d.Cause }

// DeadParts returns the parts that can never take effect. They are no error of
// Compile, since the rest of a stored policy must stay in force.
func (p *Policy) DeadParts() []DeadPart { return slices.Clone(p.dead) }

// patternPiece is one piece of a pattern of path.Match: a class, an escaped character or a plain one.
var patternPiece = regexp.MustCompile(`(?s)\[(\\.|[^\]\\])*\]|\\.|.`)

// nameSyntax describes the names that a pattern is meant to match.
type nameSyntax struct {
	what, characters string
	maxLength        int
}

const alphanumerics = "abcdefghijklmnopqrstuvwxyz0123456789"

var (
	namespaceSyntax = nameSyntax{"namespace", alphanumerics + "-", 63}
	releaseSyntax   = nameSyntax{"release", alphanumerics + "-.", 253}
)

// whyDead says why no name can match a valid pattern, or returns "".
func (s nameSyntax) whyDead(pattern string) string {
	if graph.Unresolved(pattern) {
		return ""
	}
	pieces, length := patternPiece.FindAllString(pattern, 2*s.maxLength), 0
	for i, piece := range pieces {
		if piece != "*" {
			length++
		}
		takes := func(characters string) bool {
			return strings.ContainsFunc(characters, func(c rune) bool {
				ok, _ := path.Match(piece, string(c))
				return ok
			})
		}
		switch {
		case length > s.maxLength:
			return fmt.Sprintf("a name has at most %d characters", s.maxLength)
		case piece == "," || piece == "|":
			return "list each pattern on its own"
		case strings.Contains(".^$+()", piece) && !takes(s.characters):
			return fmt.Sprintf(`a name cannot contain %q: this is no regular expression, and "*" alone matches any run of characters`, piece)
		case !takes(s.characters):
			return fmt.Sprintf("a name cannot contain %q", piece)
		case (i == 0 || i == len(pieces)-1) && !takes(alphanumerics):
			return "a name starts and ends with a letter or a digit"
		}
	}
	return ""
}

func (c *compiler) checkPattern(s nameSyntax, pointer, pattern string) {
	if why := s.whyDead(pattern); why != "" {
		c.dead = append(c.dead, DeadPart{pointer, fmt.Sprintf("%.300q can match no %s; %s", pattern, s.what, why), true})
	}
}
