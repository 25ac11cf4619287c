package laurel

import (
	"github.com/laurel/laurel/internal/auth"
	"github.com/laurel/laurel/internal/background"
	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/boardcopy"
	"github.com/laurel/laurel/internal/clock"
	"github.com/laurel/laurel/internal/commit"
	"github.com/laurel/laurel/internal/delivery"
	"github.com/laurel/laurel/internal/flush"
	"github.com/laurel/laurel/internal/importer"
	"github.com/laurel/laurel/internal/lifecycle"
	"github.com/laurel/laurel/internal/live"
	"github.com/laurel/laurel/internal/maintenance"
	"github.com/laurel/laurel/internal/moderation"
	"github.com/laurel/laurel/internal/profile"
	"github.com/laurel/laurel/internal/query"
	"github.com/laurel/laurel/internal/reconcile"
	"github.com/laurel/laurel/internal/recovery"
	"github.com/laurel/laurel/internal/rollup"
	"github.com/laurel/laurel/internal/serverapi"
	"github.com/laurel/laurel/internal/system"
	"github.com/laurel/laurel/internal/write"
	"github.com/laurel/laurel/store"
)

// components are the parts of a DB, from the lowest layer up. docs/architecture.md has a map of them.
type components struct {
	store  store.Store
	clock  *clock.Clock
	logger *background.Logger
	// jobs stop when the DB starts to close. writeTasks serve the writes in flight, and so stop after those.
	jobs, writeTasks *background.Group
	limiter          *commit.Limiter
	counters         commit.Counters

	systemShards *system.Shards
	leases       *system.Leases
	archive      *system.ArchiveProvider
	keys         *auth.Keyring
	audit        *auth.AuditTrail
	profiles     *profile.Service
	catalog      *board.Catalog
	recovery     *recovery.Service
	deliveries   *delivery.Service

	queries    *query.Service
	live       *live.Hub
	reconcile  *reconcile.Service
	writes     *write.Service
	lifecycle  *lifecycle.Service
	moderation *moderation.Service
	importer   *importer.Service
	copies     *boardcopy.Service
	flushes    *flush.Service

	monitor   *maintenance.Monitor
	scheduler *maintenance.Scheduler
}

func init() {
	serverapi.Register(
		func(db *DB) serverapi.Services {
			return serverapi.Services{Keys: db.keys, Audit: db.audit, Catalog: db.catalog, Profiles: db.profiles, MaxWatchers: db.config.Caps.Watchers, Manual: db.config.Manual}
		},
		func(b *Board) *board.Handle { return b.view.Handle },
	)
}

// wire builds the components of db. It does not access the store.
func (db *DB) wire(st store.Store) {
	db.wireFoundation(st, &db.config)
	db.wireOperations(&db.config)
	db.wireMaintenance()

	// These are the only calls from a lower layer to a higher one.
	db.systemShards.Restore = db.recovery.RestoreSystemShards
	db.keys.SyncBackup = db.recovery.SyncKeys
	db.catalog.Hooks = board.Hooks{
		NewPublicBoard: func(handle *board.Handle) any { return &Board{View{db: db, view: board.View{Handle: handle}}} },
		Reopen:         db.lifecycle.Reopen,
		DrainOutbox:    db.lifecycle.DrainOutbox,
		RestoreBoard:   db.recovery.RestoreBoard,
		RollUp:         rollup.Run,
		SyncBackup:     db.recovery.SyncCatalog,
	}
}

func (c *components) wireFoundation(st store.Store, config *Config) {
	hasBackup, readFromReplicas := config.Archive != nil && st.Capabilities().Volatile, config.Reads == ReadReplica
	c.store, c.clock, c.logger, c.limiter = st, clock.New(config.Now), background.NewLogger(config.Logger), commit.NewLimiter()
	c.jobs, c.writeTasks = background.NewGroup(c.logger), background.NewGroup(c.logger)

	c.systemShards = system.NewShards(system.Deps{Store: st, Limiter: c.limiter, Logger: c.logger, HasBackup: hasBackup})
	c.leases = system.NewLeases(c.systemShards.Leases)
	c.archive = system.NewArchiveProvider(config.Archive, c.systemShards.Catalog)
	c.keys = auth.NewKeyring(auth.Deps{Shard: c.systemShards.Keys, Jobs: c.jobs, Clock: c.clock})
	c.audit = auth.NewAuditTrail(auth.AuditDeps{
		EntriesShard: c.systemShards.Audit, IndexShard: c.systemShards.Leases, Keys: c.keys, Clock: c.clock,
	})
	c.profiles = profile.NewService(profile.Deps{
		Shards: c.systemShards.Profiles, MaxNesting: config.Caps.Nesting, ReadFromReplicas: readFromReplicas,
	})
	c.catalog = board.NewCatalog(board.Deps{
		Store: st, Shard: c.systemShards.Catalog, Archive: c.archive, Limiter: c.limiter, Counters: &c.counters,
		Tasks: c.writeTasks, Clock: c.clock, Logger: c.logger,
		Scorers: config.Scorers, MaxBoards: config.Caps.Boards, ReadFromReplicas: readFromReplicas, MaxStaleness: config.MaxStaleness,
	})
	c.recovery = recovery.NewService(recovery.Deps{
		Store: st, SystemShards: c.systemShards, Archive: c.archive, Leases: c.leases, Catalog: c.catalog,
		Jobs: c.jobs, Tasks: c.writeTasks, Logger: c.logger, HasBackup: hasBackup, WaitForRestores: config.Manual,
	})
	c.deliveries = delivery.NewService(delivery.Deps{
		Shard: c.systemShards.Events, Leases: c.leases, Keys: c.keys, Jobs: c.jobs, Clock: c.clock, Logger: c.logger,
		SyncBackup: c.recovery.SyncEvents, Hook: config.OnEvent, Sender: config.Webhooks, RetryDelays: config.RetryDelays,
	})
}

func (c *components) wireOperations(config *Config) {
	c.queries = query.NewService(query.Deps{Profiles: c.profiles, Clock: c.clock})
	c.live = live.NewHub(live.Deps{
		Queries: c.queries, Jobs: c.jobs, Logger: c.logger, MaxWatchers: config.Caps.Watchers, Interval: config.LiveInterval,
	})
	c.reconcile = reconcile.NewService(reconcile.Deps{
		Catalog: c.catalog, Leases: c.leases, Archive: c.archive, Profiles: c.profiles, Recovery: c.recovery,
		Tasks: c.writeTasks, Clock: c.clock, Source: config.Source, MaxNesting: config.Caps.Nesting,
	})
	writeDeps := write.Deps{
		Catalog: c.catalog, Limiter: c.limiter, Tasks: c.writeTasks, Clock: c.clock, Logger: c.logger, Caps: config.Caps, Check: config.Check,
	}
	if config.ReadThrough {
		writeDeps.ReadThrough = c.reconcile.ReadThrough
	}
	c.writes = write.NewService(writeDeps)
	c.lifecycle = lifecycle.NewService(lifecycle.Deps{Archive: c.archive, Deliveries: c.deliveries, Profiles: c.profiles, Logger: c.logger})
	scrubber, _ := c.store.(store.Scrubber)
	c.moderation = moderation.NewService(moderation.Deps{
		Scrubber: scrubber,
		Catalog:  c.catalog, SystemShards: c.systemShards, Leases: c.leases, Archive: c.archive, Profiles: c.profiles,
		Queries: c.queries, Writes: c.writes, Recovery: c.recovery, Logger: c.logger,
	})
	c.importer = importer.NewService(importer.Deps{
		Catalog: c.catalog, Writes: c.writes, Limiter: c.limiter, Clock: c.clock, MaxScopes: config.Caps.Scopes,
	})
	c.copies = boardcopy.NewService(boardcopy.Deps{
		Catalog: c.catalog, Leases: c.leases, Limiter: c.limiter, Profiles: c.profiles, Lifecycle: c.lifecycle,
		Reconcile: c.reconcile, Recovery: c.recovery, Clock: c.clock, Logger: c.logger,
	})
	c.flushes = flush.NewService(flush.Deps{
		Catalog: c.catalog, Queries: c.queries, Reconcile: c.reconcile, Archive: c.archive, Leases: c.leases,
		ProgressShard: c.systemShards.Leases, Clock: c.clock, Sink: config.Sink, Schedules: config.Flushes,
	})
}

func (c *components) wireMaintenance() {
	monitorDeps := maintenance.MonitorDeps{
		Store: c.store, SystemShards: c.systemShards, Catalog: c.catalog, Deliveries: c.deliveries, Live: c.live,
		Counters: &c.counters, Limiter: c.limiter, Tasks: c.writeTasks, Logger: c.logger,
	}
	if c.recovery.HasBackup() {
		monitorDeps.Backups = c.archive.GetUnverified()
	}
	c.monitor = maintenance.NewMonitor(monitorDeps)
	c.scheduler = maintenance.NewScheduler(maintenance.Deps{
		Catalog: c.catalog, Leases: c.leases, Lifecycle: c.lifecycle, Moderation: c.moderation, Recovery: c.recovery,
		Deliveries: c.deliveries, Flushes: c.flushes, Copies: c.copies, Monitor: c.monitor, Jobs: c.jobs, Logger: c.logger,
	})
}
