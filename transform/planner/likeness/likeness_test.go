package likeness

import (
	"math"
	"strings"
	"testing"
)

func TestWords(t *testing.T) {
	for text, want := range map[string]string{
		"HTTPCode2": "http code 2", "userIDs": "user ids", "snake_case-name": "snake case name", "ÉtatCivil": "état civil", "__": "", "注文_ID": "注文 id",
	} {
		if got := strings.Join(Words(text), " "); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestCompareSaysWhy(t *testing.T) {
	for names, want := range map[string]string{
		"order_id OrderID":          "the same words in another style",
		"date_created created_date": "the same words in another order",
		"entries entry":             "another form of the same words",
		"qty quantity":              "an abbreviation",
		"pkt packet":                "an abbreviation",
		"dob date_of_birth":         "words run together or cut to initials",
		"addrses address":           "a close spelling",
		"vendor supplier":           "words of like meaning",
		"db_host host":              "words added or removed",
		"blue_widget green_widget":  "words in common",
		"filename name":             "a shared part of a word",
		"coupon region":             "",
		"count country":             "",
		"compliant noncompliant":    "",
	} {
		a, b, _ := strings.Cut(names, " ")
		if got := Compare(Parse(a), Parse(b)); got.Why != want {
			t.Errorf("%s: got %+v, want %q", names, got, want)
		}
	}
}

func TestContrasts(t *testing.T) {
	for _, names := range []string{"src_ip dst_ip", "line1 line2", "createdAt updatedAt", "lat lng"} {
		a, b, _ := strings.Cut(names, " ")
		if !Compare(Parse(a), Parse(b)).Opposed {
			t.Errorf("%s are not opposed", names)
		}
	}
	if r := Compare(Parse("start_time"), Parse("begin_time")); r.Opposed || r.Unrelated {
		t.Errorf("got %+v for two names of one thing", r)
	}
}

// A line beyond the 64th would have no bit, and be ignored unseen.
func TestEveryLineOfTheLexiconHasABit(t *testing.T) {
	for _, lines := range []string{synonymLines, oppositeLines, subjectLines} {
		if n := strings.Count(lines, "\n") + 1; n > 64 {
			t.Errorf("%d lines start with %.20q", n, lines)
		}
	}
}

func TestText(t *testing.T) {
	text := ParseText("The heart rate of the user, at rest.")
	if got := text.Overlap(ParseText("Resting heart rates for a user")); got != 1 {
		t.Errorf("the overlap is %v", got)
	}
	if !text.Describes(Parse("restingHeartRate")) || text.Describes(Parse("heart_size")) {
		t.Error("Describes does not go by all words of the name")
	}
}

func FuzzCompare(f *testing.F) {
	f.Add("orderID", "order_ids")
	f.Add("ǅ_ß\xff", "s_"+strings.Repeat("aB", 40))
	f.Fuzz(func(t *testing.T, a, b string) {
		x, y := Parse(a), Parse(b)
		if score := Compare(x.Join(y), y).Score; math.IsNaN(score) || score < 0 || score > 1 {
			t.Errorf("the score is %v", score)
		}
		if x.Key() != "" && Compare(x, x).Score != 1 {
			t.Errorf("%q is not like itself", a)
		}
	})
}

func TestDocumentationThatGrewIsStillAlike(t *testing.T) {
	const opening = "How far the parcel has travelled, in metres. "
	grown := ParseText(opening + "Couriers report it hourly, sorting centres once a night, and partners abroad whenever customs release the goods.")
	if overlap := ParseText(opening).Overlap(grown); overlap < 0.65 {
		t.Errorf("got %.2f", overlap)
	}
}
