package laureltype

import (
	"time"

	"github.com/laurel/laurel/store"
)

// Figures is a snapshot of the monitoring metrics. Package metrics exports it to Prometheus.
type Figures struct {
	// Writes and Watchers cover only this process.
	Writes   WriteMetrics `json:"writes"`
	Watchers int          `json:"watchers"`
	// Survey covers the whole store. It is nil until the first scan has completed.
	Survey *StoreMetrics `json:"survey,omitempty"`
	// SurveyError is the reason why Survey is stale or missing.
	SurveyError string `json:"survey_error,omitempty"`
	// DiskError is the reason why the embedded store currently rejects writes.
	DiskError string `json:"disk_error,omitempty"`
	// RankingBytes estimates the memory that the embedded store needs to load all of its rankings. It refuses to
	// load a large ranking beyond RankingLimitBytes.
	RankingBytes      int64 `json:"ranking_bytes,omitzero"`
	RankingLimitBytes int64 `json:"ranking_limit_bytes,omitzero"`
	// Redis is nil for the embedded store.
	Redis *store.ServerReport `json:"redis,omitempty"`
}

// WriteMetrics describes the write path. All fields except QueuedBytes and QueueLimit are counters since Open.
type WriteMetrics struct {
	// Batches[i] counts the commits of more than 2^(i-1) and at most 2^i writes. The last element also
	// counts all larger commits.
	Batches []uint64 `json:"batches"`
	// Sent is the number of writes in those commits.
	Sent uint64 `json:"sent"`
	// Conflicts counts the times that a write was retried because a row differed from the value that it
	// had read or predicted.
	Conflicts uint64 `json:"conflicts"`
	// Failed counts the writes that the store failed with ErrUnavailable or ErrOutcomeUnknown.
	Failed uint64 `json:"failed"`
	// QueuedBytes is the size of the writes that are waiting for the store. Above QueueLimit, further
	// writes are rejected.
	QueuedBytes int64 `json:"queued_bytes"`
	QueueLimit  int64 `json:"queue_limit"`
}

// StoreMetrics is the result of one scan of all boards. It must not be modified.
type StoreMetrics struct {
	Time   time.Time `json:"time"`
	Boards int       `json:"boards"`
	// Events is the number of events in the outbox, and Reviews the number of submits pending review.
	Events  int `json:"events"`
	Reviews int `json:"reviews"`
	// Deliveries is the number of pending webhook deliveries, and FailedDeliveries the number that have
	// exhausted their retries.
	Deliveries       int `json:"deliveries"`
	FailedDeliveries int `json:"failed_deliveries"`
	// Largest lists up to five overall rankings of current periods, largest first. Skewed lists the largest
	// such ranking of up to five boards that have at least 1,000 entries per shard, most skewed first.
	Largest []RankingSize `json:"largest"`
	Skewed  []RankingSize `json:"skewed"`
	// Backup is nil for the embedded store, and if there is no Archive.
	Backup *BackupMetrics `json:"backup,omitempty"`
}

// RankingSize is the size of a ranking and its distribution over shards.
type RankingSize struct {
	Board   string `json:"board"`
	Period  string `json:"period"`
	Entries int64  `json:"entries"`
	Shards  int    `json:"shards"`
	// Skew is the fraction by which the largest shard exceeds the mean: 0.2 is 20%.
	Skew float64 `json:"skew"`
}

// BackupMetrics compares the store with its SQL backup. It is therefore valid whichever process writes the
// backup, and also if none does.
type BackupMetrics struct {
	// Behind is the number of shards with writes that are not in the backup.
	Behind int `json:"behind"`
	// LagSeconds is the time since a scan first saw a write that is still not in the backup. It is 0 at the
	// first scan, and underestimates the lag by at most the interval between scans.
	LagSeconds float64 `json:"lag_seconds"`
	// Error is the reason why SQL could not be read. The last known state of the backup is then used.
	Error string `json:"error,omitempty"`
}
