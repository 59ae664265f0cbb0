package resourceset

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"text/template"
	"text/template/parse"

	sprig "github.com/go-task/slim-sprig/v3"
)

const (
	// maxOutput bounds the text of one ResourceSet, since a template can loop.
	maxOutput = 64 << 20
	// minWrite is what the shortest write counts for, so that a silent loop ends too.
	minWrite = 16
	// maxCount bounds the numbers given to functions that repeat something.
	maxCount = 100_000
)

// budget collects output, and fails once there has been too much in all.
type budget struct {
	text  bytes.Buffer
	spent int
}

func (b *budget) Write(p []byte) (int, error) {
	if b.spent += max(len(p), minWrite); b.spent > maxOutput {
		return 0, errors.New("it loops or writes beyond the limit of 64 MiB")
	}
	return b.text.Write(p)
}

// meter makes each block of a template write, if only nothing.
func meter(block *parse.ListNode) {
	if block == nil {
		return
	}
	for _, node := range block.Nodes {
		var branch parse.BranchNode
		switch node := node.(type) {
		case *parse.IfNode:
			branch = node.BranchNode
		case *parse.RangeNode:
			branch = node.BranchNode
		case *parse.WithNode:
			branch = node.BranchNode
		}
		meter(branch.List)
		meter(branch.ElseList)
	}
	block.Nodes = append([]parse.Node{&parse.TextNode{NodeType: parse.NodeText}}, block.Nodes...)
}

// functions returns those of sprig that read neither the environment nor the
// network, with a bound on the ones that make much out of a number.
func functions() template.FuncMap {
	all := sprig.HermeticTxtFuncMap()
	until, _ := all["until"].(func(int) []int)
	untilStep, _ := all["untilStep"].(func(int, int, int) []int)
	seq, _ := all["seq"].(func(...int) string)
	all["until"] = func(n int) []int { return until(small(n)[0]) }
	all["untilStep"] = func(from, to, step int) []int { small(from, to, step); return untilStep(from, to, step) }
	all["seq"] = func(numbers ...int) string { return seq(small(numbers...)...) }
	all["repeat"] = func(n int, text string) string { small(n, n*len(text)); return strings.Repeat(text, n) }
	return all
}

// small panics on a large number, which text/template turns into an error.
func small(numbers ...int) []int {
	for _, n := range numbers {
		if n > maxCount || n < -maxCount {
			panic(fmt.Errorf("%d is beyond the limit of %d", n, maxCount))
		}
	}
	return numbers
}
