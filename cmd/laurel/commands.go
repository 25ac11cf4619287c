package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/laurel/laurel/cmd/laurel/internal/settings"
)

// commandGroup is a section of the help text. Each command is a plain cobra.Command with a RunE, to which
// installCommandHooks adds the shared behavior.
type commandGroup struct {
	title    string
	commands []*cobra.Command
}

func (a *app) newCommandGroups() []commandGroup {
	return []commandGroup{
		{"Start:", []*cobra.Command{a.newDemoCommand(), a.withSourceFeatures(a.newServeCommand()), a.newBoardCommand()}},
		{"Write:", []*cobra.Command{a.newSubmitCommand(), a.newRemoveCommand(), a.newImportCommand()}},
		{"Read:", []*cobra.Command{
			a.newTopCommand(), a.newRankCommand(), a.newWatchCommand(), a.newLeagueCommand(), a.newHistoryCommand(), a.newStatsCommand(),
			a.newRankingsCommand(), a.newExportCommand(),
		}},
		{"Periods and your own systems:", []*cobra.Command{
			a.newCloseCommand(), a.newWebhookCommand(), a.newFlushCommand(), a.newRebuildCommand(), a.newVerifyCommand(), a.newRefreshCommand(),
		}},
		{"Access and moderation:", []*cobra.Command{
			a.newKeyCommand(), a.newTokenCommand(), a.newReviewCommand(), a.newBanCommand(), a.newEraseCommand(), a.newAuditCommand(),
		}},
		{"Operate:", []*cobra.Command{
			a.newCopyCommand(), a.newBackupCommand(), a.newRestoreCommand(), a.newDoctorCommand(), a.newBenchCommand(), a.newVersionCommand(),
		}},
	}
}

func init() {
	cobra.EnableCommandSorting = false
	cobra.AddTemplateFunc("hideBoolValues", hideBoolValues)
}

// hideBoolValues blanks the suffix that pflag adds to each boolean flag in usages, and keeps the columns aligned.
func hideBoolValues(usages string) string {
	const suffix = "[=true|false]"
	return strings.ReplaceAll(usages, suffix, strings.Repeat(" ", len(suffix)))
}

func (a *app) newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "laurel",
		Short: "Exact, durable leaderboards",
		Long: `Laurel keeps exact, durable leaderboards, in an embedded store or in Redis.

Every flag can also be set in the environment (--store as LAUREL_STORE) or in the file that --config specifies.`,
		Example: `  laurel demo
  laurel board create points --op add --period month
  laurel submit points ada 120
  laurel top points`,
		Version:                    getVersion(),
		SilenceErrors:              true,
		SilenceUsage:               true,
		SuggestionsMinimumDistance: 2,
	}
	root.SetVersionTemplate("laurel {{.Version}}\n")
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), ".FlagUsages", ".FlagUsages | hideBoolValues"))
	root.SetIn(a.stdin)
	root.SetOut(a.printer.Stdout)
	root.SetErr(a.printer.Stderr)
	root.PersistentFlags().String(settings.FileFlag, "", "YAML `file` with values for flags")
	a.connector.Store.Register(root.PersistentFlags())
	a.connector.Limits.RegisterCaps(root.PersistentFlags(), true)
	root.SetFlagErrorFunc(explainFlagError)
	for _, group := range a.newCommandGroups() {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, cmd := range group.commands {
			cmd.GroupID = group.title
			root.AddCommand(cmd)
		}
	}
	root.InitDefaultCompletionCmd()
	a.installCommandHooks(root)
	validateHelpTopics(root)
	return root
}
