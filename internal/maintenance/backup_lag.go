package maintenance

import (
	"context"
	"errors"
	"time"

	"github.com/laurel/laurel/laureltype"
	"github.com/laurel/laurel/store"
)

// Listing the backup's chains may take baseQueryTimeout, plus queryTimeoutPerShard for each shard.
const (
	baseQueryTimeout     = 3 * time.Second
	queryTimeoutPerShard = 200 * time.Microsecond
)

// backupLagTracker measures the lag of the backup by comparing the store with SQL, so that it works whichever
// process is replicating, and if none is.
type backupLagTracker struct {
	// savedPositions has each shard's position in the backup, as SQL last reported it.
	savedPositions map[string]store.Position
	// oldestUnsaved has, for each shard that is behind, the oldest sample that the backup has not reached.
	oldestUnsaved map[string]logPositionSample
}

// logPositionSample is the end of a shard's log at some time.
type logPositionSample struct {
	position  store.Position
	sampledAt time.Time
}

func (t *backupLagTracker) measure(ctx context.Context, st store.Store, backups store.Backups, shardNames []string) (*laureltype.BackupMetrics, error) {
	samples := map[string]logPositionSample{}
	for _, shard := range shardNames {
		log, err := st.Tail(ctx, shard, store.Position{}, 0)
		if _, isMissing := errors.AsType[*store.VersionError](err); isMissing {
			continue
		} else if err != nil {
			return nil, err
		}
		samples[shard] = logPositionSample{log.End, time.Now()}
	}
	metrics := new(laureltype.BackupMetrics)
	if err := t.readSavedPositions(ctx, backups, len(shardNames)); err != nil {
		metrics.Error = err.Error()
	}
	for shard, current := range samples {
		savedSeq := t.savedPositions[shard].Seq
		if savedSeq >= current.position.Seq {
			delete(samples, shard)
		} else if oldest, ok := t.oldestUnsaved[shard]; ok && savedSeq < oldest.position.Seq {
			samples[shard] = oldest
			metrics.LagSeconds = max(metrics.LagSeconds, current.sampledAt.Sub(oldest.sampledAt).Seconds())
		}
	}
	t.oldestUnsaved, metrics.Behind = samples, len(samples)
	return metrics, nil
}

func (t *backupLagTracker) readSavedPositions(ctx context.Context, backups store.Backups, shardCount int) error {
	ctx, cancel := context.WithTimeout(ctx, baseQueryTimeout+time.Duration(shardCount)*queryTimeoutPerShard)
	defer cancel()
	chains, err := backups.Chains(ctx, "")
	if err != nil {
		return err
	}
	t.savedPositions = map[string]store.Position{}
	for _, chain := range chains {
		if chain.State == store.ChainCurrent {
			t.savedPositions[chain.Shard] = chain.Position
		}
	}
	return nil
}
