package detect

import (
	"fmt"
	"slices"

	"github.com/migrate/migrate/transform/format/framing"
	"github.com/migrate/migrate/transform/format/schema"
	"github.com/migrate/migrate/transform/plan/planfile"
	"github.com/migrate/migrate/transform/planner/draft"
)

// findFraming works out how the records of schemas that the user has named are framed.
func (t *Tally) findFraming(side *draft.Side) {
	latest := side.From[len(side.From)-1]
	if side.FramingGiven || t.total == 0 || latest.IsPlain() || latest.IsConnect() {
		return
	}
	look := t.commonest()
	switch {
	case t.whole > 0 && (t.whole*2 >= t.total || len(t.Unlisted(side.From)) < len(t.framed)):
		look = framing.Registry
		if t.count(framing.Apicurio) > t.count(framing.Registry) {
			look = framing.Apicurio
		}
	case t.readsMostUnframed(side.From):
		// Avro with no framing can start with any bytes, so its looks say nothing.
		side.Framing = planfile.NoFraming
		side.Found.Holds = latest.Format.Info().Name + " with no framing"
		if look != framing.JSON {
			return
		}
	case look == framing.JSON && latest.Format.Info().SelfDelimiting, look == 0:
		side.Framing = planfile.NoFraming // the dry run says where the schema does not fit
	case !look.Has(framing.Registry | framing.Apicurio):
		side.Found.Unreadable = t.misfit(look, latest)
		return
	}
	if look == framing.Apicurio {
		side.Framing = planfile.ApicurioFraming
	}
	side.Found.Holds = look.String()
	side.Found.Others, side.Found.OthersRemedy = t.others(look)
}

func (t *Tally) readsMostUnframed(versions []*schema.Schema) bool {
	samples := t.unframed.all()
	read := 0
	for _, s := range samples {
		if slices.ContainsFunc(versions, func(v *schema.Schema) bool { return draft.Unframed(v, s.Body).IsWhole(&t.tree) }) {
			read++
		}
	}
	return read*2 > len(samples)
}

// misfit is the error for records that the named schema cannot be that of.
func (t *Tally) misfit(look framing.Looks, named *schema.Schema) error {
	if !look.Has(framing.ConnectJSON | framing.JSON | framing.Text) {
		return t.unreadable(look)
	}
	return fmt.Errorf("the %s of %s look like %s, and %s does not read them; leave out %s, and they are read as that",
		t.nouns(), t.topic, look, named.Source.Name, t.flag())
}
