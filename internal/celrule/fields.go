package celrule

import (
	"fmt"
	"maps"
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/helmlatch/helmlatch/internal/flux/visible"
	"github.com/helmlatch/helmlatch/internal/lib/suggest"
)

// DeadField is a read of a field that a custom rule never sees.
type DeadField struct {
	Cause string
	// Certain is false for a field that a newer Flux may have.
	Certain bool
}

// objectPart is what an expression gives, as far as that is a part of an object. The zero value may be anything.
type objectPart struct {
	path  string
	field *visible.Field
	// gathered is true for a list that the expression makes, of what path names.
	gathered bool
}

func (r objectPart) item() objectPart {
	if r.field == nil || r.field.Items == nil {
		return objectPart{}
	}
	if r.gathered {
		return objectPart{path: r.path, field: r.field.Items}
	}
	return objectPart{path: r.path + "[]", field: r.field.Items}
}

// fieldReader follows the fields that an expression reads through the schemas of its variables.
type fieldReader struct {
	// uses has the declared variables that it reads.
	uses map[string]bool
	dead []DeadField
}

// scope has the variables of the macros around an expression.
type scope map[string]objectPart

func (s scope) with(name string, r objectPart) scope {
	inner := scope{}
	maps.Copy(inner, s)
	inner[name] = r
	return inner
}

func (w *fieldReader) read(e ast.Expr, in scope) objectPart {
	switch e.Kind() {
	case ast.IdentKind:
		if r, local := in[e.AsIdent()]; local {
			return r
		}
		w.uses[e.AsIdent()] = true
		return objectPart{path: e.AsIdent(), field: schemaOf(e.AsIdent())}
	case ast.SelectKind:
		return w.member(w.read(e.AsSelect().Operand(), in), e.AsSelect().FieldName())
	case ast.CallKind:
		return w.call(e.AsCall(), in)
	case ast.ComprehensionKind:
		c := e.AsComprehension()
		items := w.read(c.IterRange(), in)
		in = in.with(c.AccuVar(), w.read(c.AccuInit(), in))
		loop := in.with(c.IterVar(), items.item())
		w.read(c.LoopCondition(), loop)
		if step := w.read(c.LoopStep(), loop); step.field != nil { // filter and map gather a list.
			in[c.AccuVar()] = step
		}
		return w.read(c.Result(), in)
	case ast.ListKind:
		var last objectPart
		for _, item := range e.AsList().Elements() {
			last = w.read(item, in)
		}
		if e.AsList().Size() == 1 && last.field != nil {
			return objectPart{last.path, &visible.Field{Items: last.field}, true}
		}
	case ast.MapKind:
		for _, entry := range e.AsMap().Entries() {
			w.read(entry.AsMapEntry().Key(), in)
			w.read(entry.AsMapEntry().Value(), in)
		}
	case ast.StructKind:
		for _, field := range e.AsStruct().Fields() {
			w.read(field.AsStructField().Value(), in)
		}
	}
	return objectPart{}
}

func schemaOf(variable string) *visible.Field {
	switch variable {
	case "object":
		return visible.Release()
	case "dependencies", "dependents":
		return &visible.Field{Items: visible.Release()}
	case "source":
		return visible.Source()
	case "namespaceObject":
		return visible.Namespace()
	}
	return nil
}

func (w *fieldReader) call(c ast.CallExpr, in scope) objectPart {
	args := c.Args()
	if c.IsMemberFunction() {
		args = append([]ast.Expr{c.Target()}, args...)
	}
	read := make([]objectPart, len(args))
	for i, arg := range args {
		read[i] = w.read(arg, in)
	}
	// either is for two expressions of which one gives the result.
	either := func(a, b int) objectPart {
		switch {
		case addsNothing(args[a], in):
			return read[b]
		case addsNothing(args[b], in), read[a].field == read[b].field,
			read[a].item().field != nil && read[a].item().field == read[b].item().field:
			return read[a]
		}
		return objectPart{}
	}
	switch c.FunctionName() {
	case operators.OptSelect, operators.Index, operators.OptIndex:
		if key, ok := args[1].AsLiteral().(types.String); ok {
			return w.member(read[0], string(key))
		}
		return read[0].item()
	case operators.In:
		if key, ok := args[0].AsLiteral().(types.String); ok && read[1].field != nil && read[1].field.Items == nil {
			w.member(read[1], string(key))
		}
	case "value", "dyn", "optional.of", "optional.ofNonZeroValue":
		return read[0]
	case "orValue", "or", operators.Add:
		return either(0, 1)
	case operators.Conditional:
		return either(1, 2)
	}
	return objectPart{}
}

// addsNothing is true of {}, [], optional.none() and the list that a macro has gathered so far.
func addsNothing(e ast.Expr, in scope) bool {
	switch e.Kind() {
	case ast.MapKind:
		return e.AsMap().Size() == 0
	case ast.ListKind:
		return e.AsList().Size() == 0
	case ast.IdentKind:
		return e.AsIdent() == "@result" && in["@result"].field == nil
	}
	return e.AsCall().FunctionName() == "optional.none"
}

func (w *fieldReader) member(of objectPart, name string) objectPart {
	if of.field == nil {
		return objectPart{}
	}
	path := fmt.Sprintf("%s.%.100s", of.path, name)
	field, known := of.field.Fields[name]
	switch near := suggest.Word(name, slices.Sorted(maps.Keys(of.field.Fields))); {
	case field != nil && field.Hidden && name == "values":
		w.note(true, "reads %s, which custom rules never see; judge values with a ValidatingAdmissionPolicy", path)
	case field != nil && field.Hidden:
		w.note(true, "reads %s, which custom rules never see", path)
	case known, of.field.Map:
		return objectPart{path: path, field: field}
	case of.field.Items != nil:
		w.note(true, "reads %s, but %s is a list; use all() or exists()", path, of.path)
	case of.field.Fields == nil:
		w.note(true, "reads %s, but %s has no fields", path, of.path)
	case near != "":
		w.note(true, "reads %s, which is not a field; %s", path, near)
	default:
		w.note(false, "reads %s, which is not a field that helmlatch knows; check that your version of Flux has it", path)
	}
	return objectPart{}
}

// maxDeadFields bounds what is said of one expression.
const maxDeadFields = 8

func (w *fieldReader) note(certain bool, format string, args ...any) {
	dead := DeadField{Cause: fmt.Sprintf(format, args...), Certain: certain}
	// Past the limit, keep one that is certain, so that warnings cannot push out an error.
	room := len(w.dead) < maxDeadFields || certain && !slices.ContainsFunc(w.dead, func(p DeadField) bool { return p.Certain })
	if room && !slices.Contains(w.dead, dead) {
		w.dead = append(w.dead, dead)
	}
}
