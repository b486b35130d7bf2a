package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/migrate/migrate/pipeline/sandbox"
)

func (a *app) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Watch a whole migration on a built-in broker",
		Long: `Plan, run, verify and cut over a migration of sample orders, with the real commands, on a broker and a
registry that live in this process. It takes a few seconds, reaches no other cluster and leaves nothing behind.`,
		Example: `  migrate demo`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			box, err := sandbox.Start(cmd.Context(), sandbox.Options{})
			if err != nil {
				return err
			}
			defer box.Close()
			// A second app, so that no connection setting of the user's reaches the commands.
			d := demo{&app{stdout: a.stdout, stderr: a.stderr, logging: a.logging, log: slog.New(slog.DiscardHandler), config: box.Config()}}
			defer d.disconnect()
			d.config.HideValues = a.config.HideValues
			return inTempDir(func() error { return d.play(cmd.Context(), box) })
		},
	}
}

// inTempDir gives the commands a place for the plan, under the short name that the demo shows.
func inTempDir(work func() error) error {
	dir, err := os.MkdirTemp("", "migrate-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := os.Chdir(dir); err != nil {
		return err
	}
	defer os.Chdir(os.TempDir()) //nolint:errcheck // Windows cannot remove the working directory, and the process is about to end
	return work()
}

type demo struct{ *app }

func (d demo) play(ctx context.Context, box *sandbox.Sandbox) error {
	const (
		plan      = sandbox.TargetTopic + ".yaml"
		group     = "billing"
		readFirst = sandbox.Records * 2 / 5
	)
	billing := box.NewConsumer(group)
	if _, err := billing.Read(ctx, sandbox.SourceTopic, readFirst); err != nil {
		return err
	}
	fmt.Fprintf(d.stdout, "Topic %s holds %s records in three schema versions, on a broker inside this process.\nThe consumer group %s has read %s of them.\n",
		sandbox.SourceTopic, thousands(sandbox.Records), group, thousands(readFirst))

	for _, step := range []struct {
		title   string
		command *cobra.Command
		args    string
	}{
		{"Plan the change, and try it on real records", d.planCommand(),
			fmt.Sprintf("--source %s --target %s --out %s --accept", sandbox.SourceTopic, sandbox.TargetTopic, plan)},
		{"Copy each record once", d.runCommand(), plan + " --until-caught-up"},
		{"Prove the copy", d.verifyCommand(), plan},
		{"Move the consumers, and finish", d.cutoverCommand(), plan + " --group " + group + " --finish --watch 200ms --execute"},
	} {
		fmt.Fprintf(d.stdout, "\n── %s\n$ migrate %s %s\n\n", step.title, step.command.Name(), step.args)
		step.command.SilenceErrors, step.command.SilenceUsage = true, true
		step.command.SetArgs(strings.Fields(step.args))
		if err := step.command.ExecuteContext(ctx); err != nil {
			return err
		}
	}

	reads, err := billing.Read(ctx, sandbox.TargetTopic, sandbox.Records)
	if err != nil {
		return err
	}
	fmt.Fprintf(d.stdout, "\n── Go on reading\n\n%s read %s records from %s and %s from %s: all %s, with %d repeated.\n\nTo try it yourself: migrate sandbox\n",
		group, thousands(readFirst), sandbox.SourceTopic, thousands(reads-readFirst), sandbox.TargetTopic,
		thousands(sandbox.Records), reads-sandbox.Records)
	return nil
}
