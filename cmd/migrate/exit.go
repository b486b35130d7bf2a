package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/migrate/migrate/transform/finding"
)

// Scripts depend on these.
const (
	exitOK      = 0
	exitFailed  = 1 // could not do the work
	exitUsage   = 2
	exitRefused = 3 // the answer is no
)

// errAnswerIsNo ends a command that has already printed why, with exit code 3 and no further message.
var errAnswerIsNo = errors.New("the answer is no")

// usageError is a wrong command line. Whatever cobra rejects is one, too.
type usageError struct{ error }

func usageErrorf(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}

// withoutFlagValue rewords the errors in which pflag would repeat a whole argument, as it may hold a password.
func withoutFlagValue(_ *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && unknown.GetSpecifiedShortnames() != "" {
		return fmt.Errorf("unknown flag: -%.1s", unknown.GetSpecifiedShortnames())
	}
	return err
}

// exit reports how a command ended, and returns its exit code.
func (a *app) exit(ctx context.Context, cmd *cobra.Command, err error) int {
	a.stderr.setStatus("")
	if err == nil {
		return exitOK
	}
	if errors.Is(err, errAnswerIsNo) {
		return exitRefused
	}
	if _, ok := errors.AsType[usageError](err); ok {
		fmt.Fprintf(a.stderr, "migrate: %v\nSee '%s --help'.\n", err, cmd.CommandPath())
		return exitUsage
	}
	if refusal, ok := errors.AsType[*finding.Refusal](err); ok {
		a.complain(err.Error(), "exit_code", exitRefused, "problems", refusal.Problems)
		return exitRefused
	}
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	a.complain("migrate: "+err.Error(), "exit_code", exitFailed)
	return exitFailed
}

// complain prints an error for people, or logs it where stderr has to stay JSON.
func (a *app) complain(message string, attributes ...any) {
	if a.logging.json() {
		a.log.Error(message, attributes...)
		return
	}
	fmt.Fprintln(a.stderr, message)
}
