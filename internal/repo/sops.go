package repo

import (
	"fmt"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
	"github.com/helmlatch/helmlatch/policy"
)

// undecrypted reports each Kustomization that applies what SOPS encrypted, and has no decryption.
func (st *state) undecrypted(sc *scope) (problems []policy.Finding) {
	decrypts := func(o *inventory.Object) bool { return valueAt(o.JSON, "/spec/decryption").Exists() }
	for _, s := range st.steps {
		if s.home != sc || !s.object.Is(graph.KindKustomization) || decrypts(s.object) || slices.ContainsFunc(sc.Copies(s.key.Ref), decrypts) {
			continue
		}
		files := slices.Clone(s.rendering.encrypted)
		for _, o := range s.rendering.objects {
			if needsDecryption(o) {
				files = append(files, o.Locate("/kind").File)
			}
		}
		if len(files) > 0 && !st.mayBePatched(s) {
			p := findingAt(s.object, "/spec/decryption", policy.BuildFailed,
				fmt.Sprintf("%s has no spec.decryption, so Flux cannot apply what SOPS encrypted in %s", s.key.Ref, termtext.Some(slices.Compact(files), 3)),
				"add `decryption: {provider: sops, secretRef: {name: SECRET-WITH-THE-KEY}}` to its spec")
			// Flux keeps a field that flux create or an installer has given the Kustomization that it starts from.
			if p.Advisory = st.start.isSelf(s); p.Advisory {
				p.Message += ", unless that was set outside Git"
			}
			problems = append(problems, p)
		}
	}
	return problems
}

// needsDecryption reports whether an object has a sops key that Flux refuses in a Secret, or the API server in a Flux object.
// Flux drops it from Kubernetes' other kinds, and another project's kind may have such a field.
func needsDecryption(o *inventory.Object) bool {
	if o.Is(flux.KindSecret) {
		return valueAt(o.Whole(), "/sops").Exists() && marked(o.Whole(), "decrypt", "disabled", strings.EqualFold) == ""
	}
	return !o.Unmanaged && !o.Is(flux.KindNamespace) && valueAt(o.JSON, "/sops").Exists()
}

// mayBePatched reports whether a part that was not read may change a step's object.
func (st *state) mayBePatched(s *step) bool {
	edits := func(b *rendering) bool {
		return b.unreadEdits || b.installation != nil && len(b.installation.Notices) > 0
	}
	for ; s.parent != nil; s = s.parent {
		if edits(s.parent.rendering) {
			return true
		}
	}
	return !st.start.isWholeCluster() || edits(st.start.rendering) || st.start.isSelf(s) && edits(s.rendering)
}
