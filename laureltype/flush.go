package laureltype

import (
	"context"
	"iter"
	"time"
)

// Sink receives flushed rankings.
type Sink interface {
	// Flush replaces the sink's copy of ranking with the entries in pages, which are in rank order. If
	// pages ends with an error, the sink should keep its previous copy.
	Flush(ctx context.Context, ranking Flushed, pages iter.Seq2[[]Entry, error]) error
}

// Flushed identifies a ranking that is being flushed.
type Flushed struct {
	Board  string    `json:"board"`
	Period Period    `json:"period"`
	Scope  string    `json:"scope"`
	Time   time.Time `json:"time"`
}

// FlushOptions configures Flush.
type FlushOptions struct {
	// Top, unless 0, limits the number of entries to write.
	Top int
	// Force rebuilds the ranking from Config.Source first.
	Force bool
	// Sink defaults to Config.Sink.
	Sink Sink
}

// FlushReport is the result of Flush.
type FlushReport struct {
	Flushed
	Entries int `json:"entries"`
	// Rebuild is set if FlushOptions.Force was.
	Rebuild *RebuildReport `json:"rebuild,omitempty"`
}

// FlushSchedule periodically flushes a board's current period, and the previous period until it is final.
type FlushSchedule struct {
	Board string
	// Period is a period kind, and defaults to the board's first.
	Period, Scope string
	Top           int
	Every         time.Duration
}
