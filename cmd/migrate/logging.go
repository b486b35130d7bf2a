package main

import (
	"io"
	"log/slog"

	"github.com/spf13/pflag"
)

type logFlags struct {
	format, level *choice
	// hideValues takes effect through [connect.Config.Value].
	hideValues bool
}

var logLevels = map[string]slog.Level{"debug": slog.LevelDebug, "info": slog.LevelInfo, "warn": slog.LevelWarn, "error": slog.LevelError}

func (f *logFlags) register(flags *pflag.FlagSet) {
	f.format = newChoice("text", "text", "json")
	f.level = newChoice("info", "debug", "info", "warn", "error")
	flags.Var(f.format, "log-format", "how to write logs to stderr")
	flags.Var(f.level, "log-level", "the least that is logged")
	flags.BoolVar(&f.hideValues, "hide-values", false, "keep the contents of records out of all output")
}

func (f *logFlags) json() bool { return f.format.value == "json" }

func (f *logFlags) logger(to io.Writer) *slog.Logger {
	options := &slog.HandlerOptions{Level: logLevels[f.level.value]}
	if f.json() {
		return slog.New(slog.NewJSONHandler(to, options))
	}
	return slog.New(slog.NewTextHandler(to, options))
}
