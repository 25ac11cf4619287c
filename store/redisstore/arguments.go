package redisstore

import (
	"cmp"
	"slices"
)

// maxRowsPerPart keeps a command well below the 8,000 arguments that a script can pass.
const maxRowsPerPart = 1000

// commandArguments holds the arguments of one Redis command, split into parts. The values of a part are
// concatenated, so that a script can pass them on without building a Lua table. groups holds the group number
// of each row.
type commandArguments []struct{ values, groups arrayBuilder }

// addRow starts a row of the given group, and returns the builder to which its values must be added.
func (a *commandArguments) addRow(group int) *arrayBuilder {
	if len(*a) == 0 || (*a)[len(*a)-1].groups.length == maxRowsPerPart {
		*a = slices.Grow(*a, 1)[:len(*a)+1]
		// Reuse any buffers that an earlier batch left in this element.
		last := &(*a)[len(*a)-1]
		last.values, last.groups = last.values.truncateToEmpty(), last.groups.truncateToEmpty()
	}
	part := &(*a)[len(*a)-1]
	part.groups.addInt(group)
	return &part.values
}

// packTo adds an array that alternates between the values and the groups of each part.
func (a commandArguments) packTo(output *arrayBuilder) {
	output.addArrayHeader(2 * len(a))
	for i := range a {
		output.addBytes(a[i].values.items)
		output.addBytes(a[i].groups.items)
	}
}

// forEachRow decodes the output of packTo. read must consume the values of exactly one row.
func (reader *messageReader) forEachRow(read func(group int, values *messageReader)) {
	for range reader.readArrayHeader() / 2 {
		values, groups := messageReader{rest: reader.readBytes()}, messageReader{rest: reader.readBytes()}
		for len(groups.rest) > 0 && groups.err == nil {
			read(groups.readInt(), &values)
		}
		reader.err = cmp.Or(reader.err, values.err, groups.err)
	}
}
