package index

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// checkInvariants verifies the structure of table, and returns the depth of its tree.
func checkInvariants(t *testing.T, table *Table) int {
	t.Helper()
	c := invariantChecker{T: t, table: table}
	depth := c.checkNode(table.root)
	usedSlots := 0
	for _, s := range table.keys.slots {
		if s.hash != 0 {
			usedSlots++
		}
	}
	require.Nil(t, table.root.parent)
	require.Equal(t, table.Len(), c.rowCount, "rows in the tree")
	require.Equal(t, table.Len(), usedSlots, "rows in the hash table")
	require.Equal(t, c.leafCount, len(table.leaves)-len(table.freeLeafIDs), "leaf ids in use")
	require.Equal(t, c.byteCount, table.records.liveBytes, "live bytes in the arena")
	require.False(t, table.records.needsCompaction(), "the arena has %d bytes of garbage", table.records.garbageBytes)
	return depth
}

// invariantChecker traverses a tree in order. It checks each row with a plain condition, because calling
// require for every row would dominate the test's running time.
type invariantChecker struct {
	*testing.T
	table                          *Table
	last                           sortKey // the most recent row or lower bound
	lastIsRow                      bool
	rowCount, leafCount, byteCount int
}

func (c *invariantChecker) checkOrder(target sortKey, isRow bool) {
	if order := c.last.compare(target); order > 0 || order == 0 && c.lastIsRow {
		c.Fatalf("sort key %q precedes %q in the tree", c.last, target)
	}
	c.last, c.lastIsRow = target, isRow
}

func (c *invariantChecker) checkNode(n *treeNode) (depth int) {
	if size, limit := n.occupancy(); size > limit || n != c.table.root && size < limit/4 {
		c.Fatalf("node size %d is outside the range allowed by its limit of %d", size, limit)
	}
	if n.branch == nil {
		c.checkLeaf(n)
		return 1
	}
	first := c.rowCount
	for i, child := range n.branch.children {
		bound := sortKey{order: child.lowerBound}
		if child.node.parent != n.branch || int(child.node.childIndex) != i || child.abbreviatedBound != bound.abbreviate() {
			c.Fatalf("child %d has an incorrect parent, index or abbreviated bound", i)
		}
		c.checkOrder(bound, false)
		childDepth := c.checkNode(child.node)
		if i > 0 && childDepth != depth || int(n.branch.rowOffsets[i+1]) != c.rowCount-first {
			c.Fatalf("child %d has depth %d (siblings: %d) and ends at row %d (rowOffsets: %d)", i, childDepth, depth, c.rowCount-first, n.branch.rowOffsets[i+1])
		}
		depth = childDepth
	}
	return depth + 1
}

func (c *invariantChecker) checkLeaf(n *treeNode) {
	c.leafCount++
	for _, r := range n.refs {
		rec := c.table.records.recordAt(r)
		if index, found := c.table.findSlot(rec.key()); !found || c.table.keys.slots[index].ref != r || c.table.leaves[rec.leafID()] != n {
			c.Fatalf("row %q does not match its hash slot or its leaf id", rec.key())
		}
		c.checkOrder(c.table.sortKeyOf(r), true)
		c.rowCount++
		c.byteCount += recordSize(rec.lengths())
	}
}
