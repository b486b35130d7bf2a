package jsonschema

func (c *checker) checkArray(r *rule, at int32) bool {
	n, contained := 0, 0
	for item := range c.items(at) {
		itemRule := r.items
		if n < len(r.prefix) {
			itemRule = r.prefix[n]
		}
		if !c.spend(at, itemCost) || !c.check(itemRule, item) {
			return false
		}
		if r.contains != nil && c.check(r.contains, item) {
			contained++
		}
		n++
	}
	return c.checkCount(r, at, n, r.size, "minItems", "maxItems") &&
		(r.contains == nil || c.checkCount(r, at, contained, r.containsCount, "contains", "maxContains")) &&
		(!r.uniqueItems || c.allDiffer(at, n) || c.fail(r, at, "uniqueItems"))
}
