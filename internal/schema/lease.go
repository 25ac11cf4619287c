package schema

import "math"

// Lease is a row of LeasesTable.
type Lease struct {
	// ExpiresAt is by the store's clock.
	ExpiresAt int64
	Holder    string
}

// Encode returns the lease's row.
func (l Lease) Encode() []byte { return append(appendInt64s(nil, l.ExpiresAt), l.Holder...) }

// DecodeLease decodes a row of LeasesTable. An empty row is an expired lease.
func DecodeLease(row []byte) Lease {
	if len(row) == 0 {
		return Lease{ExpiresAt: math.MinInt64}
	}
	return Lease{ExpiresAt: readInt64(row, 0), Holder: string(row[8:])}
}

// FlushProgress is a row of FlushesTable.
type FlushProgress struct {
	LastRunAt int64
	// LastFinalPeriod is the id of the latest period that was flushed after it closed.
	LastFinalPeriod string
}

// Encode returns the progress's row.
func (p FlushProgress) Encode() []byte {
	return append(appendInt64s(nil, p.LastRunAt), p.LastFinalPeriod...)
}

// DecodeFlushProgress decodes a row of FlushesTable. ok is false for an empty row.
func DecodeFlushProgress(row []byte) (progress FlushProgress, ok bool) {
	if len(row) == 0 {
		return progress, false
	}
	return FlushProgress{LastRunAt: readInt64(row, 0), LastFinalPeriod: string(row[8:])}, true
}
