package plan

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/lib/field"
)

// Loss is the deletion of a claim, of a StatefulSet that takes its claims along, or of a CRD or a Namespace in use.
type Loss struct {
	Deletion
	// Users has the objects of the base that mount the claim, are of the CRD or are in the Namespace.
	// Staying has those of them that the commit still has and, for a CRD that leaves Git, those that it adds.
	Users, Staying []*inventory.Object
	// NewNamespace is where its owner creates a claim again, from the same file, and empty.
	NewNamespace string
}

// The API server refuses to delete these.
var immortalNamespaces = []string{"default", "kube-system", "kube-public"}

// The kinds whose deletion may cost data, as a key has them.
const (
	claimKind       = "PersistentVolumeClaim."
	statefulSetKind = "StatefulSet.apps"
	crdKind         = "CustomResourceDefinition.apiextensions.k8s.io"
	namespaceKind   = "Namespace."
)

func mayHoldData(k key) bool {
	return k.kind == claimKind || k.kind == statefulSetKind || k.kind == crdKind || k.kind == namespaceKind
}

// Losses returns the deletions that cost data.
func (p *Plan) Losses() (losses []Loss) {
	usersBefore, usersNow := sync.OnceValue(p.base.users), sync.OnceValue(p.now.users)
	newClaims := map[string][]*inventory.Object{}
	for _, o := range p.Added {
		if p.now.keyOf(o).kind == claimKind {
			newClaims[o.Name] = append(newClaims[o.Name], o)
		}
	}
	for _, d := range p.Deleted {
		loss, o, needsUsers := Loss{Deletion: d}, d.Object, true
		used := p.base.keyOf(o)
		switch used.kind {
		case claimKind:
			needsUsers = d.Cause == Hooked // One that only hooks mount is their scratch space.
			if i := slices.IndexFunc(newClaims[o.Name], d.comesBackEmpty); i >= 0 {
				loss.NewNamespace = newClaims[o.Name][i].Namespace
			}
		case statefulSetKind:
			if needsUsers = false; !p.takesClaimsAlong(d) {
				continue
			}
		case crdKind:
			spec := field.At(o.Whole(), "/spec")
			used = key{kind: spec.Get("names.kind").Str + "." + spec.Get("group").Str}
		case namespaceKind:
			if slices.Contains(immortalNamespaces, o.Name) {
				continue
			}
		default:
			continue
		}
		if !o.RemoteOwner || o.Owner.Kind != graph.KindRelease { // The inventory is of another cluster than such a release's objects.
			loss.Users = usersBefore()[used]
			loss.Staying = slices.DeleteFunc(slices.Clone(loss.Users), func(user *inventory.Object) bool { return !p.stays(user) })
			if p.base.keyOf(o).kind == crdKind && !p.stays(o) {
				loss.Staying = usersNow()[used]
			}
		}
		if len(loss.Users)+len(loss.Staying) > 0 || !needsUsers {
			losses = append(losses, loss)
		}
	}
	return losses
}

// comesBackEmpty reports whether a new claim is the pruned one over again, with no volume or snapshot to take its data from.
func (d Deletion) comesBackEmpty(claim *inventory.Object) bool {
	return d.Cause == Pruned && claim.Owner == d.Object.Owner && claim.Locate("/kind").File == d.Object.Locate("/kind").File &&
		len(field.At(claim.Whole(), "/spec").Get("[volumeName,selector,dataSource,dataSourceRef]").Array()) == 0
}

// takesClaimsAlong reports whether a StatefulSet owns its claims, so that the garbage collector deletes them after it.
func (p *Plan) takesClaimsAlong(d Deletion) bool {
	spec, release := field.At(d.Object.Whole(), "/spec"), p.now.whole(d.Object.Owner)
	if release == nil {
		release = p.base.whole(d.Object.Owner)
	}
	orphans := (d.Cause == Reinstalled || d.Cause == Uninstalled) && field.At(release, "/spec/uninstall/deletionPropagation").Str == "orphan"
	return !orphans && spec.Get("persistentVolumeClaimRetentionPolicy.whenDeleted").Str == "Delete" && len(spec.Get("volumeClaimTemplates").Array()) > 0
}

// users lists the objects under their kind, their Namespace and each claim that they mount.
func (s *Side) users() map[key][]*inventory.Object {
	users := map[key][]*inventory.Object{}
	for _, o := range s.Inventory.All() {
		k := s.keyOf(o)
		if o.Hook != nil || o.Name == "" || s.objects()[k][0] != o {
			continue
		}
		used := []key{{kind: k.kind}, {namespaceKind, graph.ID{Name: k.Namespace}}}
		if r := s.Graph.Release(o.ID()); r != nil && o.Is(graph.KindRelease) && r.Storage().Cluster == "" {
			for _, name := range []string{targetNamespace(r), r.Storage().Namespace} {
				used = append(used, key{namespaceKind, graph.ID{Name: name}})
			}
		}
		for _, name := range claimsOf(k, o) {
			used = append(used, key{claimKind, graph.ID{Namespace: k.Namespace, Name: name}})
		}
		for _, u := range used {
			if known := users[u]; len(known) == 0 || known[len(known)-1] != o {
				users[u] = append(known, o)
			}
		}
	}
	return users
}

// maxReplicas bounds the claims of one of a StatefulSet's templates.
const maxReplicas = 100

// claimsOf names the claims that the pods of an object mount, whatever its kind. A Flux object has no pods of its own.
func claimsOf(k key, o *inventory.Object) (names []string) {
	if o.JSON != nil {
		return nil
	}
	spec := field.At(o.Whole(), "/spec")
	if strings.Contains(spec.Raw, "claimName") {
		field.EachScalar(spec, "", func(pointer string, value gjson.Result) {
			if strings.HasSuffix(pointer, "/persistentVolumeClaim/claimName") {
				names = append(names, value.Str)
			}
		})
	}
	if k.kind == statefulSetKind {
		for _, template := range spec.Get("volumeClaimTemplates.#.metadata.name").Array() {
			for i := range min(max(spec.Get("replicas").Int(), 1), maxReplicas) {
				names = append(names, fmt.Sprintf("%s-%s-%d", template.Str, k.Name, spec.Get("ordinals.start").Int()+i))
			}
		}
	}
	return names
}
