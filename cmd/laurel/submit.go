package main

import (
	"encoding/json/jsontext"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/client"
	"github.com/laurel/laurel/cmd/laurel/internal/flags"
	"github.com/laurel/laurel/cmd/laurel/internal/output"
	"github.com/laurel/laurel/internal/tabular"
)

type submitFlags struct {
	submission laurel.Submission
	values     []string
	time       flags.Time
	data       string
}

func (a *app) newSubmitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "submit BOARD MEMBER [SCORE]",
		Short: "Submit a score",
		Long:  "Submit a score or, on a board with columns, a --value for each. The write is durable when the command exits.",
		Example: `  laurel submit points ada 120
  laurel submit points ada -20 --id refund-81
  laurel submit laps ada 83.456 --scope monza --data '{"car":"red"}'
  laurel submit league Otters --value points=3 --value goals=2`,
	}
	var f submitFlags
	flagSet := cmd.Flags()
	flagSet.StringArrayVar(&f.values, "value", nil, "a column's number, as `NAME=N`; repeat it for each column")
	flagSet.Var(&f.time, "time", "the time of the event (default now)")
	flagSet.StringVar(&f.submission.ID, "id", "", "an idempotency `id`, which makes this submit safe to retry")
	flagSet.StringArrayVar(&f.submission.Scopes, "scope", nil, "also submit to this `scope`; repeatable")
	flagSet.StringVar(&f.data, "data", "", "a `JSON` object to store with the entry")
	flagSet.BoolVar(&f.submission.Backfill, "backfill", false, "also write closed periods")
	format := flags.AddFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		submission, err := f.parseSubmission(args[1], args[2:])
		if err != nil {
			return err
		}
		return a.connector.WithBoard(cmd.Context(), args[0], func(board *client.Board, spec laurel.Spec) error {
			if submission.Time, err = f.time.Resolve(spec); err != nil {
				return err
			}
			result, err := board.Submit(cmd.Context(), submission)
			if err != nil {
				return err
			}
			return a.printSubmitResult(result, spec, *format)
		})
	}
	return cmd
}

func (f *submitFlags) parseSubmission(member string, score []string) (s laurel.Submission, err error) {
	s = f.submission
	s.Member, s.Data = member, jsontext.Value(f.data)
	switch {
	case f.data != "" && !s.Data.IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)):
		return s, flags.UsageErrorf(`--data is not JSON; use a value like '{"car":"red"}'`)
	case len(score) == 0 && len(f.values) == 0:
		return s, flags.UsageErrorf("SCORE is missing; on a board with columns, pass --value NAME=N instead")
	case len(score) > 0:
		if s.Score, err = parseScore(score[0]); err != nil {
			return s, flags.UsageErrorf("SCORE: %w", err)
		}
	}
	s.Values, err = parseValues(f.values)
	return s, err
}

// parseScore parses a number or, as an import does, a duration such as 1:23.456.
func parseScore(text string) (laurel.Number, error) {
	if strings.Contains(text, ":") {
		seconds, err := tabular.NumberFormat{Separator: tabular.Point}.Parse(text)
		if err != nil {
			return laurel.Number{}, err
		}
		text = seconds
	}
	return laurel.ParseNumber(text)
}

func parseValues(texts []string) (map[string]laurel.Number, error) {
	values := map[string]laurel.Number{}
	for _, text := range texts {
		name, digits, ok := strings.Cut(text, "=")
		number, err := parseScore(digits)
		switch {
		case !ok:
			return nil, flags.UsageErrorf("--value %s: use a value like points=3", text)
		case err != nil:
			return nil, flags.UsageErrorf("--value %s: %w", name, err)
		case !values[name].IsZero():
			return nil, flags.UsageErrorf("--value %s is specified twice; remove one", name)
		}
		values[name] = number
	}
	return values, nil
}

func (a *app) printSubmitResult(result laurel.Result, spec laurel.Spec, format output.Format) error {
	for _, skipped := range result.Skipped {
		a.printer.Messagef("Skipped %s, which is closed; --backfill writes it.", output.FormatRanking(skipped.Period, skipped.Scope))
	}
	if format == output.JSON {
		return a.printer.PrintJSON(result)
	}
	line := string(result.Status)
	if entry := result.Entry; entry.Member != "" {
		line += fmt.Sprintf(": %s has %s", entry.Member, output.FormatScore(entry.Score, spec))
		if result.Previous != nil && result.Previous.Score != entry.Score {
			line += fmt.Sprintf(" (was %s)", output.FormatScore(result.Previous.Score, spec))
		}
		if entry.Rank > 0 && len(result.Rankings) > 0 {
			line += fmt.Sprintf(", rank %d in %s", entry.Rank, output.FormatRanking(result.Rankings[0].Period, result.Rankings[0].Scope))
		} else if result.RankUnavailable {
			line += ", rank unavailable"
		}
	}
	return a.printer.PrintLine(line)
}
