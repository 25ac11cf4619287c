package moderation

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/laurel/laurel/internal/apierror"
	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/clock"
	"github.com/laurel/laurel/internal/commit"
	"github.com/laurel/laurel/internal/lifecycle"
	"github.com/laurel/laurel/internal/rank"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/internal/system"
	"github.com/laurel/laurel/internal/validate"
	"github.com/laurel/laurel/laureltype"
	"github.com/laurel/laurel/store"
)

// Ban hides member in every ranking of a board, and refuses their submits.
func (s *Service) Ban(ctx context.Context, handle *board.Handle, member string) error {
	return s.changeBan(ctx, handle, member, schema.BanHiding)
}

// Unban lifts the ban of member, if there is one, and restores their entries.
func (s *Service) Unban(ctx context.Context, handle *board.Handle, member string) error {
	return s.changeBan(ctx, handle, member, schema.BanLifting)
}

// ListBans returns a page of a board's bans.
func (s *Service) ListBans(ctx context.Context, handle *board.Handle, listQuery laureltype.ListQuery) (list laureltype.BanList, err error) {
	err = handle.Run(ctx, func(b *board.Compiled) (err error) {
		list.Bans = []laureltype.Ban{}
		list.Total, list.Next, err = b.ListRows(ctx, schema.BansTable, listQuery, func(row store.Row) error {
			list.Bans = append(list.Bans, laureltype.Ban{Member: string(row.Key), Since: clock.ToTime(schema.DecodeBan(row.Value).Since)})
			return nil
		})
		return err
	})
	return list, err
}

// getBanLeaseName returns the lease that prevents a ban and its lifting from interleaving in the archive.
func getBanLeaseName(boardName, member string) string {
	return fmt.Sprintf("ban %s %x", boardName, rank.HashKey(member))
}

// changeBan moves the ban of member to phase, BanHiding or BanLifting, and completes that phase.
func (s *Service) changeBan(ctx context.Context, handle *board.Handle, member string, phase schema.BanPhase) error {
	if err := validate.Member("member", member); err != nil {
		return err
	}
	_, err := s.deps.Catalog.UpdateDefinition(ctx, handle.Name, func(definition *schema.BoardDefinition) bool {
		isFirstBan := phase == schema.BanHiding && !definition.HasBans && !definition.WriteLocked
		definition.HasBans = definition.HasBans || isFirstBan
		return isFirstBan
	})
	if err != nil {
		return apierror.Convert(apierror.BeforeWrite(err))
	}
	return apierror.Convert(s.deps.Leases.Run(ctx, getBanLeaseName(handle.Name, member), func(ctx context.Context) error {
		if err := handle.Run(ctx, func(b *board.Compiled) error { return startBanPhase(ctx, b, member, phase) }); err != nil {
			return err
		}
		// The backup gets the ban before the archive does, so that a restore resumes it instead of leaving the two to disagree.
		s.deps.Recovery.SyncCatalog(ctx, handle)
		defer s.deps.Recovery.SyncCatalog(ctx, handle)
		if err := s.completeBanPhase(ctx, handle, member); err != nil {
			return laureltype.ErrOutcomeUnknown.Wrap(fmt.Errorf("the operation has started, and will be finished in the background: %w", err))
		}
		return nil
	}))
}

func startBanPhase(ctx context.Context, b *board.Compiled, member string, phase schema.BanPhase) error {
	if err := b.CheckUnlocked(); err != nil {
		return err
	}
	needsRow := phase == schema.BanHiding
	if !needsRow {
		// An earlier lifting may have left entries hidden, because SQL had lost their ranking.
		hiddenKeys, err := listHiddenEntries(ctx, b, member)
		if err != nil {
			return err
		}
		needsRow = len(hiddenKeys) > 0
	}
	return updateBanRow(ctx, b, member, func(row []byte) []byte {
		switch {
		case len(row) > 0:
			return schema.Ban{Phase: phase, Since: schema.DecodeBan(row).Since}.Encode()
		case needsRow:
			return schema.Ban{Phase: phase, Since: b.Now()}.Encode()
		}
		return nil
	})
}

func updateBanRow(ctx context.Context, b *board.Compiled, member string, update func(row []byte) []byte) error {
	mutation := commit.NewRowUpdate(schema.BansTable, member, func(row []byte) ([]byte, error) { return update(row), nil })
	return b.RunMutations(ctx, b.BindMutation(mutation))
}

// completeBanPhase does the work of the phase that the ban of member is in. Every step is idempotent.
func (s *Service) completeBanPhase(ctx context.Context, handle *board.Handle, member string) error {
	return handle.Run(ctx, func(b *board.Compiled) error {
		row, err := b.GetRow(ctx, b.ShardOf(member), schema.BansTable, member)
		if err != nil || row == nil || schema.DecodeBan(row).Phase == schema.BanComplete {
			return err
		}
		hide := schema.DecodeBan(row).Phase == schema.BanHiding
		moveInStore := s.restoreHiddenEntries
		if hide {
			moveInStore = s.hideEntries
		}
		// The store comes first, because SQL may be down, and again last, because a ranking may have been
		// reloaded from SQL in between.
		if err := moveInStore(ctx, b, member); err != nil {
			return err
		}
		if err := s.setHiddenInArchive(ctx, b, member, hide); err != nil {
			return err
		}
		if err := moveInStore(ctx, b, member); err != nil {
			return err
		}
		return updateBanRow(ctx, b, member, func(row []byte) []byte {
			if !hide || len(row) == 0 {
				return nil
			}
			return schema.Ban{Phase: schema.BanComplete, Since: schema.DecodeBan(row).Since}.Encode()
		})
	})
}

func (s *Service) setHiddenInArchive(ctx context.Context, b *board.Compiled, member string, hidden bool) error {
	archive, err := s.deps.Archive.GetIfUsed(ctx)
	if archive == nil {
		return err
	}
	changedRankings, err := archive.Hide(ctx, b.ID, member, hidden)
	if err != nil {
		return err
	}
	return lifecycle.EmitRevisedEvents(ctx, b, changedRankings)
}

// ResumeBans completes the bans of b that were interrupted. It continues after one that fails, because the
// next may not have reached the live rankings yet.
func (s *Service) ResumeBans(ctx context.Context, b *board.Compiled) error {
	var firstErr error
	err := rank.Walk(ctx, b.Shards.Read, schema.BansTable, nil, func(row store.Row) error {
		if schema.DecodeBan(row.Value).Phase == schema.BanComplete {
			return rank.ErrStop
		}
		member := string(row.Key)
		err := s.deps.Leases.TryRun(ctx, getBanLeaseName(b.Name, member), func(ctx context.Context) error {
			return s.completeBanPhase(ctx, b.Handle, member)
		})
		if !errors.Is(err, system.ErrLeaseHeld) {
			firstErr = cmp.Or(firstErr, err)
		}
		return nil
	})
	return cmp.Or(firstErr, err)
}
