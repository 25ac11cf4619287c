package laurel

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/laurel/laurel/internal/flush"
	"github.com/laurel/laurel/laureltype"
	"github.com/laurel/laurel/store"
)

// Config is the settings of a DB. The zero value is ready to use.
type Config struct {
	// Scorers are the functions that a Spec's Scorer can name. A process that lacks a board's scorer can read
	// the board, but refuses to write it.
	Scorers map[string]Scorer
	// Archive is the store's SQL database, from package archive. The DB closes it. Without one, closed rankings
	// stay in the store, and Redis has no backup.
	Archive store.Archive
	// Sink receives flushes. It defaults to the Archive's table laurel_standings.
	Sink Sink
	// Flushes run on a schedule, in one process at a time.
	Flushes []FlushSchedule
	// Source is what Rebuild, Verify and Refresh read, unless their options specify another.
	Source Source
	// ReadThrough loads a member who is missing from a ranking from the Source, before their submit applies.
	ReadThrough bool
	// Check is a custom guard. It sees every submit except those of imports and rebuilds.
	Check Check
	// Caps bound what callers can make the store hold.
	Caps Caps
	// Manual starts no background work, for a short-lived program. Periods are then archived, and the store is
	// backed up, by other processes or by DB.Maintain.
	Manual bool

	// OnEvent is the hook. It receives each event at least once, in one of the processes that have a hook, and
	// again later if it returns an error. It may be called concurrently for different boards, and must return
	// when its context ends.
	OnEvent func(context.Context, Event) error
	// Webhooks posts events; see package webhook. A process without it leaves them to one that has it.
	Webhooks WebhookSender
	// RetryDelays are the delays between the attempts to deliver an event, after which it is kept as failed.
	// For a webhook, each is shortened at random by up to a fifth.
	// It defaults to ten delays that grow from 5 s to a day, two days in total.
	RetryDelays []time.Duration
	// LiveInterval is the minimum time between two updates of a live page. It defaults to 100 ms.
	LiveInterval time.Duration

	// Reads selects the Redis servers that serve reads. It defaults to ReadPrimary.
	Reads Reads
	// MaxStaleness allows a read of a hot ranking on Redis to miss the submits of that much time before it.
	// It defaults to 0: a read sees every submit that was acknowledged before it started.
	MaxStaleness time.Duration
	// Logger receives the errors of background work. It defaults to slog.Default.
	Logger *slog.Logger
	// Now is the clock that timestamps submits and selects periods. It defaults to time.Now.
	Now func() time.Time
}

var defaultRetryDelays = []time.Duration{
	5 * time.Second, 30 * time.Second, 2 * time.Minute, 10 * time.Minute, 30 * time.Minute,
	time.Hour, 3 * time.Hour, 8 * time.Hour, 12 * time.Hour, 24 * time.Hour,
}

// withDefaults returns c with its defaults set. The result shares no map or slice with c.
func (c Config) withDefaults() Config {
	c.Scorers, c.Flushes, c.RetryDelays = maps.Clone(c.Scorers), slices.Clone(c.Flushes), slices.Clone(c.RetryDelays)
	c.LiveInterval = cmp.Or(c.LiveInterval, 100*time.Millisecond)
	c.Reads = cmp.Or(c.Reads, ReadPrimary)
	c.Logger = cmp.Or(c.Logger, slog.Default())
	c.Caps = Caps{
		Boards:   cmp.Or(c.Caps.Boards, 100_000),
		Scopes:   cmp.Or(c.Caps.Scopes, 100_000),
		Reviews:  cmp.Or(c.Caps.Reviews, 10_000),
		Nesting:  cmp.Or(c.Caps.Nesting, 16),
		Watchers: cmp.Or(c.Caps.Watchers, 20_000),
	}
	if c.RetryDelays == nil {
		c.RetryDelays = defaultRetryDelays
	}
	if c.Now == nil {
		c.Now = time.Now
	}
	if c.Sink == nil {
		c.Sink, _ = c.Archive.(Sink)
	}
	return c
}

// validate checks the result of withDefaults.
func (c *Config) validate() error {
	for name, scorer := range c.Scorers {
		if scorer == nil {
			return laureltype.Invalidf("Scorers", "%q is nil; specify a function", name)
		}
	}
	for _, schedule := range c.Flushes {
		if err := flush.ValidateSchedule(schedule, c.Sink); err != nil {
			return err
		}
	}
	switch {
	case c.MaxStaleness < 0:
		return laureltype.Invalidf("MaxStaleness", "is %s; use 0 or more", c.MaxStaleness)
	case c.LiveInterval < 0:
		return laureltype.Invalidf("LiveInterval", "is %s; use 0 for the default", c.LiveInterval)
	case c.ReadThrough && c.Source == nil:
		return laureltype.Invalidf("ReadThrough", "requires a Source; set one")
	case min(c.Caps.Boards, c.Caps.Scopes, c.Caps.Reviews, c.Caps.Nesting, c.Caps.Watchers) < 0:
		return laureltype.Invalidf("Caps", "%+v has a negative cap; use 0 for the default", c.Caps)
	case slices.ContainsFunc(c.RetryDelays, func(delay time.Duration) bool { return delay <= 0 }):
		return laureltype.Invalidf("RetryDelays", "is %v; use durations above 0", c.RetryDelays)
	}
	return laureltype.NormalizeChoice("Reads", &c.Reads, ReadPrimary, ReadReplica)
}
