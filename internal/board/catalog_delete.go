package board

import (
	"cmp"
	"context"
	"errors"

	"github.com/laurel/laurel/internal/apierror"
	"github.com/laurel/laurel/internal/etag"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/internal/system"
	"github.com/laurel/laurel/internal/validate"
	"github.com/laurel/laurel/laureltype"
	"github.com/laurel/laurel/store"
)

// DeleteBoard deletes a board with all its entries, on the condition ifMatch unless that is empty.
func (c *Catalog) DeleteBoard(ctx context.Context, name, ifMatch string) error {
	if err := validate.BoardName(name); err != nil {
		return err
	}
	if err := c.markDeleting(ctx, name, ifMatch); err != nil {
		return apierror.Convert(err)
	}
	c.handles.Delete(name)
	if _, err := c.LoadEntry(ctx, name); err != nil {
		return laureltype.ErrOutcomeUnknown.Errorf("the deletion of board %q was interrupted (%v); delete it again", name, err)
	}
	c.Hooks.SyncBackup(ctx, nil)
	return nil
}

func (c *Catalog) markDeleting(ctx context.Context, name, ifMatch string) error {
	for {
		entry, err := c.ReadRawEntry(ctx, name)
		if err != nil {
			return err
		}
		if err := etag.CheckMatch(ifMatch, computeETag(entry)); err != nil {
			return err
		}
		if entry == nil {
			return NewNotFoundError(name)
		}
		c.saveEvents(ctx, entry)
		deleting := *entry
		if !deleting.Deleting {
			deleting.Deleting, deleting.DeletedAt = true, c.deps.Clock.Now()
		}
		if marked, err := c.replaceEntry(ctx, entry, deleting); marked || err != nil {
			return err
		}
	}
}

func (c *Catalog) completeDeletion(ctx context.Context, entry *schema.CatalogEntry) error {
	if err := c.discardWithRow(ctx, &entry.BoardDefinition, schema.EncodeDeleted(entry)); err != nil {
		return err
	}
	if entry.Next != nil {
		if err := c.Discard(ctx, entry.Next); err != nil {
			return err
		}
	}
	_, err := c.deps.Shard.CompareAndSwap(ctx, schema.BoardsTable, entry.Name, entry.Row, nil)
	return err
}

// saveEvents drains the outboxes of shards that are about to be discarded. A failure is only logged, because
// a board must be deletable when the store is full or has lost its shards.
func (c *Catalog) saveEvents(ctx context.Context, entry *schema.CatalogEntry) {
	if entry.Deleting || entry.Partial { // the events of an unfinished copy still belong to its source
		return
	}
	b, err := c.Compile(entry)
	for retry := err == nil; retry; retry = errors.Is(err, store.ErrConflict) {
		err = c.Hooks.DrainOutbox(ctx, b)
	}
	if err != nil && ctx.Err() == nil {
		c.deps.Logger.Warn("a board's latest events may not be delivered", "board", entry.Name, "error", err)
	}
}

// Discard destroys the shards of definition. Its archive and backup are left to DeleteDiscarded, because SQL may be down.
func (c *Catalog) Discard(ctx context.Context, definition *schema.BoardDefinition) error {
	return c.discardWithRow(ctx, definition, schema.EncodeDiscarded(definition))
}

func (c *Catalog) discardWithRow(ctx context.Context, definition *schema.BoardDefinition, row []byte) error {
	if err := c.deps.Shard.Put(ctx, schema.DiscardedTable, definition.ID, row); err != nil {
		return err
	}
	return c.DestroyShards(ctx, definition)
}

// DeleteDiscarded completes every Discard. deleteFromSQL deletes one board's archive and backup.
func (c *Catalog) DeleteDiscarded(ctx context.Context, deleteFromSQL func(context.Context, *schema.DiscardedBoard) error) error {
	var sqlErr error
	err := c.deps.Shard.ForEachRow(ctx, schema.DiscardedTable, func(row store.Row) error {
		discarded, err := schema.DecodeDiscarded(row)
		if err != nil {
			return err
		}
		if err := c.DestroyShards(ctx, discarded.Definition()); err != nil {
			return err
		}
		// If SQL is unavailable the row stays for later, and the next board's memory is still freed.
		if err = deleteFromSQL(ctx, &discarded); err == nil {
			return c.deps.Shard.Delete(ctx, schema.DiscardedTable, discarded.ID)
		} else if !errors.Is(err, system.ErrNoArchive) {
			sqlErr = err
		}
		return nil
	})
	return cmp.Or(err, sqlErr)
}
