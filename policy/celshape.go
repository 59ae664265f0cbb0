package policy

import (
	"math"
	"slices"

	"github.com/google/cel-go/common/ast"
)

// shape bounds the type of an expression.
type shape struct {
	// size is the most nodes that the type has.
	size float64
	// open is true if a later use may still decide a part of it, as with [].
	open bool
}

// inputSize is that of the largest declared variable, list(map(string, dyn)).
const inputSize = 4

// unify bounds the one type that two expressions are given.
func (a shape) unify(b shape) shape {
	if a.open && b.open || a.open != b.open && min(a.size, b.size) > inputSize {
		return shape{a.size + b.size, true}
	}
	return shape{max(a.size, b.size), a.open || b.open}
}

type variable struct {
	name string
	shape
}

type weigher struct {
	signatures map[string]signature
	scope      []variable
	counts
	work float64
	// sharesOpenType is true once a variable is open. Each use can then grow the type of every other.
	sharesOpenType bool
}

type counts struct {
	nodes, typeVariables, attempts float64
	// constructors counts what can nest a type, and doublers what can make one the key of a map.
	constructors, doublers float64
}

func (w *weigher) visit(e ast.Expr) shape {
	s := w.shapeOf(e)
	s.size = min(s.size, tooHeavy)
	w.nodes++
	w.work += 4 + s.size*s.size/2 // The checker prints every part of a type to look it up.
	return s
}

// visitApart visits an expression whose types nothing outside it can change,
// unless through an open variable.
func (w *weigher) visitApart(e ast.Expr) {
	largest := float64(inputSize)
	for _, v := range w.scope {
		if largest = max(largest, v.size); v.open {
			w.visit(e)
			return
		}
	}
	outer, shared := w.counts, w.sharesOpenType
	w.nodes, w.constructors, w.doublers, w.sharesOpenType = 0, 0, 0, false
	w.visit(e)
	if w.sharesOpenType { // Then any of its types may be made of all its constructors.
		depth := largest + w.constructors
		w.work += w.nodes * depth * depth * math.Exp2(min(w.doublers, 64)) / 4
	}
	w.nodes, w.constructors, w.doublers, w.sharesOpenType = outer.nodes+w.nodes, outer.constructors, outer.doublers, shared
}

func (w *weigher) shapeOf(e ast.Expr) shape {
	switch e.Kind() {
	case ast.IdentKind:
		for _, v := range slices.Backward(w.scope) {
			if v.name == e.AsIdent() {
				return v.shape
			}
		}
		return shape{size: inputSize}
	case ast.SelectKind:
		return w.visit(e.AsSelect().Operand())
	case ast.CallKind:
		return w.call(e.AsCall())
	case ast.ListKind:
		w.constructors++
		items := w.common(e.AsList().Elements())
		return shape{1 + items.size, items.open}
	case ast.MapKind:
		var keys, values []ast.Expr
		for _, entry := range e.AsMap().Entries() {
			keys, values = append(keys, entry.AsMapEntry().Key()), append(values, entry.AsMapEntry().Value())
		}
		w.constructors++
		if len(keys) == 0 || slices.ContainsFunc(keys, computed) {
			w.doublers++
		}
		key, value := w.common(keys), w.common(values)
		return shape{1 + key.size + value.size, key.open || value.open}
	case ast.StructKind:
		for _, field := range e.AsStruct().Fields() {
			w.common([]ast.Expr{field.AsStructField().Value()})
		}
		return shape{size: inputSize}
	}
	return shape{size: 1}
}

func computed(e ast.Expr) bool { return e.Kind() != ast.LiteralKind }

// common visits expressions that must have one type, which is open if there are none.
func (w *weigher) common(all []ast.Expr) shape {
	s := shape{1, len(all) == 0}
	if s.open {
		w.typeVariables++
	}
	for _, e := range all {
		w.attempts++
		s = s.unify(w.visit(e))
	}
	return s
}
