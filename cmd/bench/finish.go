package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"
)

// finishLayout is a kind of job that the comparison treats in its own way.
type finishLayout struct {
	name             string
	targetPartitions int
	compacted        bool
}

// finishTimes are those of one `cutover --finish --wait`.
type finishTimes struct {
	// bulk lasts until it says to stop the producers, and pause from when they have stopped until it exits.
	bulk, pause time.Duration
	peakMiB     float64
}

func finishSuite(ctx context.Context, r *rig) error {
	var rows [][]string
	for _, layout := range []finishLayout{
		{name: "partitions kept", targetPartitions: partitions},
		{name: "placed by key", targetPartitions: partitions + 2},
		{name: "compacted", targetPartitions: partitions, compacted: true},
	} {
		times, err := r.finishOnce(ctx, layout, r.records*2)
		if err != nil {
			return fmt.Errorf("%s: %w", layout.name, err)
		}
		rows = append(rows, []string{
			layout.name, fmt.Sprintf("%.1f", times.bulk.Seconds()), fmt.Sprintf("%.1f", times.pause.Seconds()), fmt.Sprintf("%.0f", times.peakMiB),
		})
	}
	printTable(fmt.Sprintf("The finish of %d orders, while a producer adds %d a second, one run each", r.records*2, latencyRate),
		[]string{"", "seconds until it says to stop", "seconds of the producer's pause", "peak MiB"}, rows)
	return nil
}

func (r *rig) finishOnce(ctx context.Context, layout finishLayout, records int) (times finishTimes, err error) {
	s, err := r.fill(ctx, orders(0), records, partitions)
	if err != nil {
		return times, err
	}
	defer r.deleteTopic(ctx, s.topic)
	target, err := r.newTopic(ctx, layout.targetPartitions)
	if err != nil {
		return times, err
	}
	defer r.deleteTopic(ctx, target)
	plan, err := r.prepareLayout(ctx, layout, s, target)
	if err != nil {
		return times, err
	}
	if _, err := r.migrate(ctx, r.broker, "run", plan, "--until-caught-up"); err != nil {
		return times, err
	}

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { // the finish ends it
		_, err := r.migrate(ctx, r.broker, "run", plan)
		return err
	})
	group.Go(func() (err error) {
		times, err = r.finishBesideProducer(ctx, s, plan)
		return err
	})
	err = group.Wait()
	return times, err
}

// prepareLayout returns the plan's path.
func (r *rig) prepareLayout(ctx context.Context, layout finishLayout, s *source, target string) (string, error) {
	if layout.compacted {
		altered, err := r.admin.AlterTopicConfigs(ctx, []kadm.AlterConfig{{Name: "cleanup.policy", Value: new("compact")}}, s.topic, target)
		if err != nil {
			return "", err
		}
		for _, topic := range altered {
			if topic.Err != nil {
				return "", topic.Err
			}
		}
	}
	plan, err := s.writePlan(r.dir, s.topic, target)
	if err != nil || layout.targetPartitions == s.partitions {
		return plan, err
	}
	text, err := os.ReadFile(plan)
	if err != nil {
		return "", err
	}
	text = bytes.Replace(text, []byte("target:\n"), fmt.Appendf(nil, "target:\n  partitions: %d\n", layout.targetPartitions), 1)
	return plan, os.WriteFile(plan, text, 0o600)
}

// finishBesideProducer stops its producer when the command says so, and requires that the comparison has matched every record.
func (r *rig) finishBesideProducer(ctx context.Context, s *source, plan string) (times finishTimes, err error) {
	var stdout, logged bytes.Buffer
	cmd := exec.CommandContext(ctx, r.binary, "cutover", plan, "--finish", "--wait", "--execute", "--format", "json",
		"--brokers", r.broker, "--registry", r.registryURL())
	cmd.Stdout = &stdout
	stderr, err := cmd.StderrPipe()
	if err != nil {
		return times, err
	}
	producing, stop := context.WithCancel(ctx)
	defer stop()
	written := make(chan int, 1)
	go func() { written <- r.produceUntilStopped(producing, s) }()

	began := time.Now()
	if err := cmd.Start(); err != nil {
		return times, err
	}
	var stoppedAt time.Time
	records := s.records
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		fmt.Fprintln(&logged, lines.Text())
		if strings.Contains(lines.Text(), "stop the producers now") {
			times.bulk = time.Since(began)
			times.peakMiB = peakMiB(cmd.Process.Pid)
			// An operator takes a moment, so there is a tail.
			time.Sleep(5 * time.Second)
			stop()
			records += <-written
			stoppedAt = time.Now()
		}
	}
	if err := cmd.Wait(); err != nil {
		return times, fmt.Errorf("%s: %w\n%s%s", cmd, err, &logged, &stdout)
	}
	times.pause = time.Since(stoppedAt)

	var report struct {
		Changed      bool
		Verification struct{ Matched int }
	}
	if err := json.Unmarshal(stdout.Bytes(), &report); err != nil {
		return times, err
	}
	if stoppedAt.IsZero() || !report.Changed || report.Verification.Matched != records {
		return times, fmt.Errorf("want a finish after a stop, with %d records matched:\n%s%s", records, &logged, &stdout)
	}
	log.Printf("finish: %.1f s until the stop, a pause of %.1f s", times.bulk.Seconds(), times.pause.Seconds())
	return times, nil
}

// produceUntilStopped returns the number of records. One that is lost shows in the count of matches.
func (r *rig) produceUntilStopped(ctx context.Context, s *source) (records int) {
	encode := s.encoder(s.schemaID)
	for began := time.Now(); ctx.Err() == nil; records++ {
		time.Sleep(time.Until(began.Add(time.Duration(records) * time.Second / latencyRate)))
		n := s.records + records
		r.client.Produce(context.WithoutCancel(ctx), s.record(n, encode(n)), func(*kgo.Record, error) {})
	}
	return records
}
