package claims

// tiers share the ledger, a ConfigMap of at most 1 MiB, between namespaces: the
// more a namespace has in it, the emptier the ledger must be for it to add more.
// Claims cannot be taken back from whoever came first, so room has to be kept.
var tiers = []struct{ namespace, ledger int }{
	{smallShare, 960 << 10},
	{24 << 10, 640 << 10},
	{maxShare, 400 << 10},
}

const (
	// smallShare fits a few ordinary claims, and maxShare the largest claim of a valid release.
	smallShare, maxShare = 2 << 10, 192 << 10
	// maxPatch bounds what a replica adds at once, unseen by the others.
	maxPatch = maxShare
)

// room is the bytes in use in the ledger.
type room struct {
	total       int
	byNamespace map[string]int
}

func (r *room) take(namespace string, size int) {
	if r.byNamespace == nil {
		r.byNamespace = map[string]int{}
	}
	r.byNamespace[namespace] += size
	r.total += size
}

func (r *room) fits(namespace string, size int) bool {
	for _, tier := range tiers {
		if r.byNamespace[namespace]+size <= tier.namespace {
			return r.total+size <= tier.ledger
		}
	}
	return false
}
