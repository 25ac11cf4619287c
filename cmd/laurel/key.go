package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/client"
	"github.com/laurel/laurel/cmd/laurel/internal/flags"
	"github.com/laurel/laurel/cmd/laurel/internal/output"
	"github.com/laurel/laurel/cmd/laurel/internal/table"
)

func (a *app) newKeyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "key",
		Short: "Create, list and revoke keys",
		Example: `  laurel key create "game server" --role write --board points
  laurel key list`,
	}
	cmd.AddCommand(a.newKeyCreateCommand(), a.newKeyListCommand(), a.newKeyRevokeCommand())
	return cmd
}

func (a *app) newKeyCreateCommand() *cobra.Command {
	spec := laurel.KeySpec{Role: laurel.RoleRead}
	cmd := &cobra.Command{
		Use:   "create [NAME]",
		Short: "Create a key, and print its secret once",
		Long: `Create a key, and print its secret once. A read key reads; a write key also submits, removes entries, and sets data
and player tokens; an admin key can do everything. All boards share the profiles, so a key with --board has no access to
them unless --profiles grants it.`,
		Example: `  laurel key create website
  laurel key create "game server" --role write --board points --board coins`,
	}
	flags.AddChoice(cmd, &spec.Role, "role", "the key's role", "read", "write", "admin")
	cmd.Flags().StringSliceVar(&spec.Boards, "board", nil, "a `board` to restrict the key to; repeatable (default all)")
	flags.AddChoice(cmd, &spec.Profiles, "profiles", "the key's access to profiles (default the role's, or none with --board)", "none", "read", "write")
	format := flags.AddFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		spec.Name = strings.Join(args, "")
		key, err := a.connector.CreateResource(cmd.Context(), func(c *client.Client) (laurel.NewKey, error) { return c.CreateKey(cmd.Context(), spec) })
		if err != nil {
			return err
		}
		a.printer.Messagef("Created the %s key %s for %s. Save it now: it cannot be shown again.", key.Role, key.ID, output.FormatBoardList(key.Boards))
		return a.printer.PrintSecret(*format, key, key.Secret)
	}
	return cmd
}

func (a *app) newKeyListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the keys", Example: "  laurel key list"}
	format := flags.AddFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return a.connector.WithClient(cmd.Context(), func(c *client.Client) error {
			keys, err := c.Keys(cmd.Context())
			if err != nil {
				return err
			}
			rows := table.New(table.Column{Title: "ID"}, table.Column{Title: "NAME", Optional: true}, table.Column{Title: "ROLE"},
				table.Column{Title: "BOARDS"}, table.Column{Title: "PROFILES"}, table.Column{Title: "MADE BY"}, table.Column{Title: "CREATED"})
			for _, key := range keys {
				rows.AddRow(key.ID, key.Name, string(key.Role), output.FormatBoardList(key.Boards), string(key.Profiles), key.MadeBy, key.Created.Format(output.TimeLayout))
			}
			if len(keys) == 0 {
				a.printer.Messagef("There are no keys yet besides the server's own. Create one with: laurel key create NAME --role write")
			}
			return a.printer.PrintResult(*format, map[string]any{"keys": keys}, rows)
		})
	}
	return cmd
}

func (a *app) newKeyRevokeCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "revoke ID",
		Short:   "Revoke a key, and the keys, tokens and webhooks that were created with it",
		Example: "  laurel key revoke k3vq7mzd2xha",
		RunE: func(cmd *cobra.Command, args []string) error {
			err := a.connector.WithClient(cmd.Context(), func(c *client.Client) error { return c.RevokeKey(cmd.Context(), args[0]) })
			if err == nil {
				a.printer.Messagef("Revoked %s. Every server rejects it within a second.", args[0])
			}
			return err
		},
	}
}
