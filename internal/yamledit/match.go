package yamledit

import "github.com/pmezard/go-difflib/difflib"

// maxMatchedLines is how many lines are compared at once, since that is quadratic where they repeat.
const maxMatchedLines = 4000

// match returns the runs of lines that a and b share, in order.
func match(a, b []string) (blocks []difflib.Match) {
	for i, j := 0, 0; i < len(a) && j < len(b); {
		long := max(len(a)-i, len(b)-j) > maxMatchedLines
		if long && a[i] == b[j] {
			blocks = append(blocks, difflib.Match{A: i, B: j, Size: 1})
			i, j = i+1, j+1
			continue
		}
		nextA, nextB := min(i+maxMatchedLines, len(a)), min(j+maxMatchedLines, len(b))
		for n, block := range difflib.NewMatcherWithJunk(a[i:nextA], b[j:nextB], false, nil).GetMatchingBlocks() {
			// Lines near the end of a window may have a better match beyond it.
			if block.Size == 0 || long && n > 0 && max(block.A, block.B) > maxMatchedLines/2 {
				break
			}
			block.A, block.B = i+block.A, j+block.B
			blocks = append(blocks, block)
			if long {
				nextA, nextB = block.A+block.Size, block.B+block.Size
			}
		}
		i, j = nextA, nextB
	}
	return blocks
}

// changes returns what lies between the lines that a and b share: a[I1:I2] became b[J1:J2].
func changes(a, b []string) (list []difflib.OpCode) {
	i, j := 0, 0
	for _, block := range append(match(a, b), difflib.Match{A: len(a), B: len(b)}) {
		if i < block.A || j < block.B {
			list = append(list, difflib.OpCode{I1: i, I2: block.A, J1: j, J2: block.B})
		}
		i, j = block.A+block.Size, block.B+block.Size
	}
	return list
}
