import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.atomic.LongAdder;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.BinaryEncoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;
import org.apache.avro.util.Utf8;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.processor.api.ContextualFixedKeyProcessor;
import org.apache.kafka.streams.processor.api.FixedKeyRecord;

/**
 * The orders' plan as a Kafka Streams application, which stops when it has copied so many records.
 *
 * <p>Usage: MigrateOrders SOURCE ID SCHEMA TARGET ID SCHEMA RECORDS [KEY=VALUE]...
 */
public final class MigrateOrders {
  private record Topic(String name, int schemaId, Schema schema) {
    Topic(String name, String schemaId, String schema) {
      this(name, Integer.parseInt(schemaId), new Schema.Parser().parse(schema));
    }
  }

  public static void main(String[] args) throws InterruptedException {
    ProcessHandle.current().parent().orElseThrow().onExit().thenRun(() -> Runtime.getRuntime().halt(2));
    var source = new Topic(args[0], args[1], args[2]);
    var target = new Topic(args[3], args[4], args[5]);
    long records = Long.parseLong(args[6]);

    var settings = new Properties();
    settings.put(StreamsConfig.PROCESSING_GUARANTEE_CONFIG, StreamsConfig.EXACTLY_ONCE_V2);
    settings.put(StreamsConfig.COMMIT_INTERVAL_MS_CONFIG, "1000");
    settings.put(StreamsConfig.producerPrefix("compression.type"), "snappy");
    for (String setting : List.of(args).subList(7, args.length)) {
      String[] parts = setting.split("=", 2);
      settings.put(parts[0], parts[1]);
    }

    var copied = new LongAdder();
    var builder = new StreamsBuilder();
    builder.stream(source.name(), Consumed.with(Serdes.ByteArray(), Serdes.ByteArray()))
        .processValues(() -> new Migration(source, target, copied))
        .to(target.name(), Produced.with(Serdes.ByteArray(), Serdes.ByteArray()));

    // A clean close commits the open transactions.
    try (var streams = new KafkaStreams(builder.build(), settings)) {
      streams.start();
      while (copied.sum() < records) {
        if (streams.state().hasStartedOrFinishedShuttingDown()) {
          throw new IllegalStateException("Kafka Streams stopped after " + copied + " records");
        }
        Thread.sleep(20);
      }
    }
  }

  /** Each task has its own, so the reader, the writer, their buffers and both records are reused. */
  private static final class Migration extends ContextualFixedKeyProcessor<byte[], byte[], byte[]> {
    private static final int HEADER_BYTES = 5;
    private static final BigInteger HUNDRED = BigInteger.valueOf(100);
    private static final List<String> UNCHANGED = List.of("order_id", "status", "email", "currency", "attributes", "gift");

    private final int sourceId;
    private final byte[] targetHeader;
    private final LongAdder copied;
    private final GenericDatumReader<GenericRecord> reader;
    private final GenericDatumWriter<GenericRecord> writer;
    private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    private final BinaryEncoder encoder = EncoderFactory.get().binaryEncoder(bytes, null);
    private final GenericRecord out;
    private BinaryDecoder decoder;
    private GenericRecord in;

    Migration(Topic source, Topic target, LongAdder copied) {
      this.copied = copied;
      sourceId = source.schemaId();
      targetHeader = ByteBuffer.allocate(HEADER_BYTES).put((byte) 0).putInt(target.schemaId()).array();
      GenericData model = new GenericData().setFastReaderEnabled(true);
      reader = new GenericDatumReader<>(source.schema(), source.schema(), model);
      writer = new GenericDatumWriter<>(target.schema(), model);
      out = new GenericData.Record(target.schema());
      out.put("region", new Utf8("EU"));
    }

    @Override
    public void process(FixedKeyRecord<byte[], byte[]> record) {
      try {
        read(record.value());
        migrate();
        context().forward(record.withValue(write()));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      copied.increment();
    }

    private void read(byte[] value) throws IOException {
      if (value[0] != 0 || ByteBuffer.wrap(value).getInt(1) != sourceId) {
        throw new IOException("the value is not of the source's schema");
      }
      decoder = DecoderFactory.get().binaryDecoder(value, HEADER_BYTES, value.length - HEADER_BYTES, decoder);
      in = reader.read(in, decoder);
    }

    private void migrate() {
      for (String name : UNCHANGED) {
        out.put(name, in.get(name));
      }
      Object legacy = in.get("created_at_legacy");
      out.put("created_at", legacy != null ? legacy : in.get("created_at"));
      out.put("customer_id", Long.parseLong(in.get("customer_id").toString()));
      out.put("item_count", in.get("quantity"));
      out.put("priority", ((Integer) in.get("priority")).longValue());
      out.put("ship_to", in.get("shipping"));
      // The writer takes fields by position, so an item's renamed field needs no copy.
      out.put("items", in.get("items"));

      var total = (ByteBuffer) in.get("total");
      var cents = new BigInteger(total.array(), total.position(), total.remaining());
      out.put("total", ByteBuffer.wrap(cents.multiply(HUNDRED).toByteArray()));
    }

    private byte[] write() throws IOException {
      bytes.reset();
      encoder.writeFixed(targetHeader);
      writer.write(out, encoder);
      encoder.flush();
      return bytes.toByteArray();
    }
  }
}
