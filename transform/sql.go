package transform

import (
	"errors"

	"github.com/migrate/migrate/transform/sql/flink"
)

// FlinkOptions hold the Brokers and the Registry that the tables name, Kafka's Protocol and Compression,
// whether the topic is Compacted, and whether the job is Bounded by the source's present end.
type FlinkOptions = flink.Options

// FlinkSQL returns the plan as a Flink SQL script. If parts of the plan have no
// form in it, there is no script, and the findings name them. The error is for a plan that is not ready.
func (p *Plan) FlinkSQL(options FlinkOptions) (string, []Finding, error) {
	if !p.Ready() {
		return "", nil, errors.New(p.File + " is not ready")
	}
	script, findings := flink.Export(p.checked, options)
	return script, findings, nil
}
