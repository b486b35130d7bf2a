package cast

import "github.com/migrate/migrate/transform/model"

type kinds struct{ from, to model.Kind }

// table holds every cast. It is filled in init because finders look their legs up in it.
var table = map[kinds]finder{}

func init() {
	type of = []model.Kind
	var (
		boolean, integer, float = of{model.Bool}, of{model.Int}, of{model.Float}
		decimal, text, bytes    = of{model.Decimal}, of{model.String}, of{model.Bytes}
		uuid, enum, json        = of{model.UUID}, of{model.Enum}, of{model.Any}
		date, timestamp         = of{model.Date}, of{model.Timestamp}
		fractions               = of{model.Float, model.Decimal}
		numbers                 = of{model.Int, model.Float, model.Decimal}
		times                   = of{model.Date, model.Time, model.Timestamp, model.Duration}
		others                  = of{model.Bool, model.String, model.Bytes, model.UUID, model.Enum}
	)
	for _, row := range []struct {
		from, to of
		find     finder
	}{
		{boolean, boolean, identity},
		{boolean, numbers, boolToNumber},
		{numbers, boolean, numberToBool},

		{integer, integer, intToInt},
		{integer, float, intToFloat},
		{integer, decimal, intToDecimal},
		{float, integer, floatToInt},
		{float, float, floatToFloat},
		{float, decimal, floatToDecimal},
		{decimal, integer, decimalToInt},
		{decimal, float, decimalToFloat},
		{decimal, decimal, decimalToDecimal},

		{text, text, identity},
		{text, boolean, textToBool},
		{text, numbers, textToNumber},
		{text, bytes, textToBytes},
		{text, uuid, textToUUID},
		{text, enum, textToEnum},
		{text, times, textToTime},
		{boolean, text, canonicalText},
		{numbers, text, numberToText},
		{bytes, text, bytesToText},
		{uuid, text, unchanged},
		{enum, text, enumToText},
		{times, text, timeToText},

		{bytes, bytes, bytesToBytes},
		{bytes, uuid, bytesToUUID},
		{uuid, bytes, uuidToBytes},
		{uuid, uuid, uuidToUUID},

		{enum, enum, enumToEnum},
		{of{model.Bool, model.Int}, enum, codeToEnum},

		{integer, times, intToTime},
		{times, integer, timeToInt},
		{fractions, times, fractionToTime},
		{times, fractions, timeToFraction},
		{date, date, changeUnit},
		{date, timestamp, rezone},
		{timestamp, date, rezone},
		{timestamp, timestamp, timestampToTimestamp},
		{of{model.Time}, of{model.Time}, changeUnit},
		{of{model.Duration}, of{model.Duration}, changeUnit},

		{json, json, identity},
		{json, numbers, fromJSON},
		{json, times, fromJSON},
		{json, others, fromJSON},
		{numbers, json, toJSON},
		{times, json, toJSON},
		{others, json, toJSON},
	} {
		for _, from := range row.from {
			for _, to := range row.to {
				table[kinds{from, to}] = row.find
			}
		}
	}
}
