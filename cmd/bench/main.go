// Command bench measures migrate on real Apache Kafka, and prints Markdown tables.
// It runs on Linux, from a checkout, and needs a JDK 17 or later and Maven.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// timeLimit ends a benchmark that hangs.
const timeLimit = 2 * time.Hour

type settings struct {
	records, runs int
	peerRuns      int
	batchBytes    int
	contenders    []string // keys of entrants
	otherBinary   string
	chart         string
}

func main() {
	log.SetFlags(log.Ltime)
	if err := run(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(args []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	if len(args) > 0 && args[0] == plainCopyCommand {
		return plainCopy(ctx, args[1:])
	}
	s, chosen, err := parseArgs(args)
	if err != nil {
		return err
	}
	r, err := startRig(ctx, s)
	defer r.close()
	if err != nil {
		return err
	}
	fmt.Printf("%d cores, %s/%s, %s. Medians of %d runs (%d of a Java peer), with the least and the greatest.\n",
		runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, runtime.Version(), s.runs, s.peerRuns)
	for _, suite := range chosen {
		if err := suite.run(ctx, r); err != nil {
			return fmt.Errorf("%s: %w", suite.name, err)
		}
	}
	return nil
}

func parseArgs(args []string) (s settings, chosen []suite, err error) {
	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	flags.IntVar(&s.records, "records", 5_000_000, "orders in the race, which also runs a fifth of them; the other suites scale with it")
	flags.IntVar(&s.runs, "runs", 3, "runs of each contender but the Java peers")
	flags.IntVar(&s.peerRuns, "peer-runs", 1, "runs of each Java peer")
	flags.IntVar(&s.batchBytes, "batch", 16<<10, "`bytes` in a batch of the source before compression, in the suites race, protobuf, hot and zstd")
	contenders := flags.String("contenders", "plain,migrate,expression,streams,flink", "who takes part in the race, of "+entrantKeys())
	flags.StringVar(&s.otherBinary, "binary", "", "in the suites hot and zstd, also run this `file`, another build of migrate")
	flags.StringVar(&s.chart, "chart", "", "write the race's chart to this SVG `file`")
	flags.Usage = func() {
		fmt.Fprint(os.Stderr, "Usage: go run ./cmd/bench [flags] [suite]...\n\nSuites (the default is the first):\n")
		for _, suite := range suites {
			fmt.Fprintf(os.Stderr, "  %-8s %s\n", suite.name, suite.about)
		}
		fmt.Fprint(os.Stderr, "\nFlags:\n")
		flags.PrintDefaults()
	}
	if err := flags.Parse(args); err != nil {
		return s, nil, err
	}
	s.contenders = strings.Split(*contenders, ",")
	if err := s.validate(); err != nil {
		return s, nil, err
	}
	if flags.NArg() == 0 {
		return s, suites[:1], nil
	}
	for _, name := range flags.Args() {
		i := slices.IndexFunc(suites, func(s suite) bool { return s.name == name })
		if i < 0 {
			return s, nil, fmt.Errorf("there is no suite %q; -help lists them, and flags come before them", name)
		}
		chosen = append(chosen, suites[i])
	}
	return s, chosen, nil
}

// validate finds a mistake in the flags now, and not after minutes of work.
func (s settings) validate() error {
	switch {
	case runtime.GOOS != "linux":
		return errors.New("the benchmark reads peak memory from /proc, so it runs on Linux only")
	case s.records < 1000 || s.runs < 1 || s.peerRuns < 1:
		return errors.New("give -records of 1000 or more, and -runs and -peer-runs of 1 or more")
	case s.batchBytes < 1024 || s.batchBytes > 1_000_000:
		return errors.New("give a -batch of 1024 to 1000000 bytes")
	}
	for _, key := range s.contenders {
		if !slices.ContainsFunc(entrants, func(e entrant) bool { return e.key == key }) {
			return fmt.Errorf("-contenders names %q; choose from %s", key, entrantKeys())
		}
	}
	if s.otherBinary != "" {
		if _, err := exec.LookPath(s.otherBinary); err != nil {
			return fmt.Errorf("-binary must name a build of migrate: %w", err)
		}
	}
	return nil
}
