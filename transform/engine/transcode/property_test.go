package transcode_test

import (
	"context"
	"flag"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/migrate/migrate/transform/engine/transcode"
	"github.com/migrate/migrate/transform/format/avro/avrotest"
	"github.com/migrate/migrate/transform/format/framing"
	"github.com/migrate/migrate/transform/model/value"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line is parsed later, so it wins
	m.Run()
}

// edit is a random change of a type, with the reference for what it does to a decoded value.
type edit struct {
	from, to string
	apply    func(any) any
}

// editor draws edits, and gathers their steps.
type editor struct {
	*rapid.T
	steps []string
	names int
}

func (e *editor) name(prefix string) string {
	e.names++
	return prefix + strconv.Itoa(e.names)
}

func (e *editor) step(format string, args ...any) {
	e.steps = append(e.steps, fmt.Sprintf(format, args...))
}

func same(v any) any { return v }

// draw returns an edit of the value at the source and target paths.
func (e *editor) draw(from, to string, depth int) edit {
	kinds := 9
	if depth == 3 {
		kinds = 5
	}
	switch rapid.IntRange(0, kinds-1).Draw(e.T, "edit") {
	case 0, 1:
		t := avrotest.Types(e.name("T")+"_").Draw(e.T, "type")
		return edit{t, t, same}
	case 2:
		return edit{`"int"`, `["long","null"]`, same}
	case 3:
		e.step("cast: '%s'", to)
		return edit{`"long"`, `"string"`, func(v any) any { return strconv.FormatInt(v.(int64), 10) }}
	case 4:
		e.step("cast: '%s', if_null: none", to)
		return edit{`["null","string"]`, `"string"`, func(v any) any {
			if v == nil {
				return "none"
			}
			return v
		}}
	case 5:
		inner := e.draw(from+"[]", to+"[]", depth+1)
		return edit{array(inner.from), array(inner.to), func(v any) any {
			out := []any{}
			for _, item := range v.([]any) {
				out = append(out, inner.apply(item))
			}
			return out
		}}
	case 6:
		inner := e.draw(from+"{}", to+"{}", depth+1)
		return edit{mapOf(inner.from), mapOf(inner.to), func(v any) any {
			out := value.Map{}
			for _, entry := range v.(value.Map) {
				out = append(out, value.Entry{Key: entry.Key, Value: inner.apply(entry.Value)})
			}
			return out
		}}
	case 7:
		inner := e.record(from, to, depth+1)
		return edit{union("null", inner.from), union(inner.to, "null"), func(v any) any {
			if v == nil {
				return nil
			}
			return inner.apply(v)
		}}
	default:
		return e.record(from, to, depth+1)
	}
}

// targetField is a field of an edited record, with how it comes from the source record.
type targetField struct {
	name, typ string
	make      func(value.Record) any
}

func (e *editor) record(from, to string, depth int) edit {
	var sources []string
	var targets []targetField
	for range rapid.IntRange(1, 5).Draw(e.T, "fields") {
		source, target := e.field(from, to, depth)
		sources, targets = append(sources, source...), append(targets, target...)
	}
	targets = rapid.Permutation(targets).Draw(e.T, "order")
	var declared []string
	for _, f := range targets {
		declared = append(declared, f.name+" "+f.typ)
	}
	return edit{record(e.name("Old"), sources...), record(e.name("New"), declared...), func(v any) any {
		out := value.Record{}
		for _, f := range targets {
			out = append(out, value.Member{Name: f.name, Value: f.make(v.(value.Record))})
		}
		return out
	}}
}

func (e *editor) field(from, to string, depth int) (sources []string, targets []targetField) {
	a, b := e.name("a"), e.name("b")
	get := func(r value.Record, name string) any { v, _ := r.Get(name); return v }
	switch rapid.IntRange(0, 7).Draw(e.T, "step") {
	case 0:
		e.step("drop: '%s.%s'", from, a)
		return []string{a + " " + avrotest.Types(e.name("T")+"_").Draw(e.T, "type")}, nil
	case 1:
		e.step("add: '%s.%s', value: 42", to, b)
		return nil, []targetField{{b, "long", func(value.Record) any { return int64(42) }}}
	case 2:
		e.step("coalesce: '%s.%s', from: ['%s.%s', '%[3]s.%[2]s']", to, b, from, a)
		return []string{a + " ?int", b + " long"}, []targetField{{b, "long", func(r value.Record) any {
			if v := get(r, a); v != nil {
				return v
			}
			return get(r, b)
		}}}
	case 3: // into a new record
		e.step("rename: '%s.%s', to: '%s.%s.in'", from, a, to, b)
		inner := e.draw(from+"."+a, to+"."+b+".in", depth)
		return []string{a + " " + inner.from}, []targetField{{b, record(e.name("Box"), "in "+inner.to), func(r value.Record) any {
			return value.Record{{Name: "in", Value: inner.apply(get(r, a))}}
		}}}
	case 4: // out of a record
		e.step("rename: '%s.%s.in', to: '%s.%s'", from, a, to, b)
		inner := e.draw(from+"."+a+".in", to+"."+b, depth)
		return []string{a + " " + record(e.name("Box"), "in "+inner.from)}, []targetField{{b, inner.to, func(r value.Record) any {
			return inner.apply(get(get(r, a).(value.Record), "in"))
		}}}
	case 5:
		e.step("rename: '%s.%s', to: '%s.%s'", from, a, to, b)
	default:
		b = a
	}
	inner := e.draw(from+"."+a, to+"."+b, depth)
	return []string{a + " " + inner.from}, []targetField{{b, inner.to, func(r value.Record) any { return inner.apply(get(r, a)) }}}
}

// checkAgainstReference holds the compiled program against decoding with hamba/avro and editing the decoded value.
func checkAgainstReference(t *rapid.T, j *job, source *avrotest.Oracle, reference func(any) any) {
	v := source.Values().Draw(t, "record")
	payload := source.Encode(v)
	want := avrotest.Dump(reference(must(source.Decode(payload))))
	for _, encoding := range [][]byte{payload, source.EncodeInBlocks(v)} {
		result, err := j.runner.Apply(context.Background(), &transcode.Record{Value: append(framing.Append(nil, 1), encoding...)})
		if err != nil {
			t.Fatal(err)
		}
		if got := avrotest.Dump(j.decode(result.Value)); got != want {
			t.Fatalf("got  %s\nwant %s", got, want)
		}
	}
}

func TestRandomPlansAgreeWithReference(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		e := &editor{T: t}
		root := e.record("$", "$", 0)
		steps := strings.Join(rapid.Permutation(e.steps).Draw(t, "order of steps"), "\n")
		j := start(t, change(root.from, root.to, steps), false)
		source := must(avrotest.NewOracle(root.from))
		for range 3 {
			checkAgainstReference(t, j, source, root.apply)
		}
	})
}
