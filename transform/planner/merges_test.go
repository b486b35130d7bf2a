package planner

import "testing"

func TestADropThatAFedFieldCouldTakeIsAsked(t *testing.T) {
	const seal = `{"type": "array", "items": {"type": "string"}}`
	check(t, []example{
		{
			"the source only requires the new name",
			pair(object(`"seal": `+seal, `"required": ["seals"]`), object(`"seals": `+seal, `"required": ["seals"]`)),
			"cast seals; drop seal ??",
		},
		{
			"two alternatives become one",
			pair(message("oneof to { string locker = 1; string addr = 2; }"), message("oneof to { string address = 2; }")),
			"rename addr address ?; drop locker ??",
		},
		{
			"an alternative of another type is gone",
			pair(message("oneof to { int32 locker = 1; string addr = 2; }"), message("oneof to { string address = 2; }")),
			"rename addr address ?; drop locker",
		},
		{
			"the other alternative keeps its name",
			pair(message("oneof to { string locker = 1; string addr = 2; }"), message("oneof to { string addr = 2; }")),
			"drop locker",
		},
	})
}
