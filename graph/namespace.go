package graph

// Namespace is one that a cluster does not have from the start, with what creates it and what needs it.
type Namespace struct {
	Name string
	// Creators has the zero Ref for a manifest that no object of the graph applies.
	Creators []Ref
	Uses     []NamespaceUse
}

// NamespaceUse is a field that names a namespace.
type NamespaceUse struct {
	Place
	// Waiter cannot apply its objects without the namespace. It is zero if that is not known.
	Waiter Ref
}
