package main

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/client"
	"github.com/laurel/laurel/cmd/laurel/internal/flags"
	"github.com/laurel/laurel/cmd/laurel/internal/output"
	"github.com/laurel/laurel/cmd/laurel/internal/table"
)

func (a *app) newWebhookCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "webhook",
		Short: "Post events to your own server, and retry failed deliveries",
		Example: `  laurel webhook add https://game.example/rewards --event period.closed
  laurel webhook list`,
	}
	cmd.AddCommand(a.newWebhookAddCommand(), a.newWebhookListCommand(), a.newWebhookDeleteCommand(), a.newWebhookFailedCommand(), a.newWebhookRetryCommand())
	return cmd
}

func (a *app) newWebhookAddCommand() *cobra.Command {
	var spec laurel.WebhookSpec
	cmd := &cobra.Command{
		Use:     "add URL",
		Short:   "Register a webhook, and print its secret once",
		Example: "  laurel webhook add https://game.example/rewards --event period.closed --board weekly",
	}
	events := cmd.Flags().StringSlice("event", nil, "a `type` to post: period.closed, period.revised or submit.held; repeatable (default all)")
	flags.RegisterCompletions(cmd, "event", string(laurel.PeriodClosed), string(laurel.PeriodRevised), string(laurel.SubmitHeld))
	cmd.Flags().StringSliceVar(&spec.Boards, "board", nil, "a `board` whose events to post; repeatable (default all)")
	format := flags.AddFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		spec.URL = args[0]
		for _, event := range *events {
			spec.Events = append(spec.Events, laurel.EventType(event))
		}
		webhook, err := a.connector.CreateResource(cmd.Context(), func(c *client.Client) (laurel.Webhook, error) { return c.AddWebhook(cmd.Context(), spec) })
		if err != nil {
			return err
		}
		a.printer.Messagef("Created the webhook %s for %s; laurel serve posts to it. Save its secret now: it cannot be shown again.", webhook.ID, output.FormatBoardList(webhook.Boards))
		return a.printer.PrintSecret(*format, webhook, webhook.Secret)
	}
	return cmd
}

func (a *app) newWebhookListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the webhooks", Example: "  laurel webhook list"}
	format := flags.AddFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return a.connector.WithClient(cmd.Context(), func(c *client.Client) error {
			webhooks, err := c.Webhooks(cmd.Context())
			if err != nil {
				return err
			}
			rows := table.New(table.Column{Title: "ID"}, table.Column{Title: "URL"}, table.Column{Title: "EVENTS"},
				table.Column{Title: "BOARDS"}, table.Column{Title: "PENDING", AlignRight: true}, table.Column{Title: "FAILED", AlignRight: true},
				table.Column{Title: "STATE", Optional: true})
			for _, w := range webhooks {
				var events []string
				for _, event := range w.Events {
					events = append(events, string(event))
				}
				rows.AddRow(w.ID, w.URL, cmp.Or(strings.Join(events, ","), "all events"), output.FormatBoardList(w.Boards), strconv.Itoa(w.Pending), strconv.Itoa(w.Failed), formatWebhookState(w))
			}
			if len(webhooks) == 0 {
				a.printer.Messagef("There are no webhooks yet. Add one with: laurel webhook add URL")
			}
			return a.printer.PrintResult(*format, map[string]any{"webhooks": webhooks}, rows)
		})
	}
	return cmd
}

// formatWebhookState returns why no events are being sent to webhook, or "" if they are.
func formatWebhookState(webhook laurel.Webhook) string {
	switch {
	case webhook.Disabled:
		return "disabled by HTTP 410; resume with laurel webhook retry"
	case !webhook.PausedUntil.IsZero():
		return "paused until " + webhook.PausedUntil.Format(output.TimeLayout)
	}
	return ""
}

func (a *app) newWebhookDeleteCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "delete ID",
		Short:   "Delete a webhook, with its undelivered events",
		Example: "  laurel webhook delete wh_m4x7qk2vd3hz6tra",
		RunE: func(cmd *cobra.Command, args []string) error {
			err := a.connector.WithClient(cmd.Context(), func(c *client.Client) error { return c.DeleteWebhook(cmd.Context(), args[0]) })
			if err == nil {
				a.printer.Messagef("Deleted %s.", args[0])
			}
			return err
		},
	}
}

func (a *app) newWebhookFailedCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "failed ID",
		Short:   "List the events whose delivery failed permanently; the ID \"hook\" selects the Go hook",
		Example: "  laurel webhook failed wh_m4x7qk2vd3hz6tra",
	}
	page, format := flags.AddPagination(cmd), flags.AddFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.connector.WithClient(cmd.Context(), func(c *client.Client) error {
			list, err := c.FailedDeliveries(cmd.Context(), args[0], page.Limit, page.Cursor)
			if err != nil {
				return err
			}
			rows := table.New(table.Column{Title: "EVENT"}, table.Column{Title: "TYPE"}, table.Column{Title: "BOARD"},
				table.Column{Title: "PERIOD", Optional: true}, table.Column{Title: "LAST TRIED"}, table.Column{Title: "ERROR"})
			for _, d := range list.Deliveries {
				rows.AddRow(d.Event.ID, string(d.Event.Type), d.Event.Data.Board, d.Event.Data.Period, d.TriedAt.Format(output.TimeLayout), d.Error)
			}
			return a.printer.PrintList(*format, list, rows, list.Next, "No delivery to "+args[0]+" has failed permanently.")
		})
	}
	return cmd
}

func (a *app) newWebhookRetryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "retry ID [EVENT]",
		Short: "Retry all failed events, or one, and resume a disabled or paused webhook",
		Example: `  laurel webhook retry wh_m4x7qk2vd3hz6tra
  laurel webhook retry wh_m4x7qk2vd3hz6tra evt_z5n2c7wq4kf3yb6d`,
	}
	format := flags.AddFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.connector.WithClient(cmd.Context(), func(c *client.Client) error {
			retriedCount, err := c.RetryFailed(cmd.Context(), args[0], strings.Join(args[1:], ""))
			if err != nil {
				return err
			}
			a.printer.Messagef("Queued %s again. Delivery to %s is active.", output.FormatCount(retriedCount, "event", "events"), args[0])
			return a.printer.PrintResult(*format, map[string]int{"retried": retriedCount}, table.New())
		})
	}
	return cmd
}
