// Package namehash recognises the hash that kustomize's generators add to a name.
package namehash

import "regexp"

// kustomize writes ten hexadecimal digits, with letters in place of five of the sixteen.
var hashed = regexp.MustCompile(`^(.+)-[245-9bcdfghkmt]{10}$`)

// Cut returns a name without its hash, and whether it had one.
func Cut(name string) (base string, found bool) {
	if parts := hashed.FindStringSubmatch(name); parts != nil {
		return parts[1], true
	}
	return name, false
}
