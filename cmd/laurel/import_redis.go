package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/redis/rueidis"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/client"
	"github.com/laurel/laurel/cmd/laurel/internal/connect"
	"github.com/laurel/laurel/cmd/laurel/internal/flags"
	"github.com/laurel/laurel/cmd/laurel/internal/output"
	"github.com/laurel/laurel/transfer/sortedset"
)

// readSortedSet reads the sorted set in this process and returns it as a JSON Lines file, so that a server never
// connects to a URL on a client's behalf.
func (a *app) readSortedSet(ctx context.Context, board, redisURL string, f *importFlags) (inputFile, error) {
	clientOption, err := rueidis.ParseURL(redisURL)
	if err != nil {
		// err is omitted because it quotes the URL, including its password.
		return nil, flags.UsageErrorf("the Redis URL is malformed; use a value like redis://USER:PASSWORD@HOST:6379/0")
	}
	options, source := &f.options, f.sortedSet
	spec, boardExists := options.Spec, false
	err = a.connector.WithClient(ctx, func(c *client.Client) error {
		info, err := c.Board(board).Info(ctx)
		if boardExists = err == nil; boardExists {
			spec = info.Spec
		}
		return err
	})
	if err != nil && !errors.Is(err, laurel.ErrBoardNotFound) && !errors.Is(err, connect.ErrNoDataDirectory) {
		return nil, err
	}
	// A sorted set holds totals, not events, so importing it again must not add them twice.
	if options.IntoPeriod == "" && len(spec.Periods) > 0 && !slices.Contains(spec.Periods, "all") {
		return nil, flags.UsageErrorf("the board has calendar periods; specify the sorted set's period, such as --into-period 2026-03")
	}
	options.IntoPeriod, options.FileFormat = cmp.Or(options.IntoPeriod, "all"), "jsonl"
	source.Order, source.Ties = spec.Order, spec.Ties

	clientOption.DisableCache, clientOption.DisableRetry = true, true
	redis, err := rueidis.NewClient(clientOption)
	if err != nil {
		return nil, fmt.Errorf("connect to the sorted set's Redis: %w", err)
	}
	defer redis.Close()
	return spoolToTempFile(func(w io.Writer) error {
		summary, err := sortedset.Read(ctx, redis, source, w)
		if summary.InexactCount > 0 {
			a.printer.Messagef("%s above 2^53, where Redis has already rounded the last digits.", output.FormatCount(summary.InexactCount, "score is", "scores are"))
		}
		if !boardExists && spec.Ties == "" {
			options.Spec.Ties = summary.Ties
		} else if summary.Ties != "" && summary.Ties != spec.Ties {
			a.printer.Messagef("Among equal scores, the sorted set ranks the %s first, but the board ranks the %s first.", summary.Ties, spec.Ties)
		}
		return err
	})
}
