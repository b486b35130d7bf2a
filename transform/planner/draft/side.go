package draft

import (
	"fmt"
	"slices"
	"strings"

	"github.com/migrate/migrate/transform/finding"
	"github.com/migrate/migrate/transform/format/schema"
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/plan/planfile"
	"github.com/migrate/migrate/transform/planner"
)

// Schemas are what to take into a plan. A side with no target is copied as bytes.
type Schemas struct {
	Value, Key Side
	// Accept confirms the new guesses that are complete.
	Accept bool
	// Compact makes the target of a new plan a compacted topic.
	Compact bool
}

// Side is what is known of a topic's keys or of its values.
type Side struct {
	From []*schema.Schema // oldest first
	To   []*schema.Schema // one for each record type
	// Framing is that of the records that From describes. Connect's schemas and the plain types imply their own.
	Framing planfile.Framing
	// ApicurioID is as in an entry.
	ApicurioID string
	// FromGiven and FramingGiven say that the user has named those, so that a sample does not decide them.
	FromGiven, FramingGiven bool
	// Types is From by record type. It is set for Input.Derive.
	Types [][]*schema.Schema
	// Said holds what is settled already about the way to a schema in To.
	Said map[*schema.Schema]Said
	// Samples may be empty. One with no Schema neither names nor holds its own.
	Samples []Sample
	Found   Found
}

// Said is the start of an entry. The planner proposes what its steps leave open.
type Said struct {
	Steps []*planfile.Step
	// Doubts need a review. Unless they are Grave, --accept confirms them.
	Doubts, Grave []string
	Warnings      finding.List
	Units         map[string]model.Unit // as the planner takes them
}

func (s *Said) doubts(accept bool) []string {
	var doubts []string
	for _, why := range s.Grave {
		doubts = append(doubts, unsure(why))
	}
	if !accept {
		doubts = append(doubts, planner.Review(nil, s.Doubts).Value)
	}
	return doubts
}

// Found is what a sample shows of keys or of values.
type Found struct {
	// Holds says what they look like, such as "plain JSON". It is empty if there were none.
	Holds string
	// Others names the records that look different, if the topic is mixed.
	Others, OthersRemedy string
	// Unsure names both readings, where two fit.
	Unsure string
	// LooksFramed says that some pass for framed records, though they may be numbers.
	LooksFramed bool
	// InferredFrom is the number of records that the source's schema was inferred from, if it was.
	InferredFrom int64
	// Unreadable says why the records cannot be read. They can still be copied.
	Unreadable error
}

// framingOf is what an entry for a source version says.
func (s *Side) framingOf(v version) planfile.Framing {
	switch {
	case v.IsConnect():
		return planfile.ConnectFraming
	case v.IsPlain():
		return planfile.RegistryFraming // which a plan leaves out
	}
	return s.Framing
}

// readable returns the side with only the samples that can be read. Any source version may fit an unframed one.
func (s Side) readable() Side {
	all := s.Samples
	s.Samples = nil
	for _, sample := range all {
		if sample.Schema != nil {
			s.Samples = append(s.Samples, sample)
			continue
		}
		for _, from := range s.From {
			if s.Framing == planfile.NoFraming || from.IsPlain() {
				s.Samples = append(s.Samples, Unframed(from, sample.Body))
			}
		}
	}
	return s
}

func (s *Side) isPlain() bool { return slices.ContainsFunc(s.From, (*schema.Schema).IsPlain) }

// doubts are those about how an entry reads its source. Two readings are never settled by Accept.
func (f *Found) doubts(file string, accept bool) []string {
	var doubts []string
	if f.Unsure != "" {
		doubts = append(doubts, unsure(f.Unsure))
	}
	if f.InferredFrom > 0 && !accept {
		records := fmt.Sprintf("%d sampled records", f.InferredFrom)
		if f.InferredFrom == 1 {
			records = "one sampled record"
		}
		doubts = append(doubts, guess(fmt.Sprintf("%s is inferred from %s, and a record with another member or type will be an error; add what the sample lacks", file, records)))
	}
	return doubts
}

func guess(why string) string { return planner.Review(nil, []string{why}).Value }

// unsure words a doubt that only a person may settle.
func unsure(why string) string { return planfile.Unsure.Mark() + guess(why) }

// joinDoubts makes one review line of several, each of which ends by saying how to settle it.
func joinDoubts(doubts ...string) planfile.Text {
	doubts = slices.DeleteFunc(doubts, func(doubt string) bool { return doubt == "" })
	// The opening of a line tells its kind, so the gravest comes first.
	gravity := []planfile.ReviewKind{planfile.ToDo, planfile.Unsure, planfile.Guess}
	rank := func(doubt string) int {
		return slices.Index(gravity, planfile.KindOfReview(planfile.Text{Value: doubt}))
	}
	slices.SortStableFunc(doubts, func(a, b string) int { return rank(a) - rank(b) })
	for i := range len(doubts) - 1 {
		doubts[i] = strings.TrimSuffix(doubts[i], guess(""))
		doubts[i+1] = strings.TrimPrefix(doubts[i+1], planfile.Unsure.Mark())
	}
	return planfile.Text{Value: strings.Join(doubts, "; ")}
}
