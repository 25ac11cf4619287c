package board

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/laurel/laurel/internal/clock"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/laureltype"
	"github.com/laurel/laurel/store"
)

// RetryTokenRetention is how long a Submission.RetryToken is remembered.
const RetryTokenRetention = 10 * time.Minute

// RetentionPolicy says how long the records of a schema.DedupIndex are valid. Its times are by the store's clock.
type RetentionPolicy struct {
	Duration time.Duration
	Previous []schema.PreviousRetention
}

// Retains reports whether a record that was accepted at acceptedAt is still valid.
func (p *RetentionPolicy) Retains(acceptedAt, now int64) bool {
	return now < clock.Add(acceptedAt, p.Duration) || slices.ContainsFunc(p.Previous, func(previous schema.PreviousRetention) bool {
		return acceptedAt <= previous.EndedAt && now < clock.Add(acceptedAt, previous.Duration)
	})
}

// RetainsAny reports whether any record that was accepted at or before acceptedBy is still valid.
func (p *RetentionPolicy) RetainsAny(acceptedBy, now int64) bool {
	return p.Retains(acceptedBy, now) || slices.ContainsFunc(p.Previous, func(previous schema.PreviousRetention) bool {
		return p.Retains(min(acceptedBy, previous.EndedAt), now)
	})
}

func hasBeenSigned(definition *schema.BoardDefinition) bool {
	return definition.WasSigned || definition.Spec.Guards != nil && definition.Spec.Guards.Signed
}

// derivePreviousRetentions returns the previous retentions after definition changes to next.
//
// On a board that has ever been signed, ids keep their full retention, because their fingerprints could be replayed
// once it is signed again. Elsewhere a shorter remember_ids is how users free memory, so only the retries in
// flight are protected.
func derivePreviousRetentions(definition *schema.BoardDefinition, next *laureltype.Spec) []schema.PreviousRetention {
	retention := parseValidDuration(definition.Spec.RememberIDs)
	if !hasBeenSigned(definition) {
		retention = min(retention, RetryTokenRetention)
	}
	if definition.ID == "" || retention <= parseValidDuration(next.RememberIDs) {
		return definition.PreviousRetentions
	}
	return append(slices.Clip(definition.PreviousRetentions), schema.PreviousRetention{Duration: retention})
}

// finalizeRetentions returns proposed, with EndedAt set on the new retentions and without
// the expired ones. The shards must already be at the new version, so that they accept no more ids under the old spec.
func (b *Compiled) finalizeRetentions(ctx context.Context, proposed []schema.PreviousRetention) (retentions []schema.PreviousRetention, err error) {
	if len(proposed) == 0 {
		return nil, nil
	}
	// Only the shards' clocks are of interest, but a shard is read only if it has a query.
	calls, err := b.QueryAllShards(ctx, store.Query{Table: schema.MetaTable, Seek: store.Get, Key: schema.SubmitIDs.MetaKey})
	defer calls.Release()
	if err != nil {
		return nil, err
	}
	earliestNow, latestNow := int64(clock.Never), int64(0)
	for _, call := range calls {
		earliestNow, latestNow = min(earliestNow, call.Now.UnixMicro()), max(latestNow, call.Now.UnixMicro())
	}
	for _, retention := range proposed {
		retention.EndedAt = cmp.Or(retention.EndedAt, latestNow)
		if earliestNow < clock.Add(retention.EndedAt, retention.Duration) {
			retentions = append(retentions, retention)
		}
	}
	return retentions, nil
}
