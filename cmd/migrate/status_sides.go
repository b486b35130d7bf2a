package main

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/migrate/migrate/pipeline/status"
)

func printPartner(w io.Writer, r *status.Report) {
	partner := r.Partner
	doing := string(partner.State)
	if partner.State == status.Running {
		doing = "running on " + counted(len(partner.Workers), "worker")
	}
	fmt.Fprintf(w, "\nJob %s copies the other way: %s\n", partner.Job, doing)
}

func printSides(w io.Writer, r *status.Report, now time.Time) {
	sides := r.Sides
	rows := [][]string{{"topic", "producers", "groups"}}
	oldName, newName := sides.Names()
	names := []string{oldName, newName}
	for i, topic := range []status.Topic{sides.Old, sides.New} {
		first := []string{names[i], producersOf(topic, now)}
		if len(topic.Groups) == 0 {
			rows = append(rows, append(first, "-"))
		}
		for _, g := range topic.Groups {
			members := "stopped"
			if g.Members > 0 {
				members = counted(g.Members, "member")
			}
			rows = append(rows, append(first, fmt.Sprintf("%s (%s)", printable(g.Group), members)))
			first = []string{"", ""}
		}
	}
	fmt.Fprintf(w, "\n%s\n\n", strings.Join(indented(aligned(rows)), "\n"))
	if sides.CanRetire {
		fmt.Fprintf(w, "%s can be retired, unless a consumer keeps its offsets outside Kafka.\n", oldName)
		if r.Partner != nil {
			fmt.Fprintln(w, "Stop the reverse job first; with it goes the way back.")
		}
		return
	}
	fmt.Fprintf(w, "%s cannot be retired yet:\n", oldName)
	for _, blocker := range sides.Blockers {
		fmt.Fprintf(w, "  %s\n    %s\n", blocker.Message, blocker.Remedy)
	}
}

func producersOf(topic status.Topic, now time.Time) string {
	switch {
	case topic.Uncopied != nil:
		return "new records"
	case topic.LastRecordAt == nil:
		return "none seen"
	}
	return fmt.Sprintf("last seen %s ago", max(now.Sub(*topic.LastRecordAt), 0).Round(time.Second))
}
