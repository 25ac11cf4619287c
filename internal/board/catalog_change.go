package board

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/laurel/laurel/internal/apierror"
	"github.com/laurel/laurel/internal/commit"
	"github.com/laurel/laurel/internal/etag"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/internal/validate"
	"github.com/laurel/laurel/laureltype"
)

// EnsureBoard returns a board, which it creates if it is missing. It returns ErrSpecConflict if the board has another spec.
func (c *Catalog) EnsureBoard(ctx context.Context, name string, spec laureltype.Spec) (*Handle, error) {
	handle, _, err := c.defineBoard(ctx, name, spec, "", func(entry *schema.CatalogEntry, spec laureltype.Spec) (bool, error) {
		fields := listChangedFields(&entry.Spec, &spec)
		return false, laureltype.ErrSpecConflict.FieldErrorf(fields[0], "board %q exists with another %s; pass the spec that it has, or update the board", name, strings.Join(fields, ", "))
	})
	return handle, err
}

// CreateDefaultBoard creates a board with the default spec. It returns ErrInvalid if the board exists.
func (c *Catalog) CreateDefaultBoard(ctx context.Context, name, ifMatch string) error {
	errExists := laureltype.Invalidf("spec", "is missing, and board %q exists; specify its whole spec, or {} to reset every field", name)
	_, created, err := c.defineBoard(ctx, name, laureltype.Spec{}, ifMatch, func(*schema.CatalogEntry, laureltype.Spec) (bool, error) { return false, errExists })
	if err == nil && !created {
		return errExists
	}
	return err
}

// PutBoard creates a board or replaces its spec.
func (c *Catalog) PutBoard(ctx context.Context, name string, spec laureltype.Spec, options laureltype.PutOptions) (handle *Handle, created bool, err error) {
	handle, created, err = c.defineBoard(ctx, name, spec, options.IfMatch, func(entry *schema.CatalogEntry, spec laureltype.Spec) (bool, error) {
		return c.proposeChange(ctx, entry, spec, options.Force)
	})
	if err == nil && !created {
		c.RollUpAddedKinds(ctx, handle)
		c.Hooks.SyncBackup(ctx, nil)
	}
	return handle, created, err
}

// RollUpAddedKinds computes the period kinds that a change has added. It only logs a failure, because the
// change has been made, and background work resumes the rollup.
func (c *Catalog) RollUpAddedKinds(ctx context.Context, handle *Handle) {
	c.deps.Logger.Report(ctx, "rollup of board "+handle.Name, c.Hooks.RollUp(ctx, c, handle))
}

// defineBoard creates the board if it is missing, and calls onDifference until it has spec. onDifference
// reports whether it has stored a change.
func (c *Catalog) defineBoard(
	ctx context.Context, name string, spec laureltype.Spec, ifMatch string, onDifference func(*schema.CatalogEntry, laureltype.Spec) (bool, error),
) (handle *Handle, created bool, err error) {
	if err := validate.BoardName(name); err != nil {
		return nil, false, err
	}
	if spec, err = spec.Complete(); err != nil {
		return nil, false, err
	}
	proposed := false
	for handle == nil && err == nil {
		var entry *schema.CatalogEntry
		if entry, err = c.LoadEntry(ctx, name); err != nil {
			break
		}
		spec := spec
		secretErr := InheritSecret(&spec, entry)
		hasSpec := entry != nil && len(listChangedFields(&entry.Spec, &spec)) == 0
		if !proposed || !hasSpec {
			err = cmp.Or(etag.CheckMatch(ifMatch, computeETag(entry)), secretErr)
		}
		switch {
		case err != nil:
		case entry == nil:
			created, err = c.CreateBoard(ctx, name, DeriveDefinition(schema.BoardDefinition{}, spec, c.deps.Clock.Now()))
		case hasSpec:
			handle, err = c.OpenHandle(ctx, entry)
		case entry.WriteLocked:
			err = laureltype.ErrBusy.Errorf("board %q is being copied; change it when the copy has finished", name)
		default:
			var stored bool
			stored, err = onDifference(entry, spec)
			proposed = proposed || stored
		}
	}
	if err != nil {
		if created || proposed {
			err = apierror.AfterPartialWrite(err)
		}
		return nil, false, apierror.Convert(err)
	}
	if created {
		c.Hooks.SyncBackup(ctx, handle)
	}
	return handle, created, nil
}

// CreateBoard creates a board from definition. It returns false if the name is taken.
func (c *Catalog) CreateBoard(ctx context.Context, name string, definition schema.BoardDefinition) (bool, error) {
	if err := c.CheckScorer(definition.Spec.Scorer); err != nil {
		return false, err
	}
	boardCount, err := c.CountBoards(ctx)
	if err != nil {
		return false, err
	}
	if boardCount >= c.deps.MaxBoards {
		return false, laureltype.ErrTooLarge.FieldErrorf("board", "there are already %d boards, which is the cap; delete some, use scopes, or raise the cap", boardCount)
	}
	return c.replaceEntryWithNewShards(ctx, &schema.CatalogEntry{Name: name}, schema.CatalogEntry{BoardDefinition: definition, Version: 1}, &definition)
}

// CheckScorer returns an error if name is a scorer that this process lacks.
func (c *Catalog) CheckScorer(name string) error {
	if name != "" && c.deps.Scorers[name] == nil {
		return laureltype.Invalidf("scorer", "this process has no scorer %q; write the board from a program that has it in Config.Scorers", name)
	}
	return nil
}

// newPendingEntry returns the entry that proposes next as the successor of current.
func newPendingEntry(current *schema.CatalogEntry, next schema.BoardDefinition) schema.CatalogEntry {
	return schema.CatalogEntry{BoardDefinition: current.BoardDefinition, Version: current.Version + 1, Next: &next}
}

// proposeChange stores spec as the pending change of entry, and reports whether entry was still current.
// LoadEntry completes the change.
func (c *Catalog) proposeChange(ctx context.Context, entry *schema.CatalogEntry, spec laureltype.Spec, force bool) (bool, error) {
	if spec.Scorer != entry.Spec.Scorer {
		if err := c.CheckScorer(spec.Scorer); err != nil {
			return false, err
		}
	}
	// The authoritative check is in completeChange, which blocks the board's writers. This one spares them that
	// for a change that would be rejected.
	if err := c.checkChange(ctx, entry, &spec, force); err != nil && !apierror.IsVersionMismatch(err) {
		return false, err
	}
	pending := newPendingEntry(entry, DeriveDefinition(entry.BoardDefinition, spec, c.deps.Clock.Now()))
	pending.Force = force
	if pending.Next.ID == entry.ID {
		return c.replaceEntry(ctx, entry, pending)
	}
	c.saveEvents(ctx, entry)
	return c.replaceEntryWithNewShards(ctx, entry, pending, pending.Next)
}

// UpdateDefinition changes a board's definition, except for its spec, and returns once no write can use the
// old one. update reports whether it changed anything.
func (c *Catalog) UpdateDefinition(ctx context.Context, name string, update func(*schema.BoardDefinition) bool) (*schema.CatalogEntry, error) {
	for {
		entry, err := c.LoadExistingEntry(ctx, name)
		if err != nil {
			return nil, err
		}
		next := entry.BoardDefinition
		if !update(&next) {
			return entry, nil
		}
		if _, err := c.replaceEntry(ctx, entry, newPendingEntry(entry, next)); err != nil {
			return nil, err
		}
	}
}

// replaceEntryWithNewShards is replaceEntry after creating the shards of definition, so that no entry lacks its shards.
func (c *Catalog) replaceEntryWithNewShards(
	ctx context.Context, current *schema.CatalogEntry, next schema.CatalogEntry, definition *schema.BoardDefinition,
) (replaced bool, err error) {
	if err = c.createShards(ctx, definition, next.Version); err == nil {
		replaced, err = c.replaceEntry(ctx, current, next)
	}
	if !replaced && !errors.Is(err, laureltype.ErrOutcomeUnknown) {
		c.deps.Tasks.StartCleanup("delete the unused shards "+definition.ID, func(ctx context.Context) error {
			return c.DestroyShards(ctx, definition)
		})
	}
	return replaced, err
}

// completeChange fences the old spec, and then accepts or rejects entry.Next.
func (c *Catalog) completeChange(ctx context.Context, entry *schema.CatalogEntry) error {
	if err := c.raiseShardVersions(ctx, entry); err != nil {
		return err
	}
	winner, loser := *entry.Next, entry.BoardDefinition
	err := c.checkChange(ctx, entry, &entry.Next.Spec, entry.Force)
	if errors.Is(err, laureltype.ErrSpecConflict) {
		winner, loser = loser, winner
	} else if err != nil {
		return err
	} else if err := c.finalizeDefinition(ctx, entry, &winner); err != nil {
		return err
	}
	replaced, err := c.replaceEntry(ctx, entry, schema.CatalogEntry{BoardDefinition: winner, Version: entry.Version})
	if replaced && loser.ID != winner.ID {
		return c.Discard(ctx, &loser)
	}
	return err
}

// finalizeDefinition sets the fields of next that can be known only once no write uses the spec of entry,
// and fills its shards if they are new.
func (c *Catalog) finalizeDefinition(ctx context.Context, entry *schema.CatalogEntry, next *schema.BoardDefinition) error {
	b, err := c.Compile(entry)
	if err == nil {
		next.PreviousRetentions, err = b.finalizeRetentions(ctx, next.PreviousRetentions)
	}
	if err == nil && next.ID != entry.ID {
		err = b.copyIdempotencyKeys(ctx, next)
	}
	if err != nil {
		return err
	}
	return b.RecordAddedKinds(ctx, next)
}

// checkChange returns ErrSpecConflict if the board has entries that next would reorder or reinterpret or, unless
// force is set, delete or misstate.
func (c *Catalog) checkChange(ctx context.Context, entry *schema.CatalogEntry, next *laureltype.Spec, force bool) error {
	b, err := c.Compile(entry)
	if err != nil {
		return err
	}
	field := FindIncompatibleField(&entry.Spec, next)
	if field == "" && force {
		return nil
	} else if field == "" {
		return b.CheckDataRisks(ctx, next, false)
	}
	hasEntries, err := b.HasEntries(ctx)
	switch {
	case !hasEntries:
		return err
	case field == "periods":
		return laureltype.ErrSpecConflict.FieldErrorf(field,
			"this would remove %s from board %q, which has entries; to add a kind, list the old ones too (%s), and to remove one, use laurel copy",
			strings.Join(listRemovedPeriods(&entry.Spec, next), ", "), entry.Name, strings.Join(entry.Spec.Periods, ", "))
	}
	return laureltype.ErrSpecConflict.FieldErrorf(field, "this change would reorder or reinterpret the entries of board %q; make it with laurel copy", entry.Name)
}

// PublishCopy gives staged, the finished destination of a copy, the definition final. If replaced is not nil,
// the same commit also gives it the name of that board, which is discarded. The change is pending afterwards.
func (c *Catalog) PublishCopy(ctx context.Context, staged *Compiled, final schema.BoardDefinition, replaced *schema.CatalogEntry) error {
	name := staged.Name
	if replaced != nil {
		name = replaced.Name
	}
	pending := schema.CatalogEntry{BoardDefinition: staged.Definition, Version: staged.Version + 1, Next: &final}
	errChanged := laureltype.ErrBusy.Errorf("board %q was changed or deleted during the copy", name)
	err := c.deps.Shard.Run(ctx, &commit.Mutation{Key: name, RowCount: 3, Plan: func(tx *commit.Tx) func() error {
		stagedRow, finalRow := tx.DeclareRow(schema.BoardsTable, staged.Name), tx.DeclareRow(schema.BoardsTable, name)
		var discardedRow commit.RowRef
		if replaced != nil {
			discardedRow = tx.DeclareRow(schema.DiscardedTable, replaced.ID)
		}
		return func() error {
			if !bytes.Equal(tx.Get(stagedRow), staged.CatalogRow) || replaced != nil && !bytes.Equal(tx.Get(finalRow), replaced.Row) {
				return errChanged
			}
			if replaced != nil {
				tx.Set(stagedRow, nil)
				tx.Set(discardedRow, schema.EncodeDiscarded(&replaced.BoardDefinition))
			}
			tx.Set(finalRow, pending.Encode())
			return nil
		}
	}})
	if err == nil && replaced != nil {
		c.handles.Delete(staged.Name)
	}
	return err
}
