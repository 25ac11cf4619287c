package index

import "slices"

// findLeaf returns the leaf whose key range contains target. abbreviated must be target.abbreviate().
func (t *Table) findLeaf(target sortKey, abbreviated abbreviatedKey) *treeNode {
	n := t.root
	for n.branch != nil {
		children := n.branch.children
		low, high := 1, len(children)
		for low < high {
			middle := int(uint(low+high) / 2)
			if c := &children[middle]; abbreviated.less(c.abbreviatedBound) || abbreviated == c.abbreviatedBound && target.compare(sortKey{order: c.lowerBound}) < 0 {
				high = middle
			} else {
				low = middle + 1
			}
		}
		n = children[low-1].node
	}
	return n
}

// findLowerBound finds the first row that does not sort before target. index may equal len(leaf.refs).
func (t *Table) findLowerBound(target sortKey) (leaf *treeNode, index int) {
	abbreviated := target.abbreviate()
	n := t.findLeaf(target, abbreviated)
	low, high := 0, len(n.refs)
	for low < high {
		middle := int(uint(low+high) / 2)
		row := t.sortKeyOf(n.refs[middle])
		if word := row.wordAt(0); word < abbreviated.high || word == abbreviated.high && row.compare(target) < 0 {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return n, low
}

// locateRecord finds r in the tree by its leaf id, without comparing keys.
func (t *Table) locateRecord(r recordRef) (leaf *treeNode, index int) {
	leaf = t.leaves[t.records.recordAt(r).leafID()]
	return leaf, slices.Index(leaf.refs, r)
}

// computePosition returns the table position of the row at index in leaf n.
func computePosition(n *treeNode, index int) int {
	for ; n.parent != nil; n = &n.parent.treeNode {
		index += int(n.parent.rowOffsets[n.childIndex])
	}
	return index
}

// seekPosition finds the row at position, which must exist.
func (t *Table) seekPosition(position int) (leaf *treeNode, index int) {
	n := t.root
	for n.branch != nil {
		after, _ := slices.BinarySearch(n.branch.rowOffsets, uint32(position)+1)
		position -= int(n.branch.rowOffsets[after-1])
		n = n.branch.children[after-1].node
	}
	return n, position
}
