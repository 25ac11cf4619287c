package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/laurel/laurel/client"
	"github.com/laurel/laurel/cmd/laurel/internal/flags"
)

func (a *app) newEraseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "erase MEMBER",
		Short: "Permanently erase a member everywhere",
		Long: `Remove a member from every board, archive, backup and queue, with their profile and any ban. No restore or rebuild
recreates them; only a new submit does. On a terminal, it asks for confirmation.`,
		Example: "  laurel erase ada --yes",
	}
	skipConfirmation := flags.AddYes(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, member := cmd.Context(), args[0]
		if !*skipConfirmation && !a.confirmOnTerminal(ctx, fmt.Sprintf("Permanently erase %q from every board?", member)) {
			return errors.New("nothing was erased")
		}
		err := a.connector.WithClient(ctx, func(c *client.Client) error { return c.Erase(ctx, member) })
		if err == nil {
			a.printer.Messagef("Erased %q.", member)
		}
		return err
	}
	return cmd
}
