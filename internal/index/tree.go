package index

import "slices"

// A node splits when it exceeds its maximum size, and merges with a sibling when it falls below a quarter of
// it.
const (
	maxLeafRefs = 128
	maxChildren = 64
)

// treeNode is either a leaf, which has an id and refs, or the header of a branchNode.
type treeNode struct {
	parent     *branchNode
	childIndex uint32 // index in parent.children
	id         uint32
	refs       []recordRef
	branch     *branchNode
}

type branchNode struct {
	treeNode
	children []childEntry
	// rowOffsets holds the number of rows before each child, followed by the total for all children.
	rowOffsets []uint32
}

// childEntry covers the sort keys from its lowerBound up to that of the next child. The first child of a
// branch has the same lowerBound as the branch, so entries can move between branches unchanged.
type childEntry struct {
	abbreviatedBound abbreviatedKey
	lowerBound       []byte
	node             *treeNode
}

func (n *treeNode) rowCount() uint32 {
	if n.branch == nil {
		return uint32(len(n.refs))
	}
	return n.branch.rowOffsets[len(n.branch.children)]
}

// occupancy returns the node's current and maximum number of refs or children.
func (n *treeNode) occupancy() (size, limit int) {
	if n.branch == nil {
		return len(n.refs), maxLeafRefs
	}
	return len(n.branch.children), maxChildren
}

// adjustAncestorCounts adds delta to the row offsets in all ancestors of n.
func (n *treeNode) adjustAncestorCounts(delta int) {
	for ; n.parent != nil; n = &n.parent.treeNode {
		later := n.parent.rowOffsets[n.childIndex+1:]
		for i := range later {
			later[i] += uint32(delta)
		}
	}
}

func newBranch(children []childEntry) *branchNode {
	b := &branchNode{}
	b.branch = b
	b.setChildren(slices.Clone(children))
	return b
}

func (b *branchNode) setChildren(children []childEntry) {
	b.children, b.rowOffsets = children, append(b.rowOffsets[:0], 0)
	for i, c := range children {
		c.node.parent, c.node.childIndex = b, uint32(i)
		b.rowOffsets = append(b.rowOffsets, b.rowOffsets[i]+c.node.rowCount())
	}
}

func (t *Table) newLeaf() *treeNode {
	if last := len(t.freeLeafIDs) - 1; last >= 0 {
		leaf := &treeNode{id: t.freeLeafIDs[last]}
		t.leaves[leaf.id], t.freeLeafIDs = leaf, t.freeLeafIDs[:last]
		return leaf
	}
	leaf := &treeNode{id: uint32(len(t.leaves))}
	t.leaves = append(t.leaves, leaf)
	return leaf
}

// assignLeaf stores leaf's id in the records of refs.
func (t *Table) assignLeaf(leaf *treeNode, refs []recordRef) {
	t.records.prefetchRecords(refs)
	for _, r := range refs {
		t.records.recordAt(r).setLeafID(leaf.id)
	}
}

// newChildEntry returns an entry for leaf whose lower bound is the sort key of its first row.
func (t *Table) newChildEntry(leaf *treeNode) childEntry {
	first := t.sortKeyOf(leaf.refs[0])
	return childEntry{first.abbreviate(), slices.Concat(first.order, first.key), leaf}
}

// refCapacityStep is the granularity of a leaf's capacity, so that a half-empty leaf wastes little memory.
const refCapacityStep = 8

func reallocateRefs(refs []recordRef) []recordRef {
	return append(make([]recordRef, 0, min(2*len(refs)+4, (len(refs)/refCapacityStep+1)*refCapacityStep)), refs...)
}

// insertIntoTree adds the record r to the tree.
func (t *Table) insertIntoTree(r recordRef) {
	leaf, index := t.findLowerBound(t.sortKeyOf(r))
	if len(leaf.refs) == cap(leaf.refs) {
		leaf.refs = reallocateRefs(leaf.refs)
	}
	leaf.refs = slices.Insert(leaf.refs, index, r)
	t.records.recordAt(r).setLeafID(leaf.id)
	leaf.adjustAncestorCounts(+1)
	t.splitIfOverfull(leaf)
}

// removeFromTree removes the record r from the tree.
func (t *Table) removeFromTree(r recordRef) {
	leaf, index := t.locateRecord(r)
	leaf.refs = append(leaf.refs[:index], leaf.refs[index+1:]...)
	if cap(leaf.refs)-len(leaf.refs) > 2*refCapacityStep {
		leaf.refs = reallocateRefs(leaf.refs)
	}
	leaf.adjustAncestorCounts(-1)
	t.mergeIfUnderfull(leaf)
}

// splitIfOverfull splits n in half if it exceeds its maximum size, and repeats for its ancestors.
func (t *Table) splitIfOverfull(n *treeNode) {
	size, limit := n.occupancy()
	if size <= limit {
		return
	}
	var right childEntry
	if b := n.branch; b != nil {
		right = b.children[size/2]
		right.node = &newBranch(b.children[size/2:]).treeNode
		b.setChildren(slices.Clone(b.children[:size/2]))
	} else {
		leaf := t.newLeaf()
		n.refs, leaf.refs = reallocateRefs(n.refs[:size/2]), reallocateRefs(n.refs[size/2:])
		t.assignLeaf(leaf, leaf.refs)
		right = t.newChildEntry(leaf)
	}
	if n.parent == nil {
		t.root = &newBranch([]childEntry{{node: n}, right}).treeNode
		return
	}
	n.parent.setChildren(slices.Insert(n.parent.children, int(n.childIndex)+1, right))
	t.splitIfOverfull(&n.parent.treeNode)
}

// mergeIfUnderfull merges n with a sibling if it is less than a quarter full, and repeats for its ancestors.
func (t *Table) mergeIfUnderfull(n *treeNode) {
	size, limit := n.occupancy()
	parent := n.parent
	if parent == nil && n.branch != nil && size == 1 {
		t.root = n.branch.children[0].node
		t.root.parent = nil
	}
	if parent == nil || size >= limit/4 {
		return
	}
	index := max(int(n.childIndex), 1)
	left, right := parent.children[index-1].node, parent.children[index].node
	if left.branch != nil {
		left.branch.setChildren(append(left.branch.children, right.branch.children...))
	} else {
		left.refs = slices.Concat(left.refs, right.refs)
		t.assignLeaf(left, right.refs)
		t.leaves[right.id], t.freeLeafIDs = nil, append(t.freeLeafIDs, right.id)
	}
	parent.setChildren(slices.Delete(parent.children, index, index+1))
	t.splitIfOverfull(left)
	t.mergeIfUnderfull(&parent.treeNode)
}
