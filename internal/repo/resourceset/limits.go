package resourceset

import (
	"bytes"
	"context"
	"errors"
	"reflect"
	"text/template"
	"text/template/parse"
	"time"
)

const (
	// maxTemplate is above what etcd stores. The parser recurses on each nested block.
	maxTemplate = 2 << 20
	// maxValue limits one string, list or map, as sizeOf measures it.
	maxValue = 4 << 20
	// maxWork limits the sum of all values that a ResourceSet reads and makes.
	maxWork = 256 << 20
	// outputCost is the work of writing one byte, so output is limited to 64 MiB.
	outputCost = 4
	// stepCost is the least work of any step, so that a loop with no output ends too.
	stepCost = 64
	// maxNesting limits the blocks and template calls that are open at once.
	maxNesting = 1000
	// maxTime ends work that is slow without being large, such as some regular expressions.
	maxTime = 10 * time.Second
)

var (
	errTemplate = errors.New("it is longer than the limit of 2 MiB")
	errValue    = errors.New("it makes a value beyond the limit of 4 MiB")
	errWork     = errors.New("it loops or writes beyond the limit of 64 MiB of output and 256 MiB of values")
	errNesting  = errors.New("it calls templates beyond the limit of 1000 levels")
	errTime     = errors.New("it runs beyond the limit of 10 seconds")
)

// budget collects a template's output and counts its work.
type budget struct {
	ctx            context.Context
	text           bytes.Buffer
	spent, nesting int
}

func (b *budget) spend(work int) error {
	if b.spent += max(work, stepCost); b.spent > maxWork {
		return errWork
	}
	return b.ctx.Err()
}

func (b *budget) Write(p []byte) (int, error) {
	if err := b.spend(len(p) * outputCost); err != nil {
		return 0, err
	}
	return b.text.Write(p)
}

// count charges for a value, and passes it on.
func (b *budget) count(value any) (any, error) {
	size := sizeOf(reflect.ValueOf(value), 0, maxValue)
	if size > maxValue {
		return nil, errValue
	}
	return value, b.spend(size)
}

func (b *budget) nest(levels int) (string, error) {
	if b.nesting += levels; b.nesting > maxNesting {
		return "", errNesting
	}
	return "", nil
}

// itemSize is what sizeOf counts for a value apart from its content.
const itemSize = 16

// sizeOf estimates a value as indented text, in which a shared part counts each
// time. It stops above limit, so it ends on a map that contains itself.
func sizeOf(v reflect.Value, depth, limit int) int {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	size := itemSize + 2*depth
	switch v.Kind() {
	case reflect.String:
		size += v.Len() * (1 + depth/8)
	case reflect.Slice:
		for i := 0; i < v.Len() && size <= limit; i++ {
			size += sizeOf(v.Index(i), depth+1, limit-size)
		}
	case reflect.Map:
		for entry := v.MapRange(); size <= limit && entry.Next(); {
			size += entry.Key().Len() + sizeOf(entry.Value(), depth+1, limit-size)
		}
	default:
	}
	return size
}

// meter rewrites the parsed templates so that the budget sees each block, each
// call of a template and each read of a variable.
func (b *budget) meter(t *template.Template) {
	t.Funcs(template.FuncMap{"count": b.count, "nest": b.nest})
	for _, defined := range t.Templates() {
		meterBlock(defined.Root, 1)
	}
}

func meterBlock(block *parse.ListNode, depth int64) {
	if block == nil {
		return
	}
	nest := func(levels int64) parse.Node {
		return &parse.ActionNode{Pipe: call("nest", &parse.NumberNode{IsInt: true, Int64: levels})}
	}
	nodes := []parse.Node{&parse.TextNode{}}
	for _, node := range block.Nodes {
		var branch parse.BranchNode
		switch node := node.(type) {
		case *parse.ActionNode:
			branch.Pipe = node.Pipe
		case *parse.IfNode:
			branch = node.BranchNode
		case *parse.RangeNode:
			branch = node.BranchNode
		case *parse.WithNode:
			branch = node.BranchNode
		case *parse.TemplateNode:
			meterReads(node.Pipe)
			nodes = append(nodes, nest(depth), node, nest(-depth))
			continue
		}
		meterReads(branch.Pipe)
		meterBlock(branch.List, depth+1)
		meterBlock(branch.ElseList, depth+1)
		nodes = append(nodes, node)
	}
	block.Nodes = nodes
}

// meterReads counts a value each time that it is read, since set can grow it after it was made.
func meterReads(pipe *parse.PipeNode) {
	if pipe == nil {
		return
	}
	for i, command := range pipe.Cmds {
		for j, arg := range command.Args {
			read := false
			switch arg := arg.(type) {
			case *parse.PipeNode:
				meterReads(arg)
			case *parse.ChainNode:
				inner, _ := arg.Node.(*parse.PipeNode)
				meterReads(inner)
				read = true
			case *parse.IdentifierNode:
				read = arg.Ident == "inputs"
			case *parse.VariableNode, *parse.FieldNode, *parse.DotNode:
				read = true
			}
			// With arguments, the first word is a method.
			if read && (j > 0 || i == 0 && len(command.Args) == 1) {
				command.Args[j] = call("count", arg)
			}
		}
	}
}

func call(function string, arg parse.Node) *parse.PipeNode {
	return &parse.PipeNode{Cmds: []*parse.CommandNode{{Args: []parse.Node{parse.NewIdentifier(function), arg}}}}
}
