package dryrun

import "github.com/migrate/migrate/transform/finding"

// Report is what a plan made of a sample.
type Report struct {
	// Sampled is how many records were read. Total is how many the source holds: exactly if
	// Complete, and else at most, since it counts offsets.
	Sampled  int64 `json:"sampled"`
	Total    int64 `json:"total"`
	Complete bool  `json:"complete"`

	// Each record that was read counts as one of these four. Tombstones are those that would be written.
	Migrated   int64 `json:"migrated"`
	Tombstones int64 `json:"tombstones"`
	Filtered   int64 `json:"filtered"`
	Failed     int64 `json:"failed"`
	// TooLarge counts those of Failed that the target's size limit would reject.
	TooLarge int64 `json:"too_large"`
	// WouldStop says that a job would stop at one of the failures, and not just write dead letters.
	WouldStop bool `json:"would_stop"`

	Schemas []SchemaCount `json:"schemas"`
	// Failures lists the most frequent first. After 100 kinds, further ones count only in Failed.
	Failures []Failure `json:"failures"`
	// Records is empty if values are hidden.
	Records []Record `json:"records"`

	// Partitioner is set if the sample contradicts the plan's.
	Partitioner *finding.Finding `json:"-"`
}

// SchemaCount is how many of the sample's values have one writer schema.
type SchemaCount struct {
	ID string `json:"id"` // the registry's number or GUID; empty for values with no schema id
	// File is the schema as the plan's `from` names it; empty if the plan does not list it.
	File    string `json:"file,omitempty"`
	Records int64  `json:"records"`
	// Holds says what values with no schema id are, such as "plain JSON".
	Holds string `json:"-"`
}

// Failure stands for all the records that fail in one field for one reason.
type Failure struct {
	Field  string   `json:"field,omitempty"` // "$" for the whole value; empty if the fault is in no one part
	Reason string   `json:"reason"`
	Remedy string   `json:"remedy,omitempty"`
	Count  int64    `json:"count"`
	First  Position `json:"first"`
	// Value is the offending one in the first record. Reason reads on from it.
	Value string `json:"value,omitempty"`
}

// Record is one record before and after, as text: JSON, where it has a schema.
type Record struct {
	Position
	Before string `json:"before"`
	After  string `json:"after"`
	// The keys are set if the plan changes them.
	KeyBefore string `json:"key_before,omitempty"`
	KeyAfter  string `json:"key_after,omitempty"`
}
