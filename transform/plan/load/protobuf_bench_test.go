package load_test

import (
	"math/big"
	"strconv"
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/migrate/migrate/transform/engine/transcode"
)

const protobufOrder = `
	order_id: "ORD-2023-00104211" customer_id: "1042117" email: "customer1042117@example.com" quantity: 3
	total {value: "\x17\x6d" precision: 10 scale: 2} currency: "EUR" status: VOID created_ms: 1700000000123 coupon: "WINTER-10"
	ship_to {street: "12 Harbour Street, Unit 4" city: "Rotterdam" country: "NL"}
	items {sku: "MUG-BLUE-350" qty: 2} items {sku: "TEA-GREEN-100" qty: 1}
	labels {key: "channel" value: "web"} labels {key: "campaign" value: "winter"}
	gift: true weight_kg: 1.25 loyalty_points: 0`

func protobufOrders(tb testing.TB) (*protobufJob, *transcode.Record) {
	j := loadProtobufJob(tb, "../../../plans", "protobuf-orders.yaml", "protobuf-orders/source.proto#Order", "protobuf-orders/target.proto#Order")
	return j, j.frame("\x00", j.marshal(j.from, protobufOrder))
}

// dynamicOrders does what plans/protobuf-orders.yaml does, the usual way: decode, map, encode.
// It looks up no descriptor for a record, and reuses its output buffer.
type dynamicOrders struct {
	from, to protoreflect.MessageDescriptor
	// targets holds the target of each source field that has one, at any depth.
	targets map[protoreflect.FieldDescriptor]protoreflect.FieldDescriptor
	region  protoreflect.FieldDescriptor
	out     []byte
}

func newDynamicOrders(j *protobufJob) *dynamicOrders {
	d := &dynamicOrders{from: j.descriptor(j.from), to: j.descriptor(j.to), targets: map[protoreflect.FieldDescriptor]protoreflect.FieldDescriptor{}}
	d.region = d.to.Fields().ByName("region")
	d.pair(d.from, d.to)
	return d
}

func (d *dynamicOrders) pair(from, to protoreflect.MessageDescriptor) {
	renames := map[protoreflect.Name]protoreflect.Name{"quantity": "item_count", "qty": "quantity", "created_ms": "created_at"}
	for i := range from.Fields().Len() {
		source := from.Fields().Get(i)
		target := to.Fields().ByName(source.Name())
		if name, ok := renames[source.Name()]; ok {
			target = to.Fields().ByName(name)
		}
		if d.targets[source] = target; source.Message() != nil {
			d.pair(source.Message(), target.Message())
		}
	}
}

func (d *dynamicOrders) apply(payload []byte) ([]byte, error) {
	in, out := dynamicpb.NewMessage(d.from), dynamicpb.NewMessage(d.to)
	err := proto.Unmarshal(payload, in)
	if err == nil {
		err = d.copy(in, out)
	}
	if err != nil {
		return nil, err
	}
	out.Set(d.region, protoreflect.ValueOfString("EU"))
	d.out, err = proto.MarshalOptions{}.MarshalAppend(d.out[:0], out)
	return d.out, err
}

func (d *dynamicOrders) copy(in, out protoreflect.Message) (err error) {
	for source, v := range in.Range {
		switch target := d.targets[source]; {
		case target == nil:
		case target.IsMap():
			entries := out.Mutable(target).Map()
			for key, entry := range v.Map().Range {
				entries.Set(key, entry)
			}
		case target.IsList():
			for i := 0; i < v.List().Len() && err == nil; i++ {
				err = d.copy(v.List().Get(i).Message(), out.Mutable(target).List().AppendMutable().Message())
			}
		default:
			err = d.convert(v, target, out)
		}
		if err != nil {
			break
		}
	}
	return err
}

func (d *dynamicOrders) convert(v protoreflect.Value, target protoreflect.FieldDescriptor, out protoreflect.Message) error {
	setParts := func(parts ...protoreflect.Value) {
		m := out.Mutable(target).Message()
		for i, part := range parts {
			m.Set(target.Message().Fields().Get(i), part)
		}
	}
	switch target.Name() {
	case "customer_id":
		id, err := strconv.ParseInt(v.String(), 10, 64)
		out.Set(target, protoreflect.ValueOfInt64(id))
		return err
	case "total":
		unscaled := new(big.Int).SetBytes(v.Message().Get(v.Message().Descriptor().Fields().Get(0)).Bytes())
		setParts(protoreflect.ValueOfBytes(unscaled.Mul(unscaled, big.NewInt(100)).Bytes()), protoreflect.ValueOfUint32(12), protoreflect.ValueOfInt32(4))
	case "created_at":
		setParts(protoreflect.ValueOfInt64(v.Int()/1000), protoreflect.ValueOfInt32(int32(v.Int()%1000*1e6)))
	case "status":
		out.Set(target, protoreflect.ValueOfEnum([...]protoreflect.EnumNumber{0, 2, 1}[v.Enum()]))
	case "ship_to":
		return d.copy(v.Message(), out.Mutable(target).Message())
	default:
		out.Set(target, v)
	}
	return nil
}

func TestProtobufOrdersMatchDynamicpbWithoutAllocating(t *testing.T) {
	j, record := protobufOrders(t)
	want, err := newDynamicOrders(j).apply(j.marshal(j.from, protobufOrder))
	j.check(err)
	j.wantSame(j.apply(record, "\x02\x02"), want)

	ctx := t.Context()
	if allocations := testing.AllocsPerRun(10, func() { _, err = j.runner.Apply(ctx, record) }); allocations > 0 || err != nil {
		t.Errorf("%v allocations a record, error %v", allocations, err)
	}
}

func BenchmarkProtobufOrders(b *testing.B) {
	j, record := protobufOrders(b)
	dynamic, payload, ctx := newDynamicOrders(j), j.marshal(j.from, protobufOrder), b.Context()
	run := func(name string, apply func() error) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if err := apply(); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(len(record.Value)), "bytes/record")
		})
	}
	run("plan", func() error { _, err := j.runner.Apply(ctx, record); return err })
	run("dynamicpb", func() error { _, err := dynamic.apply(payload); return err })
}
