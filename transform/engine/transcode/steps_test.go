package transcode_test

import (
	"testing"

	"github.com/migrate/migrate/transform/plan/plantest"
)

func TestRename(t *testing.T) {
	neighbours := []string{"big long", "raw bytes", "price " + decimal(4, 2)}
	runScenarios(t, map[string]scenario{
		"leaves its neighbours as they are": {
			change(record("R", append(neighbours, "a int")...), record("R", append(neighbours, "b int")...), "rename: a, to: b"),
			[]row{{in: `{big: 9007199254740993, raw: "/wA=", price: 0.49, a: 1}`, out: `{"big":9007199254740993,"raw":"/wA=","price":0.49,"b":1}`}},
		},
		"swaps": {
			change(record("R", "a int", "b int"), record("R", "a int", "b int"), "rename: a, to: b\nrename: b, to: a"),
			[]row{{in: `{a: 1, b: 2}`, out: `{"a":2,"b":1}`}},
		},
		"with a cast, in an array under a nullable parent": {
			change(
				record("R", "cart ?"+record("Cart", "items "+array(record("Item", "sku string", "qty string")))),
				record("R", "basket ?"+record("Basket", "lines "+array(record("Line", "quantity int", "sku string")))),
				"rename: cart, to: basket\nrename: 'cart.items', to: 'basket.lines'\n"+
					"rename: 'cart.items[].qty', to: 'basket.lines[].quantity'\ncast: 'basket.lines[].quantity'"),
			[]row{
				{in: `{cart: {items: [{sku: a, qty: "1"}, {sku: b, qty: "22"}]}}`, out: `{"basket":{"lines":[{"quantity":1,"sku":"a"},{"quantity":22,"sku":"b"}]}}`},
				{in: `{cart: {items: []}}`, out: `{"basket":{"lines":[]}}`},
				{in: `{cart: null}`, out: `{"basket":null}`},
				{in: `{cart: {items: [{sku: a, qty: x}]}}`, out: `error basket.lines[].quantity: "x" is not an int`},
			},
		},
		"in a map's values": {
			change(record("R", "m "+mapOf(record("V", "x int"))), record("R", "m "+mapOf(record("V", "y long"))), "rename: 'm{}.x', to: 'm{}.y'"),
			[]row{{in: `{m: {k: {x: 1}}}`, out: `{"m":{"k":{"y":1}}}`}},
		},
		"applies in each version that has the field": {
			plantest.Plan{
				From:  []string{record("R", "qty int"), record("R", "quantity int"), record("R", "count int"), record("R")},
				To:    record("R", "count int"),
				Steps: "rename: qty, to: count\nrename: quantity, to: count\nadd: count, value: 9",
			},
			[]row{{1, `{qty: 1}`, `{"count":1}`}, {2, `{quantity: 2}`, `{"count":2}`}, {3, `{count: 3}`, `{"count":3}`}, {4, `{}`, `{"count":9}`}},
		},
		"of the field by which a type contains itself, beside a step from the root": {
			change(record("Node", "v int", "next ?Node"), record("Node", "v long", "child ?Node"), "rename: '<Node>.next', to: '<Node>.child'\ncast: v"),
			[]row{{in: `{v: 1, next: {v: 2, next: {v: 3, next: null}}}`, out: `{"v":1,"child":{"v":2,"child":{"v":3,"child":null}}}`}},
		},
		"reads the next level of a recursive type from each": {
			change(record("Node", "v int", "next ?Node"), record("Node", "v int", "w ?int", "next ?Node"), "coalesce: '<Node>.w', from: ['<Node>.next.v']"),
			[]row{{in: `{v: 1, next: {v: 2, next: {v: 3, next: null}}}`, out: `{"v":1,"w":2,"next":{"v":2,"w":3,"next":{"v":3,"w":null,"next":null}}}`}},
		},
		"throughout a recursive type": {
			change(record("Node", "v int", "kids "+array("Node"), "next ?Node"), record("Tree", "next ?Tree", "w long", "kids "+array("Tree")),
				"rename: '<Node>.v', to: '<Tree>.w'"),
			[]row{{
				in:  `{v: 1, kids: [{v: 2, kids: [{v: 3, kids: [], next: null}], next: null}], next: {v: 4, kids: [], next: null}}`,
				out: `{"next":{"next":null,"w":4,"kids":[]},"w":1,"kids":[{"next":null,"w":2,"kids":[{"next":null,"w":3,"kids":[]}]}]}`,
			}},
		},
		"the most specific step wins": {
			change(
				record("R", "a "+record("P", "x int", "y int"), "b P"), record("R", "a "+record("Q", "z int"), "b Q"),
				"rename: '<P>.x', to: '<Q>.z'\ndrop: '<P>.y'\nrename: b.y, to: b.z\ndrop: b.x"),
			[]row{{in: `{a: {x: 1, y: 2}, b: {x: 3, y: 4}}`, out: `{"a":{"z":1},"b":{"z":4}}`}},
		},
	})
}

func TestMoves(t *testing.T) {
	runScenarios(t, map[string]scenario{
		"into a new record": {
			change(record("R", "id int", "zip string"), record("R", "id int", "address "+record("A", "zip string", `country string = "NL"`)), "rename: zip, to: address.zip"),
			[]row{{in: `{id: 1, zip: "007"}`, out: `{"id":1,"address":{"zip":"007","country":"NL"}}`}},
		},
		"out of a nullable record": {
			change(record("R", "c ?"+record("C", "id int")), record("R", "id ?int"), "rename: c.id, to: id"),
			[]row{{in: `{c: {id: 5}}`, out: `{"id":5}`}, {in: `{c: null}`, out: `{"id":null}`}},
		},
		"into a record that is null": {
			change(record("R", "zip ?string", "a ?"+record("A", "city ?string")), record("R", "a ?"+record("A", "city ?string", "zip ?string")), "rename: zip, to: a.zip"),
			[]row{
				{in: `{zip: z, a: {city: c}}`, out: `{"a":{"city":"c","zip":"z"}}`},
				{in: `{zip: z, a: null}`, out: `{"a":{"city":null,"zip":"z"}}`},
				{in: `{zip: null, a: null}`, out: `{"a":null}`},
			},
		},
		"into a null record that cannot be made up": {
			change(record("R", "zip string", "a ?"+record("A", "city string")), record("R", "a ?"+record("A", "city string", "zip string")), "rename: zip, to: a.zip"),
			[]row{{in: `{zip: z, a: null}`, out: `error a.city: is null, and the target requires a value`}},
		},
		"an element's only field": {
			change(record("R", "tags "+array(record("T", "name string"))), record("R", "tags "+array("string")), "rename: 'tags[].name', to: 'tags[]'"),
			[]row{{in: `{tags: [{name: a}, {name: b}]}`, out: `{"tags":["a","b"]}`}},
		},
		"a root that is no record": {
			change(`"string"`, record("K", "id long"), "rename: $, to: id\ncast: id"),
			[]row{{in: `"12"`, out: `{"id":12}`}},
		},
		"an envelope to its row": {
			plantest.Plan{
				From:  []string{record("E", "before ?"+record("Row", "id int"), "after ?Row", "op string", "ts long")},
				To:    record("Row", "id int", "at long"),
				Steps: "rename: after, to: $\nrename: ts, to: at\ndrop: before\ndrop: op",
				Rest:  `tombstone_if: 'op == "d"'`,
			},
			[]row{
				{in: `{before: null, after: {id: 1}, op: c, ts: 5}`, out: `{"id":1,"at":5}`},
				{in: `{before: {id: 1}, after: null, op: d, ts: 6}`, out: `tombstone`},
				{in: `{before: null, after: null, op: t, ts: 7}`, out: `error after: is null, as the event is a truncate: it removed all rows and names none, so no tombstone can stand for it`},
			},
		},
	})
}

func TestCastStep(t *testing.T) {
	runScenarios(t, map[string]scenario{
		"each version is read at its own scale": {
			plantest.Plan{From: []string{record("R", "p "+decimal(10, 2)), record("R", "p "+decimal(12, 4))}, To: record("R", "p "+decimal(12, 2)), Steps: "cast: p"},
			[]row{{1, `{p: 19.99}`, `{"p":19.99}`}, {2, `{p: 19.9900}`, `{"p":19.99}`}},
		},
		"rounds only when told to": {
			change(record("R", "p "+decimal(10, 4)), record("R", "p "+decimal(10, 2)), "cast: p, round: half_up"),
			[]row{{in: `{p: 19.9950}`, out: `{"p":20.00}`}},
		},
		"millis to micros": {
			change(record("R", "t timestamp-millis"), record("R", "t timestamp-micros"), "cast: t"),
			[]row{{in: `{t: 1700000000123}`, out: `{"t":"2023-11-14T22:13:20.123Z"}`}},
		},
		"symbols go by name": {
			change(record("R", "s "+enum("S", "NEW", "PAID", "VOID")), record("R", "s "+enum("S", "PAID", "NEW")), "cast: s, symbols: {VOID: NEW}"),
			[]row{{in: `{s: NEW}`, out: `{"s":"NEW"}`}, {in: `{s: PAID}`, out: `{"s":"PAID"}`}, {in: `{s: VOID}`, out: `{"s":"NEW"}`}},
		},
		"symbols apply though the encoding is the same": {
			change(record("R", "s "+enum("S", "A", "B")), record("R", "s "+enum("S", "A", "B")), "cast: s, symbols: {A: B, B: A}"),
			[]row{{in: `{s: A}`, out: `{"s":"B"}`}},
		},
		"null to required": {
			change(record("R", "a ?int", "b ?int"), record("R", "a int", "b int"), "cast: a, if_null: -1\ncast: b"),
			[]row{{in: `{a: null, b: 2}`, out: `{"a":-1,"b":2}`}, {in: `{a: 1, b: null}`, out: `error b: is null, and the target requires a value`}},
		},
		"null moves to the other end of its union": {
			change(record("R", "n "+record("N", "a ?int")), record("R", "n "+record("N", "a "+union("int", "null"))), ""),
			[]row{{in: `{n: {a: null}}`, out: `{"n":{"a":null}}`}, {in: `{n: {a: 4}}`, out: `{"n":{"a":4}}`}},
		},
	})
}

func TestCoalesce(t *testing.T) {
	runScenarios(t, map[string]scenario{
		"a column that was a long, then legacy beside a timestamp": {
			plantest.Plan{
				From:  []string{record("R", "x long"), record("R", "x_legacy ?long", "x ?timestamp-millis"), record("R", "x timestamp-millis")},
				To:    record("R", "x timestamp-micros"),
				Steps: "coalesce: x, from: ['timestamp_millis(x_legacy)', x]\ncast: x, unit: millis",
			},
			[]row{
				{1, `{x: 1000}`, `{"x":"1970-01-01T00:00:01Z"}`},
				{2, `{x_legacy: 2000, x: null}`, `{"x":"1970-01-01T00:00:02Z"}`},
				{2, `{x_legacy: null, x: 3000}`, `{"x":"1970-01-01T00:00:03Z"}`},
				{2, `{x_legacy: null, x: null}`, `error x: is null, and the target requires a value`},
				{3, `{x: 4000}`, `{"x":"1970-01-01T00:00:04Z"}`},
			},
		},
		"of a map's entries": {
			change(record("R", "m "+mapOf("long")), record("R", "m "+mapOf("long"), "x ?long", "t ?timestamp-millis"),
				"coalesce: x, from: [m.a, 'm[\"b c\"]']\nset: t, expr: 'timestamp_millis(m.a)'"),
			[]row{
				{in: `{m: {a: 1000}}`, out: `{"m":{"a":1000},"x":1000,"t":"1970-01-01T00:00:01Z"}`},
				{in: `{m: {b c: 2}}`, out: `{"m":{"b c":2},"x":2,"t":null}`},
			},
		},
		"in each element, with a constant last": {
			change(record("R", "l "+array(record("I", "old ?int", "new ?long"))), record("R", "l "+array(record("I", "new long"))),
				"coalesce: 'l[].new', from: ['l[].new', '$item.old * 10', '0']"),
			[]row{{in: `{l: [{old: 1, new: 5}, {old: 2, new: null}, {old: null, new: null}]}`, out: `{"l":[{"new":5},{"new":20},{"new":0}]}`}},
		},
	})
}

func TestAddAndSet(t *testing.T) {
	runScenarios(t, map[string]scenario{
		"add leaves a stored null": {
			plantest.Plan{From: []string{record("R"), record("R", "r ?string")}, To: record("R", "r ?string"), Steps: "add: r, value: EU"},
			[]row{{1, `{}`, `{"r":"EU"}`}, {2, `{r: null}`, `{"r":null}`}, {2, `{r: US}`, `{"r":"US"}`}},
		},
		"the field's type decides what YAML means": {
			change(record("R"), record("R", "a string", "b string", "c string", "d "+enum("E", "NULL"), "e "+union("long", "string"), "f "+array("int"), "g "+record("G", "h int")),
				"add: a, value: 007\nadd: b, value: no\nadd: c, value: 1e3\nadd: d, value: NULL\nadd: e, value: 007\nadd: f, value: [1, 2]\nadd: g, value: {h: 1}"),
			[]row{{in: `{}`, out: `{"a":"007","b":"no","c":"1e3","d":"NULL","e":{"string":"007"},"f":[1,2],"g":{"h":1}}`}},
		},
		"drop and add replace a field": {
			change(record("R", "a string"), record("R", "a int = 3"), "drop: a"),
			[]row{{in: `{a: x}`, out: `{"a":3}`}},
		},
		"set reads the source, whatever other steps do": {
			change(record("R", "email string", "n int"), record("R", "mail string", "domain string", "n int", "at string"),
				"rename: email, to: mail\nset: domain, expr: 'lower(split(email, \"@\")[1])'\nset: n, expr: 'n * 2'\n"+
					"set: at, expr: 'string($partition) + \"/\" + string($offset)'"),
			[]row{
				{in: `{email: "a@B.c", n: 2}`, out: `{"mail":"a@B.c","domain":"b.c","n":4,"at":"3/7"}`},
				{in: `{email: "a@B.c", n: 2000000000}`, out: `error n: 4000000000 is out of range for an int`},
			},
		},
	})
}

func TestUnions(t *testing.T) {
	put, del := record("Put", "x int"), record("Del", "y int")
	runScenarios(t, map[string]scenario{
		"order does not matter": {
			change(record("R", "p "+union("null", put, del, "int")), record("R", "p "+union("long", del, "null", record("Put", "z int"))), "rename: 'p<Put>.x', to: 'p<Put>.z'"),
			[]row{
				{in: `{p: {Put: {x: 1}}}`, out: `{"p":{"Put":{"z":1}}}`},
				{in: `{p: {Del: {y: 2}}}`, out: `{"p":{"Del":{"y":2}}}`},
				{in: `{p: {int: 3}}`, out: `{"p":{"long":3}}`},
				{in: `{p: null}`, out: `{"p":null}`},
			},
		},
		"a renamed branch": {
			change(record("R", "p "+union(put, del)), record("R", "p "+union(record("Remove", "y int"), put)), "rename: 'p<Del>', to: 'p<Remove>'"),
			[]row{{in: `{p: {Del: {y: 2}}}`, out: `{"p":{"Remove":{"y":2}}}`}},
		},
		"a dropped branch": {
			change(record("R", "p "+union(put, del)), record("R", "p ?"+put), "drop: 'p<Del>'"),
			[]row{{in: `{p: {Put: {x: 1}}}`, out: `{"p":{"x":1}}`}, {in: `{p: {Del: {y: 2}}}`, out: `{"p":null}`}},
		},
		"every branch to one type": {
			change(record("R", "p "+union("int", "string")), record("R", "p string"), "cast: p"),
			[]row{{in: `{p: {int: 1}}`, out: `{"p":"1"}`}, {in: `{p: {string: a}}`, out: `{"p":"a"}`}},
		},
		"a type becomes a branch": {
			change(record("R", "p ?"+put), record("R", "p "+union("null", del, put)), ""),
			[]row{{in: `{p: {x: 1}}`, out: `{"p":{"Put":{"x":1}}}`}, {in: `{p: null}`, out: `{"p":null}`}},
		},
		"branches become fields": {
			change(record("R", "p "+union(put, del)), record("R", "put ?"+put, "y ?int"), "rename: 'p<Put>', to: put\nrename: 'p<Del>.y', to: y"),
			[]row{{in: `{p: {Put: {x: 1}}}`, out: `{"put":{"x":1},"y":null}`}, {in: `{p: {Del: {y: 2}}}`, out: `{"put":null,"y":2}`}},
		},
		"fields become branches": {
			change(record("R", "put ?"+put, "del ?"+del), record("R", "p "+union("null", put, del)), "rename: put, to: 'p<Put>'\nrename: del, to: 'p<Del>'"),
			[]row{
				{in: `{put: null, del: {y: 2}}`, out: `{"p":{"Del":{"y":2}}}`},
				{in: `{put: null, del: null}`, out: `{"p":null}`},
				{in: `{put: {x: 1}, del: {y: 2}}`, out: `error p: holds one branch, but more than one of its sources is set`},
			},
		},
	})
}

func TestMapKeysStayDistinct(t *testing.T) {
	counts := record("R", "m "+mapOf("int"))
	runScenarios(t, map[string]scenario{
		"set to one text": {
			change(counts, counts, "set: 'm{key}', expr: '\"k\"'\ndrop: 'm{key}'"),
			[]row{{in: `{m: {a: 1}}`, out: `{"m":{"k":1}}`}, {in: `{m: {a: 1, b: 2}}`, out: `error m{key}: "k" is what two of the map's keys become`}},
		},
	})
}
