package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/client"
	"github.com/laurel/laurel/cmd/laurel/internal/flags"
	"github.com/laurel/laurel/cmd/laurel/internal/output"
	"github.com/laurel/laurel/cmd/laurel/internal/table"
)

func (a *app) newReviewCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "review",
		Short: "List, approve and reject the submits that guards have held or flagged",
		Example: `  laurel review list points
  laurel review reject points ID --ban`,
	}
	cmd.AddCommand(a.newReviewListCommand(), a.newReviewApproveCommand(), a.newReviewRejectCommand())
	return cmd
}

func (a *app) newReviewListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list BOARD", Short: "List the review queue, oldest first", Example: "  laurel review list points"}
	query, format := flags.AddPagination(cmd), flags.AddFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.connector.WithBoard(cmd.Context(), args[0], func(board *client.Board, spec laurel.Spec) error {
			list, err := board.Reviews(cmd.Context(), *query)
			if err != nil {
				return err
			}
			rows := table.New(table.Column{Title: "ID"}, table.Column{Title: "MEMBER"}, table.Column{Title: "SUBMIT", AlignRight: true},
				table.Column{Title: "STANDING"}, table.Column{Title: "ACTION"}, table.Column{Title: "QUEUED"}, table.Column{Title: "REASON"})
			for _, review := range list.Reviews {
				standing := "none"
				if s := review.Standing; s != nil {
					standing = fmt.Sprintf("%s, rank %d of %d", output.FormatScore(s.Score, spec), s.Rank, s.Total)
				} else if review.StandingUnavailable {
					standing = "unavailable"
				}
				rows.AddRow(review.ID, review.Member, formatSubmission(review.Submit), standing, string(review.Action), review.Queued.Format(output.TimeLayout), review.Reason)
			}
			return a.printer.PrintList(*format, list, rows, list.Next, "No reviews are pending on "+args[0]+".")
		})
	}
	return cmd
}

func formatSubmission(s laurel.Submission) string {
	numbers := []string{s.Score.String()}
	for _, name := range slices.Sorted(maps.Keys(s.Values)) {
		numbers = append(numbers, name+"="+s.Values[name].String())
	}
	return strings.TrimSpace(strings.Join(numbers, " "))
}

func (a *app) newReviewApproveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "approve BOARD ID",
		Short:   "Apply a held submit with its original time, or accept a flagged one",
		Example: "  laurel review approve points ID",
	}
	return a.withReviewDecision(cmd, func(board *client.Board, id string) (laurel.Review, string, error) {
		review, err := board.Approve(cmd.Context(), id)
		return review, "Approved", err
	})
}

func (a *app) newReviewRejectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "reject BOARD ID",
		Short:   "Discard a held submit, or undo a flagged one",
		Long:    "Discard a held submit, or undo a flagged one. One that can no longer be undone is rejected only with --ban.",
		Example: "  laurel review reject points ID --ban",
	}
	ban := cmd.Flags().Bool("ban", false, "also ban the member, and reject their other reviews")
	return a.withReviewDecision(cmd, func(board *client.Board, id string) (laurel.Review, string, error) {
		reject, message := board.Reject, "Rejected"
		if *ban {
			reject, message = board.RejectAndBan, "Rejected, with a ban,"
		}
		review, err := reject(cmd.Context(), id)
		return review, message, err
	})
}

// withReviewDecision sets cmd's RunE to decide the review whose board and id are the arguments. decide returns the
// review and the verb for the confirmation message.
func (a *app) withReviewDecision(cmd *cobra.Command, decide func(board *client.Board, id string) (review laurel.Review, message string, err error)) *cobra.Command {
	format := flags.AddFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.connector.WithBoard(cmd.Context(), args[0], func(board *client.Board, _ laurel.Spec) error {
			review, message, err := decide(board, args[1])
			if err != nil {
				return err
			}
			a.printer.Messagef("%s %s from %q.", message, formatSubmission(review.Submit), review.Member)
			return a.printer.PrintResult(*format, review, table.New())
		})
	}
	return cmd
}
